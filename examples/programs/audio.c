/* Signal work in fixed point: a low-pass filter, an adaptive four-bit coder, and a transform. */
#include <stdint.h>
#include <stdio.h>

enum { SAMPLES = 1 << 12, TAPS = 24, FRAMES = 24 };

struct coder {
  int predicted, step;
};

static int16_t input[SAMPLES + TAPS], smooth[SAMPLES], taps[TAPS];
static int32_t spectrum[SAMPLES];

static int clamp(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

void filter(int16_t *to, const int16_t *from, const int16_t *weights, int count) {
  for (int i = 0; i < count; i++) {
    int32_t sum = 0;
    for (int tap = 0; tap < TAPS; tap++) sum += from[i + tap] * weights[tap];
    to[i] = clamp(sum / 2048, INT16_MIN, INT16_MAX);
  }
}

void code(struct coder *coder, int32_t *to, const int16_t *from, int count) {
  static const int growth[] = {14, 14, 14, 14, 19, 26, 32, 38};
  for (int i = 0; i < count; i++) {
    int error = from[i] - coder->predicted, size = error < 0 ? -error : error, level = 0;
    for (int bit = 4; bit; bit /= 2)
      if (size >= coder->step * bit) size -= coder->step * bit, level |= bit;
    int change = coder->step * level + coder->step / 2;
    coder->predicted += error < 0 ? -change : change;
    coder->predicted = clamp(coder->predicted, INT16_MIN, INT16_MAX);
    coder->step = clamp(coder->step * growth[level] / 16, 4, 8192);
    to[i] = coder->predicted;
  }
}

void hadamard(int32_t *values, int count) {
  for (int span = 1; span < count; span *= 2)
    for (int start = 0; start < count; start += 2 * span)
      for (int i = start; i < start + span; i++) {
        int32_t a = values[i], b = values[i + span];
        values[i] = a + b, values[i + span] = a - b;
      }
}

int main(void) {
  unsigned state = 17, sum = 0;
  struct coder coder = {0, 16};
  for (int tap = 0; tap < TAPS; tap++) taps[tap] = (tap + 1) * (TAPS - tap);
  for (int frame = 0; frame < FRAMES; frame++) {
    for (int i = 0; i < SAMPLES + TAPS; i++)
      input[i] = (i * (frame + 40) % 8192) + (int)((state = state * 69069 + 1) >> 20) - 6144;
    filter(smooth, input, taps, SAMPLES);
    code(&coder, spectrum, smooth, SAMPLES);
    hadamard(spectrum, SAMPLES);
    for (int i = 0; i < SAMPLES; i++) sum += (unsigned)spectrum[i] ^ i;
  }
  printf("%u\n", sum);
  return 0;
}
