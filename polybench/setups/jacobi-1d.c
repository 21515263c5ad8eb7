#include <string.h>

#include "bundled.h"

void kernel_jacobi_1d(double u[N], double v[N]);

static double *u, *v;

void set_up(void) {
  /* Every step averages, so a positive field cannot decay towards zero. */
  fill(ARRAY(u, N), N, 1, 2);
  memcpy(ARRAY(v, N), u, N * sizeof *u); /* for the ends */
}

void run_kernel(void) { kernel_jacobi_1d(u, v); }
