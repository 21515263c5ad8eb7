#include "bundled.h"

void kernel_gesummv(double alpha, double beta, double y[N], double A[N][N], double B[N][N],
                    double x[N], double Ax[N], double Bx[N]);

static double *y, (*A)[N], (*B)[N], *x, *Ax, *Bx;

void set_up(void) {
  ARRAY(y, N);
  fill(ARRAY(A, N), N * N, -1, 1);
  fill(ARRAY(B, N), N * N, -1, 1);
  fill(ARRAY(x, N), N, -1, 1);
  ARRAY(Ax, N);
  ARRAY(Bx, N);
}

void run_kernel(void) { kernel_gesummv(1.25, 0.75, y, A, B, x, Ax, Bx); }
