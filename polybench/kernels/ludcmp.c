/* Solve A x = b: A = L U in place by elimination without pivoting, then L y = b and U x = y. */
void kernel_ludcmp(double x[N], double A[N][N], double b[N], double y[N]) {
  for (int k = 0; k < N; k++)
    for (int i = k + 1; i < N; i++) {
      A[i][k] /= A[k][k];
      for (int j = k + 1; j < N; j++)
        A[i][j] -= A[i][k] * A[k][j];
    }
  for (int i = 0; i < N; i++) {
    y[i] = b[i];
    for (int j = 0; j < i; j++)
      y[i] -= A[i][j] * y[j];
  }
  for (int i = N - 1; i >= 0; i--) {
    x[i] = y[i];
    for (int j = i + 1; j < N; j++)
      x[i] -= A[i][j] * x[j];
    x[i] /= A[i][i];
  }
}
