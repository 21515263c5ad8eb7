/* s = A^T r and q = A p, the two products of a biconjugate gradient step, in one loop nest */
void kernel_bicg(double s[M], double q[N], double A[N][M], double r[N], double p[M]) {
  for (int j = 0; j < M; j++)
    s[j] = 0;
  for (int i = 0; i < N; i++) {
    q[i] = 0;
    for (int j = 0; j < M; j++) {
      s[j] += A[i][j] * r[i];
      q[i] += A[i][j] * p[j];
    }
  }
}
