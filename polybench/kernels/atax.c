/* y = A^T (A x), in one pass over the rows of A */
void kernel_atax(double y[N], double A[M][N], double x[N], double Ax[M]) {
  for (int j = 0; j < N; j++)
    y[j] = 0;
  for (int i = 0; i < M; i++) {
    Ax[i] = 0;
    for (int j = 0; j < N; j++)
      Ax[i] += A[i][j] * x[j];
    for (int j = 0; j < N; j++)
      y[j] += A[i][j] * Ax[i];
  }
}
