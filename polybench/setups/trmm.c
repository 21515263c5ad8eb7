#include "bundled.h"

void kernel_trmm(double alpha, double B[M][N], double A[M][M]);

static double (*B)[N], (*A)[M];

void set_up(void) {
  fill(ARRAY(B, M), M * N, -1, 1);
  fill(ARRAY(A, M), M * M, -1, 1);
}

void run_kernel(void) { kernel_trmm(1.25, B, A); }
