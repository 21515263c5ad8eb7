#include "bundled.h"

void kernel_fdtd_2d(double c, double ex[NX][NY + 1], double ey[NX + 1][NY], double hz[NX][NY],
                    double source[TMAX]);

static double (*ex)[NY + 1], (*ey)[NY], (*hz)[NY], *source;

void set_up(void) {
  /* Noise everywhere: a wave entering an empty grid would have denormals at its front. */
  fill(ARRAY(ex, NX), NX * (NY + 1), -1, 1);
  fill(ARRAY(ey, NX + 1), (NX + 1) * NY, -1, 1);
  fill(ARRAY(hz, NX), NX * NY, -1, 1);
  fill(ARRAY(source, TMAX), TMAX, -1, 1);
  /* Conducting walls let no energy in or out. */
  for (int i = 0; i < NX; i++) ex[i][0] = ex[i][NY] = 0;
  for (int j = 0; j < NY; j++) ey[0][j] = ey[NX][j] = 0;
}

void run_kernel(void) { kernel_fdtd_2d(0.6, ex, ey, hz, source); }
