/* B = alpha A^T B, where A is unit lower triangular and read only below its diagonal */
void kernel_trmm(double alpha, double B[M][N], double A[M][M]) {
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++) {
      for (int k = i + 1; k < M; k++)
        B[i][j] += A[k][i] * B[k][j];
      B[i][j] *= alpha;
    }
}
