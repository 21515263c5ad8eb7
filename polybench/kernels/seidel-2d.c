/* 9-point Gauss-Seidel average with a fixed border: each new value is used at once. */
void kernel_seidel_2d(double u[N][N]) {
  for (int t = 0; t < TSTEPS; t++)
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        u[i][j] = (u[i - 1][j - 1] + u[i - 1][j] + u[i - 1][j + 1] +
                   u[i][j - 1] + u[i][j] + u[i][j + 1] +
                   u[i + 1][j - 1] + u[i + 1][j] + u[i + 1][j + 1]) / 9;
}
