/* A 3-point average in place, so a repeated call gives the same result only on fresh input. */
#include <polybench.h>

#include "smooth.h"

static void init_array(double u[N]) {
  for (int i = 0; i < N; i++) u[i] = 1 + i * i % 37;
}

static void print_array(double u[N]) {
  for (int i = 0; i < N; i++) POLYBENCH_DUMP_VALUE(u[i]);
}

static void kernel_smooth(double u[N]) {
  for (int t = 0; t < TSTEPS; t++)
    for (int i = 1; i < N - 1; i++) u[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
}

int main(int argc, char **argv) {
  POLYBENCH_1D_ARRAY_DECL(u, double, N);
  init_array(POLYBENCH_ARRAY(u));

  polybench_start_instruments;
  kernel_smooth(POLYBENCH_ARRAY(u));
  polybench_stop_instruments;
  polybench_print_instruments;

  polybench_prevent_dce(print_array(POLYBENCH_ARRAY(u)));
  POLYBENCH_FREE_ARRAY(u);
  return 0;
}
