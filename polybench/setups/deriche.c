#include "bundled.h"

void kernel_deriche(float alpha, float out[H][W], float in[H][W], float forward[H][W],
                    float backward[H][W]);

static float (*out)[W], (*in)[W], (*forward)[W], (*backward)[W];

void set_up(void) {
  ARRAY(out, H);
  ARRAY(in, H);
  ARRAY(forward, H);
  ARRAY(backward, H);
  /* Noise everywhere: over a black region the response would decay into the denormals. */
  for (int i = 0; i < H; i++)
    for (int j = 0; j < W; j++) in[i][j] = uniform(0, 1);
}

void run_kernel(void) { kernel_deriche(0.75f, out, in, forward, backward); }
