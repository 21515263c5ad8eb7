/* C = log(A A), element by element: it shares a bundled kernel's name, and it needs -lm. */
#include <math.h>
#include <polybench.h>

#include "gemm.h"

static void init_array(double A[N][N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) A[i][j] = 1 + (3 * i + j * j) % 11;
}

static void print_array(double C[N][N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) POLYBENCH_DUMP_VALUE(C[i][j]);
}

static void kernel_gemm(double C[N][N], double A[N][N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      C[i][j] = 0;
      for (int k = 0; k < N; k++) C[i][j] += A[i][k] * A[k][j];
      C[i][j] = log(C[i][j]);
    }
}

int main(int argc, char **argv) {
  POLYBENCH_2D_ARRAY_DECL(A, double, N, N);
  POLYBENCH_2D_ARRAY_DECL(C, double, N, N);
  init_array(POLYBENCH_ARRAY(A));

  polybench_start_instruments;
  kernel_gemm(POLYBENCH_ARRAY(C), POLYBENCH_ARRAY(A));
  polybench_stop_instruments;
  polybench_print_instruments;

  polybench_prevent_dce(print_array(POLYBENCH_ARRAY(C)));
  POLYBENCH_FREE_ARRAY(A);
  POLYBENCH_FREE_ARRAY(C);
  return 0;
}
