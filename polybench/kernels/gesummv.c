/* y = alpha A x + beta B x, with both products in one loop nest */
void kernel_gesummv(double alpha, double beta, double y[N], double A[N][N], double B[N][N],
                    double x[N], double Ax[N], double Bx[N]) {
  for (int i = 0; i < N; i++) {
    Ax[i] = 0;
    Bx[i] = 0;
    for (int j = 0; j < N; j++) {
      Ax[i] += A[i][j] * x[j];
      Bx[i] += B[i][j] * x[j];
    }
    y[i] = alpha * Ax[i] + beta * Bx[i];
  }
}
