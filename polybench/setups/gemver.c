#include "bundled.h"

void kernel_gemver(double alpha, double beta, double A[N][N], double x[N], double w[N],
                   double u1[N], double v1[N], double u2[N], double v2[N], double y[N],
                   double z[N]);

static double (*A)[N], *x, *w, *u1, *v1, *u2, *v2, *y, *z;

void set_up(void) {
  fill(ARRAY(A, N), N * N, -1, 1);
  fill(ARRAY(x, N), N, -1, 1);
  fill(ARRAY(w, N), N, -1, 1);
  fill(ARRAY(u1, N), N, -1, 1);
  fill(ARRAY(v1, N), N, -1, 1);
  fill(ARRAY(u2, N), N, -1, 1);
  fill(ARRAY(v2, N), N, -1, 1);
  fill(ARRAY(y, N), N, -1, 1);
  fill(ARRAY(z, N), N, -1, 1);
}

void run_kernel(void) { kernel_gemver(1.25, 0.75, A, x, w, u1, v1, u2, v2, y, z); }
