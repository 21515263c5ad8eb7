/* A = Q R by modified Gram-Schmidt, which leaves the columns of A orthogonal but not normalised.
 *
 * A has N rows and M columns: with M < N, that is the shape whose columns can be independent.
 */
#include <math.h>

void kernel_gramschmidt(double A[N][M], double Q[N][M], double R[M][M]) {
  for (int k = 0; k < M; k++) {
    R[k][k] = 0;
    for (int i = 0; i < N; i++)
      R[k][k] += A[i][k] * A[i][k];
    R[k][k] = sqrt(R[k][k]);
    for (int i = 0; i < N; i++)
      Q[i][k] = A[i][k] / R[k][k];
    for (int j = k + 1; j < M; j++) {
      R[k][j] = 0;
      for (int i = 0; i < N; i++)
        R[k][j] += Q[i][k] * A[i][j];
      for (int i = 0; i < N; i++)
        A[i][j] -= Q[i][k] * R[k][j];
    }
  }
}
