#include <string.h>

#include "bundled.h"

void kernel_heat_3d(double r, double u[N][N][N], double v[N][N][N]);

static double (*u)[N][N], (*v)[N][N];

void set_up(void) {
  /* Every step averages, so a positive field cannot decay towards zero. */
  fill(ARRAY(u, N), N * N * N, 1, 2);
  memcpy(ARRAY(v, N), u, N * sizeof *u); /* for the faces */
}

void run_kernel(void) { kernel_heat_3d(0.1, u, v); }
