#include "bundled.h"

void kernel_gramschmidt(double A[N][M], double Q[N][M], double R[M][M]);

static double (*A)[M], (*Q)[M], (*R)[M];

void set_up(void) {
  /* A tall random matrix is well conditioned. */
  fill(ARRAY(A, N), N * M, -1, 1);
  ARRAY(Q, N);
  ARRAY(R, M);
}

void run_kernel(void) { kernel_gramschmidt(A, Q, R); }
