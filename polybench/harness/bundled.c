/* main() for the bundled kernels: set up, time the kernel, print a hash of each array.
 *
 * Given a folder as its argument, it also writes each array there, as NAME.before and NAME.after.
 */
#include "bundled.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

enum { MOST_ARRAYS = 16 };

static struct array {
  const char *name;
  void *data, *initial;
  size_t bytes;
} arrays[MOST_ARRAYS], *end = arrays;

void *harness_array(const char *name, size_t bytes) {
  if (end == arrays + MOST_ARRAYS) abort();
  *end = (struct array){name, probe_allocate(bytes), NULL, bytes};
  return end++->data;
}

double uniform(double low, double high) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  /* 24 bits: exact in a float, and never near the denormals. */
  double offset = (high - low) * ((int32_t)(state >> 40) * 0x1p-24);
  return low + offset;
}

void fill(void *array, size_t count, double low, double high) {
  double *values = array;
  for (size_t i = 0; i < count; i++) values[i] = uniform(low, high);
}

static void dump(const char *folder, const char *moment) {
  for (struct array *a = arrays; a < end; a++) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s", folder, a->name, moment);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(a->data, 1, a->bytes, file) != a->bytes || fclose(file)) {
      perror(path);
      exit(1);
    }
  }
}

static void remember_inputs(void) {
  for (struct array *a = arrays; a < end; a++)
    a->initial = memcpy(probe_allocate(a->bytes), a->data, a->bytes);
}

/* Copying arrays that the kernel only reads would push its data out of the cache. */
static void forget_unchanged(void) {
  for (struct array *a = arrays; a < end; a++)
    if (!memcmp(a->initial, a->data, a->bytes)) {
      free(probe_block(a->initial));
      a->initial = NULL;
    }
}

static void restore_inputs(void) {
  for (struct array *a = arrays; a < end; a++)
    if (a->initial) memcpy(a->data, a->initial, a->bytes);
}

int main(int argc, char **argv) {
  long calls = probe_calls();
  set_up();
  if (argc > 1) dump(argv[1], "before");
  if (calls > 1) remember_inputs();
  for (long call = 0; call < calls; call++) {
    if (call == 1) forget_unchanged();
    if (call > 0) restore_inputs();
    probe_start();
    run_kernel();
    probe_stop();
  }
  if (argc > 1) dump(argv[1], "after");
  for (struct array *a = arrays; a < end; a++) probe_print(a->name, a->data, a->bytes);
  probe_report();
  return 0;
}
