/* Sample covariance matrix of the M columns of a table, which is centred in place. */
void kernel_covariance(double table[N][M], double mean[M], double S[M][M]) {
  for (int j = 0; j < M; j++) {
    mean[j] = 0;
    for (int i = 0; i < N; i++)
      mean[j] += table[i][j];
    mean[j] /= N;
  }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      table[i][j] -= mean[j];
  for (int j = 0; j < M; j++)
    for (int k = j; k < M; k++) {
      S[j][k] = 0;
      for (int i = 0; i < N; i++)
        S[j][k] += table[i][j] * table[i][k];
      S[j][k] /= N - 1;
      S[k][j] = S[j][k];
    }
}
