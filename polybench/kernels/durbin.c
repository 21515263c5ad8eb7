/* Solve the Yule-Walker equations T y = -r by the Durbin recursion.
 *
 * r holds the autocorrelations at lags 1 to N, and T is the symmetric Toeplitz matrix whose first
 * row is 1, r[0], ..., r[N - 2].
 */
void kernel_durbin(double y[N], double r[N], double previous[N]) {
  double error = 1;
  for (int k = 0; k < N; k++) {
    double residual = r[k];
    for (int i = 0; i < k; i++)
      residual += r[k - 1 - i] * y[i];
    double reflection = -residual / error;
    for (int i = 0; i < k; i++)
      previous[i] = y[i];
    for (int i = 0; i < k; i++)
      y[i] += reflection * previous[k - 1 - i];
    y[k] = reflection;
    error *= 1 - reflection * reflection;
  }
}
