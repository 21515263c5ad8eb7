/* String work: compress by references to earlier text, write them as bits, and expand them. */
#include <stdio.h>

enum { LENGTH = 160000, WINDOW = 1 << 12, SHORTEST = 3, LONGEST = SHORTEST + 15, TRIES = 8 };

struct bits {
  unsigned char *data;
  int position;
};

static unsigned char text[LENGTH + LONGEST], packed[2 * LENGTH], again[LENGTH + LONGEST];
static int latest[WINDOW], earlier[WINDOW];

static void put(struct bits *bits, unsigned value, int width) {
  for (int i = 0; i < width; i++, bits->position++)
    bits->data[bits->position / 8] |= (value >> i & 1) << bits->position % 8;
}

static unsigned get(struct bits *bits, int width) {
  unsigned value = 0;
  for (int i = 0; i < width; i++, bits->position++)
    value |= (bits->data[bits->position / 8] >> bits->position % 8 & 1u) << i;
  return value;
}

static void pack(const unsigned char *from, struct bits *to) {
  for (int at = 0; at < LENGTH;) {
    int hash = (from[at] * 961 + from[at + 1] * 31 + from[at + 2]) % WINDOW, best = 0, back = 0;
    int old = earlier[at % WINDOW] = latest[hash];
    latest[hash] = at;
    for (int tries = 0; tries < TRIES && old && old < at && at - old < WINDOW; tries++) {
      int length = 0;
      while (length < LONGEST && from[old + length] == from[at + length]) length++;
      if (length > best) best = length, back = at - old;
      old = earlier[old % WINDOW];
    }
    put(to, best >= SHORTEST, 1);
    if (best >= SHORTEST)
      put(to, back, 12), put(to, best - SHORTEST, 4), at += best;
    else
      put(to, from[at++], 8);
  }
}

static void expand(struct bits *from, unsigned char *to) {
  for (int at = 0; at < LENGTH;)
    if (get(from, 1)) {
      int back = get(from, 12);
      for (int left = get(from, 4) + SHORTEST; left; left--, at++) to[at] = to[at - back];
    } else {
      to[at++] = get(from, 8);
    }
}

int main(void) {
  unsigned state = 13, wrong = 0;
  struct bits written = {packed, 0}, read = {packed, 0};
  for (int i = 0; i < LENGTH; i++) text[i] = "aaabbc  "[(state = state * 69069 + 1) >> 29];
  pack(text, &written);
  expand(&read, again);
  for (int i = 0; i < LENGTH; i++) wrong += text[i] != again[i];
  printf("%d bits, %u wrong\n", written.position, wrong);
  return 0;
}
