#include "bundled.h"

void kernel_lu(double A[N][N]);

static double (*A)[N];

void set_up(void) {
  /* A diagonally dominant matrix needs no pivoting. */
  fill(ARRAY(A, N), N * N, -1, 1);
  for (int i = 0; i < N; i++) A[i][i] += N + 1;
}

void run_kernel(void) { kernel_lu(A); }
