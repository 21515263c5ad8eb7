#include "bundled.h"

void kernel_cholesky(double A[N][N]);

static double (*A)[N];

void set_up(void) {
  /* The lower triangle stands for a symmetric matrix, positive definite by diagonal dominance. */
  fill(ARRAY(A, N), N * N, -1, 1);
  for (int i = 0; i < N; i++) A[i][i] += N + 1;
}

void run_kernel(void) { kernel_cholesky(A); }
