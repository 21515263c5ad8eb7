/* Logs made-up readings page by page, reads them back, and prints what it found. */
#include "logger.h"

enum { PAGES = 4 };

static const char *const names[] = {"temperature", "pressure", "humidity", "voltage"};
static struct page open_page, stored[PAGES];
static struct filter filters[SENSORS];
static uint32_t noise = 12345;

static int32_t sample(enum sensor sensor, uint32_t time) {
  noise = noise * 1103515245 + 12345;
  int32_t jitter = (int32_t)(noise >> 16 & 63) - 32;
  switch (sensor) {
    case TEMPERATURE: return -500 + (int32_t)time * 3 + jitter;
    case PRESSURE: return 101325 - (int32_t)time + jitter * 4;
    case HUMIDITY: return noise % 17 ? 450 + jitter : 9999;
    default: return 3300 - (int32_t)time / 8;
  }
}

static uint32_t mixed(uint32_t sum, const struct reading *reading) {
  return (sum * 31 + reading->time) * 31 + reading->value + reading->sensor;
}

static uint32_t log_pages(void) {
  uint32_t sum = 0, time = 0;
  for (int number = 0; number < PAGES; number++) {
    page_open(&open_page);
    for (;; time += 5) {
      struct reading reading = {time / 5 % SENSORS, time};
      reading.value = filter_add(&filters[reading.sensor], sample(reading.sensor, time));
      if (page_add(&open_page, &reading) != DONE) break;
      sum = mixed(sum, &reading);
    }
    page_seal(&open_page);
    program_page(stored[number].bytes, open_page.bytes, stored[number].used = open_page.used);
  }
  return sum;
}

static uint32_t read_pages(void) {
  uint32_t sum = 0;
  for (int number = 0; number < PAGES; number++) {
    struct reading reading;
    int32_t count = 0;
    enum outcome outcome = page_rewind(&stored[number]);
    while (outcome == DONE && (outcome = page_next(&stored[number], &reading)) == DONE) {
      sum = mixed(sum, &reading);
      count++;
    }
    say("page %d: %d readings, %s\n", number, count, outcome == AT_THE_END ? "whole" : "damaged");
  }
  return sum;
}

int main(void) {
  start_timer();
  uint32_t written = log_pages(), read = read_pages();
  for (int sensor = 0; sensor < SENSORS; sensor++) {
    const struct filter *filter = &filters[sensor];
    say("%s: %d to %d, mean %d\n", names[sensor], filter->least, filter->most, filter->mean);
  }
  uint32_t until = now() + 2;
  for (volatile uint32_t waited = 0; now() < until; waited++) {
  }
  stored[1].bytes[7] ^= 4;
  say("sums %x and %x, and the timer runs\n", written, read);
  return written != read || page_rewind(&stored[1]) != DAMAGED;
}
