/* The sum of each row of a matrix: a kernel of microseconds behind a far slower initialisation. */
#include <polybench.h>

#include "rowsum.h"

/* Makes the initialisation about 100 times slower than the kernel, so that timing it would show. */
#define ROUNDS 32

static void init_array(double A[N][N]) {
  /* Freed before the kernel runs, so a harness must not hash it. */
  POLYBENCH_1D_ARRAY_DECL(seeds, double, N);
  for (int i = 0; i < N; i++) POLYBENCH_ARRAY(seeds)[i] = (i + 1.0) / (N + 2);
  double x = 0.5;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      /* One chaotic chain, which a compiler can neither shorten nor vectorise. */
      x = (x + POLYBENCH_ARRAY(seeds)[j]) / 2;
      for (int round = 0; round < ROUNDS; round++) x = 3.9 * x * (1 - x);
      A[i][j] = x;
    }
  POLYBENCH_FREE_ARRAY(seeds);
}

static void print_array(double sums[N]) {
  for (int i = 0; i < N; i++) POLYBENCH_DUMP_VALUE(sums[i]);
}

static void kernel_rowsum(double sums[N], double A[N][N]) {
  for (int i = 0; i < N; i++) {
    sums[i] = 0;
    for (int j = 0; j < N; j++) sums[i] += A[i][j];
  }
}

int main(int argc, char **argv) {
  POLYBENCH_2D_ARRAY_DECL(A, double, N, N);
  POLYBENCH_1D_ARRAY_DECL(sums, double, N);
  init_array(POLYBENCH_ARRAY(A));

  polybench_start_instruments;
  kernel_rowsum(POLYBENCH_ARRAY(sums), POLYBENCH_ARRAY(A));
  polybench_stop_instruments;
  polybench_print_instruments;

  polybench_prevent_dce(print_array(POLYBENCH_ARRAY(sums)));
  POLYBENCH_FREE_ARRAY(A);
  POLYBENCH_FREE_ARRAY(sums);
  return 0;
}
