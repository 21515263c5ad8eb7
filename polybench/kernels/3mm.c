/* G = (A B)(C D), as three matrix products */
void kernel_3mm(double G[NI][NL], double A[NI][NK], double B[NK][NJ], double C[NJ][NM],
                double D[NM][NL], double AB[NI][NJ], double CD[NJ][NL]) {
  for (int i = 0; i < NI; i++)
    for (int j = 0; j < NJ; j++) {
      AB[i][j] = 0;
      for (int k = 0; k < NK; k++)
        AB[i][j] += A[i][k] * B[k][j];
    }
  for (int j = 0; j < NJ; j++)
    for (int l = 0; l < NL; l++) {
      CD[j][l] = 0;
      for (int m = 0; m < NM; m++)
        CD[j][l] += C[j][m] * D[m][l];
    }
  for (int i = 0; i < NI; i++)
    for (int l = 0; l < NL; l++) {
      G[i][l] = 0;
      for (int j = 0; j < NJ; j++)
        G[i][l] += AB[i][j] * CD[j][l];
    }
}
