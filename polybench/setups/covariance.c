#include "bundled.h"

void kernel_covariance(double table[N][M], double mean[M], double S[M][M]);

static double (*table)[M], *mean, (*S)[M];

void set_up(void) {
  fill(ARRAY(table, N), N * M, 0, 10);
  ARRAY(mean, M);
  ARRAY(S, M);
}

void run_kernel(void) { kernel_covariance(table, mean, S); }
