#include <stdio.h>
#include <stdlib.h>

unsigned scramble(unsigned state) { return state & 1 ? state * 3 + 1 : state >> 1 ^ 0x9e3779b9; }

__attribute__((noinline)) unsigned fold(const unsigned *values, int count) {
  unsigned total = 0;
  for (int i = 0; i < count; i++) total += values[i] >> 3 ^ values[i];
  return total;
}

void complain(const char *text) {
  fprintf(stderr, "%s\n", text);
  exit(2);
}
