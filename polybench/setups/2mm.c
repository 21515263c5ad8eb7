#include "bundled.h"

void kernel_2mm(double alpha, double beta, double D[NI][NL], double A[NI][NK], double B[NK][NJ],
                double C[NJ][NL], double AB[NI][NJ]);

static double (*D)[NL], (*A)[NK], (*B)[NJ], (*C)[NL], (*AB)[NJ];

void set_up(void) {
  fill(ARRAY(D, NI), NI * NL, -1, 1);
  fill(ARRAY(A, NI), NI * NK, -1, 1);
  fill(ARRAY(B, NK), NK * NJ, -1, 1);
  fill(ARRAY(C, NJ), NJ * NL, -1, 1);
  ARRAY(AB, NI);
}

void run_kernel(void) { kernel_2mm(1.25, 0.75, D, A, B, C, AB); }
