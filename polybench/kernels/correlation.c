/* Pearson correlation matrix of the M columns of a table, which is standardised in place. */
#include <math.h>

void kernel_correlation(double table[N][M], double mean[M], double deviation[M], double R[M][M]) {
  for (int j = 0; j < M; j++) {
    mean[j] = 0;
    for (int i = 0; i < N; i++)
      mean[j] += table[i][j];
    mean[j] /= N;
  }
  for (int j = 0; j < M; j++) {
    deviation[j] = 0;
    for (int i = 0; i < N; i++)
      deviation[j] += (table[i][j] - mean[j]) * (table[i][j] - mean[j]);
    deviation[j] = sqrt(deviation[j] / N);
  }
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      table[i][j] = (table[i][j] - mean[j]) / deviation[j];
  for (int j = 0; j < M; j++) {
    R[j][j] = 1;
    for (int k = j + 1; k < M; k++) {
      R[j][k] = 0;
      for (int i = 0; i < N; i++)
        R[j][k] += table[i][j] * table[i][k];
      R[j][k] /= N;
      R[k][j] = R[j][k];
    }
  }
}
