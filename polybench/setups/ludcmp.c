#include "bundled.h"

void kernel_ludcmp(double x[N], double A[N][N], double b[N], double y[N]);

static double *x, (*A)[N], *b, *y;

void set_up(void) {
  ARRAY(x, N);
  /* A diagonally dominant matrix needs no pivoting. */
  fill(ARRAY(A, N), N * N, -1, 1);
  for (int i = 0; i < N; i++) A[i][i] += N + 1;
  fill(ARRAY(b, N), N, -N, N);
  ARRAY(y, N);
}

void run_kernel(void) { kernel_ludcmp(x, A, b, y); }
