#include "bundled.h"

void kernel_mvt(double x1[N], double x2[N], double A[N][N], double y1[N], double y2[N]);

static double *x1, *x2, (*A)[N], *y1, *y2;

void set_up(void) {
  fill(ARRAY(x1, N), N, -1, 1);
  fill(ARRAY(x2, N), N, -1, 1);
  fill(ARRAY(A, N), N * N, -1, 1);
  fill(ARRAY(y1, N), N, -1, 1);
  fill(ARRAY(y2, N), N, -1, 1);
}

void run_kernel(void) { kernel_mvt(x1, x2, A, y1, y2); }
