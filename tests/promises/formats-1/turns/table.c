static int rows[32][32];

int fill(int step) {
  int sum = 0;
  for (int i = 0; i < 32; i++)
    for (int j = 0; j < 32; j++) rows[i][j] = i * step + j;
  for (int i = 0; i < 32; i++)
    for (int j = 0; j < 32; j++) sum += rows[j][i] % 5 ? rows[i][j] : -j;
  return sum;
}
