/* pairs[i][j], for i < j, becomes the most nested base pairs that bases i to j of an RNA can form.
 *
 * A, C, G and U are 0 to 3, so complements add up to 3. Neighbours cannot pair. The diagonal of
 * the table must be zero on entry.
 */
static int max(int a, int b) { return a > b ? a : b; }

void kernel_nussinov(int pairs[N][N], int base[N]) {
  for (int i = N - 2; i >= 0; i--)
    for (int j = i + 1; j < N; j++) {
      pairs[i][j] = 0;
      if (j > i + 1 && base[i] + base[j] == 3)
        pairs[i][j] = pairs[i + 1][j - 1] + 1;
      /* The first and last splits leave i or j unpaired. */
      for (int k = i; k < j; k++)
        pairs[i][j] = max(pairs[i][j], pairs[i][k] + pairs[k + 1][j]);
    }
}
