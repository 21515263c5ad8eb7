/* Multiply each row A[r][q] by the matrix X, in place through a scratch row. */
void kernel_doitgen(double A[NR][NQ][NP], double X[NP][NP], double row[NP]) {
  for (int r = 0; r < NR; r++)
    for (int q = 0; q < NQ; q++) {
      for (int p = 0; p < NP; p++) {
        row[p] = 0;
        for (int k = 0; k < NP; k++)
          row[p] += A[r][q][k] * X[k][p];
      }
      for (int p = 0; p < NP; p++)
        A[r][q][p] = row[p];
    }
}
