#include "sum.h"

int sevens(int n) {
  int total = 0;
  for (int i = 0; i < n; i++) total += 7;
  return total;
}

/* Every standard level inlines this one, eight times, and an order without an inliner does not. */
static inline __attribute__((always_inline)) unsigned step(unsigned hash, unsigned byte) {
  return ((hash * 31 + byte) ^ (hash >> 7) ^ (byte << 9)) * 2654435761u + (hash >> 19);
}

unsigned mix(const unsigned char *bytes, int count) {
  unsigned hash = count;
  hash = step(step(step(step(hash, bytes[0]), bytes[1]), bytes[2]), bytes[3]);
  return step(step(step(step(hash, bytes[4]), bytes[5]), bytes[2]), bytes[0]);
}
