/* 3-point average with fixed ends. Each step sweeps from u to v and back. */
void kernel_jacobi_1d(double u[N], double v[N]) {
  for (int t = 0; t < TSTEPS; t++) {
    for (int i = 1; i < N - 1; i++)
      v[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
    for (int i = 1; i < N - 1; i++)
      u[i] = (v[i - 1] + v[i] + v[i + 1]) / 3;
  }
}
