#include <string.h>

#include "bundled.h"

void kernel_jacobi_2d(double u[N][N], double v[N][N]);

static double (*u)[N], (*v)[N];

void set_up(void) {
  /* Every step averages, so a positive field cannot decay towards zero. */
  fill(ARRAY(u, N), N * N, 1, 2);
  memcpy(ARRAY(v, N), u, N * sizeof *u); /* for the border */
}

void run_kernel(void) { kernel_jacobi_2d(u, v); }
