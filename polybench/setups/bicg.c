#include "bundled.h"

void kernel_bicg(double s[M], double q[N], double A[N][M], double r[N], double p[M]);

static double *s, *q, (*A)[M], *r, *p;

void set_up(void) {
  ARRAY(s, M);
  ARRAY(q, N);
  fill(ARRAY(A, N), N * M, -1, 1);
  fill(ARRAY(r, N), N, -1, 1);
  fill(ARRAY(p, M), M, -1, 1);
}

void run_kernel(void) { kernel_bicg(s, q, A, r, p); }
