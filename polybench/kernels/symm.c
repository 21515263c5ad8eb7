/* C = alpha A B + beta C, where A is symmetric and only its lower triangle is read */
void kernel_symm(double alpha, double beta, double C[M][N], double A[M][M], double B[M][N]) {
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++) {
      C[i][j] = alpha * A[i][i] * B[i][j] + beta * C[i][j];
      /* A[i][k] also stands for A[k][i]. */
      for (int k = 0; k < i; k++) {
        C[i][j] += alpha * A[i][k] * B[k][j];
        C[k][j] += alpha * A[i][k] * B[i][j];
      }
    }
}
