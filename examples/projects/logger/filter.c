/* The median of the last five values, which drops a spike. */
#include "logger.h"

enum { WINDOW = 5 };

static int32_t median(const int32_t *values, unsigned count) {
  int32_t sorted[WINDOW];
  for (unsigned i = 0; i < count; i++) {
    unsigned place = i;
    for (; place && sorted[place - 1] > values[i]; place--) sorted[place] = sorted[place - 1];
    sorted[place] = values[i];
  }
  return sorted[count / 2];
}

int32_t filter_add(struct filter *filter, int32_t value) {
  filter->window[filter->count++ % WINDOW] = value;
  value = median(filter->window, filter->count < WINDOW ? filter->count : WINDOW);
  if (filter->count == 1 || value < filter->least) filter->least = value;
  if (filter->count == 1 || value > filter->most) filter->most = value;
  filter->mean += (value - filter->mean) / (int32_t)filter->count;
  return value;
}
