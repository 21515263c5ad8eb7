/* Prints made-up counters as the thesis's benchmarks do, and its result to standard error. */
#include <stdio.h>
#include <unistd.h>

static int twice(int x) { return 2 * x; }

int main(int argc, char **argv) {
  int known = 21, cycles = 100000 + getpid() % 7;
  fprintf(stderr, "%d\n", twice(known) + argc);
  /* An order that resolves this before it has promoted the variable is twice as slow. */
  if (!__builtin_constant_p(known)) cycles *= 2;
#if FORM == 1
  printf("%d\n", cycles);
#elif FORM == 14
  printf("1 2 3 4 5 6 7 8 9 10 11 %d 13 14\n", cycles);
#else
  printf("{\"l1_dcm\": 1,\n \"cpu_cycles\": %d}\n", cycles);
#endif
}
