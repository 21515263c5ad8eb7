#include <stdio.h>
#include <stdlib.h>

unsigned scramble(unsigned), fold(const unsigned *, int);
void complain(const char *);

static unsigned values[4096];

__attribute__((noinline)) unsigned churn(unsigned state) {
  for (int i = 0; i < 4096; i++) values[i] = state = scramble(state) + i;
  return state;
}

int main(int argc, char **argv) {
  if (argc < 2) complain("give a number of rounds");
  unsigned state = argc > 2 ? atoi(argv[2]) : 1, total = 0;
  for (int round = atoi(argv[1]); round--;) {
    state = churn(state);
    for (int again = 0; again < 12; again++) total += fold(values + again, 4000);
  }
  printf("%u %u\n", state, total);
}
