#include <string.h>

#include "bundled.h"

void kernel_adi(double r, double u[N][N], double v[N][N], double slope[N], double offset[N]);

static double (*u)[N], (*v)[N], *slope, *offset;

void set_up(void) {
  /* Every step averages, so a positive field cannot decay towards zero. */
  fill(ARRAY(u, N), N * N, 1, 2);
  memcpy(ARRAY(v, N), u, N * sizeof *u); /* for the border */
  ARRAY(slope, N);
  ARRAY(offset, N);
}

void run_kernel(void) { kernel_adi(0.2, u, v, slope, offset); }
