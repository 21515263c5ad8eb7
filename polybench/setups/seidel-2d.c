#include "bundled.h"

void kernel_seidel_2d(double u[N][N]);

static double (*u)[N];

void set_up(void) {
  /* Every step averages, so a positive field cannot decay towards zero. */
  fill(ARRAY(u, N), N * N, 1, 2);
}

void run_kernel(void) { kernel_seidel_2d(u); }
