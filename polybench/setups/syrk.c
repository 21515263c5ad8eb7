#include "bundled.h"

void kernel_syrk(double alpha, double beta, double C[N][N], double A[N][M]);

static double (*C)[N], (*A)[M];

void set_up(void) {
  fill(ARRAY(C, N), N * N, -1, 1);
  fill(ARRAY(A, N), N * M, -1, 1);
}

void run_kernel(void) { kernel_syrk(1.25, 0.75, C, A); }
