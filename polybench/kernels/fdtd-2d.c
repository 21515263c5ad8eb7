/* Maxwell's equations on a 2-D Yee grid, with a point source in the middle.
 *
 * hz lives in the NX x NY cells, and ex and ey on their edges; those on the walls stay fixed.
 * c is the Courant number.
 */
void kernel_fdtd_2d(double c, double ex[NX][NY + 1], double ey[NX + 1][NY], double hz[NX][NY],
                    double source[TMAX]) {
  for (int t = 0; t < TMAX; t++) {
    for (int i = 0; i < NX; i++)
      for (int j = 1; j < NY; j++)
        ex[i][j] += c * (hz[i][j] - hz[i][j - 1]);
    for (int i = 1; i < NX; i++)
      for (int j = 0; j < NY; j++)
        ey[i][j] -= c * (hz[i][j] - hz[i - 1][j]);
    for (int i = 0; i < NX; i++)
      for (int j = 0; j < NY; j++)
        hz[i][j] += c * ((ex[i][j + 1] - ex[i][j]) - (ey[i + 1][j] - ey[i][j]));
    hz[NX / 2][NY / 2] += source[t];
  }
}
