/* Explicit 7-point heat diffusion with diffusion number r and fixed faces.
 *
 * Each step sweeps from u to v and back.
 */
void kernel_heat_3d(double r, double u[N][N][N], double v[N][N][N]) {
  for (int t = 0; t < TSTEPS; t++) {
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 1; k < N - 1; k++)
          v[i][j][k] = u[i][j][k] + r * (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] +
                                         u[i][j + 1][k] + u[i][j][k - 1] + u[i][j][k + 1] -
                                         6 * u[i][j][k]);
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 1; k < N - 1; k++)
          u[i][j][k] = v[i][j][k] + r * (v[i - 1][j][k] + v[i + 1][j][k] + v[i][j - 1][k] +
                                         v[i][j + 1][k] + v[i][j][k - 1] + v[i][j][k + 1] -
                                         6 * v[i][j][k]);
  }
}
