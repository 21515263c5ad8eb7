#include "bundled.h"

void kernel_trisolv(double x[N], double L[N][N], double b[N]);

static double *x, (*L)[N], *b;

void set_up(void) {
  ARRAY(x, N);
  /* Without a dominant diagonal, x would grow exponentially. */
  fill(ARRAY(L, N), N * N, -1, 1);
  for (int i = 0; i < N; i++) L[i][i] += N + 1;
  fill(ARRAY(b, N), N, -N, N);
}

void run_kernel(void) { kernel_trisolv(x, L, b); }
