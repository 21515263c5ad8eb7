/* The tree's own allocator and timer, which Phasewright replaces. */
#include <polybench.h>
#include <time.h>

static clock_t started, stopped;

void *polybench_alloc_data(unsigned long long count, int element_size) {
  void *data = malloc(count * element_size);
  if (!data) abort();
  return data;
}

void polybench_timer_start(void) { started = clock(); }
void polybench_timer_stop(void) { stopped = clock(); }
void polybench_timer_print(void) { printf("%.6f\n", (double)(stopped - started) / CLOCKS_PER_SEC); }
