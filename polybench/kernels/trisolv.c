/* Solve L x = b by forward substitution. Only the lower triangle of L is read. */
void kernel_trisolv(double x[N], double L[N][N], double b[N]) {
  for (int i = 0; i < N; i++) {
    x[i] = b[i];
    for (int j = 0; j < i; j++)
      x[i] -= L[i][j] * x[j];
    x[i] /= L[i][i];
  }
}
