/* Deriche's recursive smoothing filter, along the rows and then along the columns.
 *
 * Each direction adds a forward and a backward pass, which together convolve the image with
 * gain (1 + alpha |n|) exp(-alpha |n|). Pixels outside the image count as zero.
 */
#include <math.h>

void kernel_deriche(float alpha, float out[H][W], float in[H][W], float forward[H][W],
                    float backward[H][W]) {
  float e = expf(-alpha);
  float gain = (1 - e) * (1 - e) / (1 + 2 * alpha * e - e * e);
  float f0 = gain, f1 = gain * e * (alpha - 1);          /* input weights, forward */
  float b1 = gain * e * (alpha + 1), b2 = -gain * e * e; /* input weights, backward */
  float c1 = 2 * e, c2 = -e * e;                         /* feedback */

  for (int i = 0; i < H; i++) {
    forward[i][0] = f0 * in[i][0];
    forward[i][1] = f0 * in[i][1] + f1 * in[i][0] + c1 * forward[i][0];
    for (int j = 2; j < W; j++)
      forward[i][j] =
          f0 * in[i][j] + f1 * in[i][j - 1] + c1 * forward[i][j - 1] + c2 * forward[i][j - 2];
    backward[i][W - 1] = 0;
    backward[i][W - 2] = b1 * in[i][W - 1];
    for (int j = W - 3; j >= 0; j--)
      backward[i][j] =
          b1 * in[i][j + 1] + b2 * in[i][j + 2] + c1 * backward[i][j + 1] + c2 * backward[i][j + 2];
  }
  for (int i = 0; i < H; i++)
    for (int j = 0; j < W; j++)
      out[i][j] = forward[i][j] + backward[i][j];

  for (int j = 0; j < W; j++) {
    forward[0][j] = f0 * out[0][j];
    forward[1][j] = f0 * out[1][j] + f1 * out[0][j] + c1 * forward[0][j];
    for (int i = 2; i < H; i++)
      forward[i][j] =
          f0 * out[i][j] + f1 * out[i - 1][j] + c1 * forward[i - 1][j] + c2 * forward[i - 2][j];
    backward[H - 1][j] = 0;
    backward[H - 2][j] = b1 * out[H - 1][j];
    for (int i = H - 3; i >= 0; i--)
      backward[i][j] = b1 * out[i + 1][j] + b2 * out[i + 2][j] + c1 * backward[i + 1][j] +
                       c2 * backward[i + 2][j];
  }
  for (int i = 0; i < H; i++)
    for (int j = 0; j < W; j++)
      out[i][j] = forward[i][j] + backward[i][j];
}
