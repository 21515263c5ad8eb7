#include "bundled.h"

void kernel_gemm(double alpha, double beta, double C[NI][NJ], double A[NI][NK], double B[NK][NJ]);

static double (*C)[NJ], (*A)[NK], (*B)[NJ];

void set_up(void) {
  fill(ARRAY(C, NI), NI * NJ, -1, 1);
  fill(ARRAY(A, NI), NI * NK, -1, 1);
  fill(ARRAY(B, NK), NK * NJ, -1, 1);
}

void run_kernel(void) { kernel_gemm(1.25, 0.75, C, A, B); }
