#include "bundled.h"

void kernel_floyd_warshall(int distance[N][N]);

static int (*distance)[N];

void set_up(void) {
  ARRAY(distance, N);
  /* With lengths this varied, most edges lose to a detour and few distances tie. */
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) distance[i][j] = i == j ? 0 : (int)uniform(1, 1000000);
}

void run_kernel(void) { kernel_floyd_warshall(distance); }
