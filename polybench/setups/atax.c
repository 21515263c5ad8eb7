#include "bundled.h"

void kernel_atax(double y[N], double A[M][N], double x[N], double Ax[M]);

static double *y, (*A)[N], *x, *Ax;

void set_up(void) {
  ARRAY(y, N);
  fill(ARRAY(A, M), M * N, -1, 1);
  fill(ARRAY(x, N), N, -1, 1);
  ARRAY(Ax, M);
}

void run_kernel(void) { kernel_atax(y, A, x, Ax); }
