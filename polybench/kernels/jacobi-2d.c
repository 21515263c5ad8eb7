/* 5-point average with a fixed border. Each step sweeps from u to v and back. */
void kernel_jacobi_2d(double u[N][N], double v[N][N]) {
  for (int t = 0; t < TSTEPS; t++) {
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        v[i][j] = 0.2 * (u[i - 1][j] + u[i][j - 1] + u[i][j] + u[i][j + 1] + u[i + 1][j]);
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        u[i][j] = 0.2 * (v[i - 1][j] + v[i][j - 1] + v[i][j] + v[i][j + 1] + v[i + 1][j]);
  }
}
