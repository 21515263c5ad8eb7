#include "bundled.h"

void kernel_nussinov(int pairs[N][N], int base[N]);

static int (*pairs)[N], *base;

void set_up(void) {
  ARRAY(pairs, N);
  ARRAY(base, N);
  for (int i = 0; i < N; i++) base[i] = (int)uniform(0, 4);
}

void run_kernel(void) { kernel_nussinov(pairs, base); }
