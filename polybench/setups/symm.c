#include "bundled.h"

void kernel_symm(double alpha, double beta, double C[M][N], double A[M][M], double B[M][N]);

static double (*C)[N], (*A)[M], (*B)[N];

void set_up(void) {
  fill(ARRAY(C, M), M * N, -1, 1);
  fill(ARRAY(A, M), M * M, -1, 1);
  fill(ARRAY(B, M), M * N, -1, 1);
}

void run_kernel(void) { kernel_symm(1.25, 0.75, C, A, B); }
