/* 2-D heat diffusion by Peaceman-Rachford alternating-direction implicit steps.
 *
 * Half a step takes u to v, implicit along the columns; the other half takes v to u, implicit
 * along the rows. r is the diffusion number of a half step, and the borders stay fixed. The Thomas
 * algorithm reduces each line's tridiagonal system to x[k] = slope[k] x[k + 1] + offset[k].
 */
void kernel_adi(double r, double u[N][N], double v[N][N], double slope[N], double offset[N]) {
  for (int t = 0; t < TSTEPS; t++) {
    for (int j = 1; j < N - 1; j++) {
      slope[0] = 0;
      offset[0] = v[0][j];
      for (int i = 1; i < N - 1; i++) {
        double known = r * u[i][j - 1] + (1 - 2 * r) * u[i][j] + r * u[i][j + 1];
        double pivot = 1 + 2 * r - r * slope[i - 1];
        slope[i] = r / pivot;
        offset[i] = (known + r * offset[i - 1]) / pivot;
      }
      for (int i = N - 2; i > 0; i--)
        v[i][j] = slope[i] * v[i + 1][j] + offset[i];
    }
    for (int i = 1; i < N - 1; i++) {
      slope[0] = 0;
      offset[0] = u[i][0];
      for (int j = 1; j < N - 1; j++) {
        double known = r * v[i - 1][j] + (1 - 2 * r) * v[i][j] + r * v[i + 1][j];
        double pivot = 1 + 2 * r - r * slope[j - 1];
        slope[j] = r / pivot;
        offset[j] = (known + r * offset[j - 1]) / pivot;
      }
      for (int j = N - 2; j > 0; j--)
        u[i][j] = slope[j] * u[i][j + 1] + offset[j];
    }
  }
}
