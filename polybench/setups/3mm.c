#include "bundled.h"

void kernel_3mm(double G[NI][NL], double A[NI][NK], double B[NK][NJ], double C[NJ][NM],
                double D[NM][NL], double AB[NI][NJ], double CD[NJ][NL]);

static double (*G)[NL], (*A)[NK], (*B)[NJ], (*C)[NM], (*D)[NL], (*AB)[NJ], (*CD)[NL];

void set_up(void) {
  ARRAY(G, NI);
  fill(ARRAY(A, NI), NI * NK, -1, 1);
  fill(ARRAY(B, NK), NK * NJ, -1, 1);
  fill(ARRAY(C, NJ), NJ * NM, -1, 1);
  fill(ARRAY(D, NM), NM * NL, -1, 1);
  ARRAY(AB, NI);
  ARRAY(CD, NJ);
}

void run_kernel(void) { kernel_3mm(G, A, B, C, D, AB, CD); }
