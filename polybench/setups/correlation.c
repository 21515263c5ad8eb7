#include "bundled.h"

void kernel_correlation(double table[N][M], double mean[M], double deviation[M], double R[M][M]);

static double (*table)[M], *mean, *deviation, (*R)[M];

void set_up(void) {
  fill(ARRAY(table, N), N * M, 0, 10);
  ARRAY(mean, M);
  ARRAY(deviation, M);
  ARRAY(R, M);
}

void run_kernel(void) { kernel_correlation(table, mean, deviation, R); }
