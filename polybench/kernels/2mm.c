/* D = alpha A B C + beta D, as two matrix products */
void kernel_2mm(double alpha, double beta, double D[NI][NL], double A[NI][NK], double B[NK][NJ],
                double C[NJ][NL], double AB[NI][NJ]) {
  for (int i = 0; i < NI; i++)
    for (int j = 0; j < NJ; j++) {
      AB[i][j] = 0;
      for (int k = 0; k < NK; k++)
        AB[i][j] += A[i][k] * B[k][j];
    }
  for (int i = 0; i < NI; i++)
    for (int l = 0; l < NL; l++) {
      D[i][l] *= beta;
      for (int j = 0; j < NJ; j++)
        D[i][l] += alpha * AB[i][j] * C[j][l];
    }
}
