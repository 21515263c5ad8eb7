#include "bundled.h"

void kernel_doitgen(double A[NR][NQ][NP], double X[NP][NP], double row[NP]);

static double (*A)[NQ][NP], (*X)[NP], *row;

void set_up(void) {
  fill(ARRAY(A, NR), NR * NQ * NP, -1, 1);
  fill(ARRAY(X, NP), NP * NP, -1, 1);
  ARRAY(row, NP);
}

void run_kernel(void) { kernel_doitgen(A, X, row); }
