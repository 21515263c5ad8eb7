/* Integer work: a table-driven CRC and a block hash of adds and rotations over one buffer. */
#include <stdint.h>
#include <stdio.h>

enum { BYTES = 1 << 14, PASSES = 60 };

static uint8_t buffer[BYTES];
static uint32_t table[256];

static uint32_t rotate(uint32_t word, int by) { return word << by | word >> (32 - by); }

static uint32_t crc(const uint8_t *data, int size, uint32_t state) {
  for (int i = 0; i < size; i++) state = table[(state ^ data[i]) & 255] ^ state >> 8;
  return state;
}

static void absorb(uint32_t *state, const uint8_t *block) {
  uint32_t words[32];
  for (int i = 0; i < 16; i++) {
    words[i] = 0;
    for (int b = 0; b < 4; b++) words[i] = words[i] << 8 | block[4 * i + b];
  }
  for (int i = 16; i < 32; i++) words[i] = rotate(words[i - 3] ^ words[i - 11] ^ words[i - 16], 1);
  for (int round = 0; round < 32; round++) {
    uint32_t choice = round < 16 ? state[1] & state[2] : state[1] ^ state[2];
    uint32_t next = rotate(state[0], 5) + choice + state[3] + words[round];
    for (int i = 3; i > 0; i--) state[i] = state[i - 1];
    state[0] = next;
  }
}

int main(void) {
  uint32_t sum = 1, state[4] = {1, 2, 3, 4};
  for (uint32_t i = 0; i < 256; i++) {
    table[i] = i;
    for (int bit = 0; bit < 8; bit++) table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
  }
  for (int i = 0; i < BYTES; i++) buffer[i] = (sum = sum * 69069 + 1) >> 24;
  for (int pass = 0; pass < PASSES; pass++) {
    sum = crc(buffer, BYTES / 2, sum);
    for (int at = 0; at < BYTES; at += 64) absorb(state, buffer + at);
    buffer[sum % BYTES] ^= state[0];
  }
  printf("%08x %08x %08x\n", sum, state[0], state[3]);
  return 0;
}
