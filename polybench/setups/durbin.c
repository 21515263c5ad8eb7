#include "bundled.h"

void kernel_durbin(double y[N], double r[N], double previous[N]);

static double *y, *r, *previous;

void set_up(void) {
  ARRAY(y, N);
  ARRAY(r, N);
  ARRAY(previous, N);
  /* Convex, so T is positive definite; and slow to decay, so y stays far from the denormals. */
  for (int k = 0; k < N; k++) r[k] = 1.0 / (k + 2);
}

void run_kernel(void) { kernel_durbin(y, r, previous); }
