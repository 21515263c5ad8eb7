/* A page holds each reading as its difference from the sensor's last, and ends in a checksum. */
#include "logger.h"

enum { CHECKSUM = 2, LONGEST = 11 };

static uint16_t checksum(const uint8_t *bytes, size_t size) {
  uint16_t sum = 0xFFFF;
  for (size_t i = 0; i < size; i++) {
    sum ^= bytes[i] << 8;
    for (int bit = 0; bit < 8; bit++) sum = sum & 0x8000 ? sum << 1 ^ 0x1021 : sum << 1;
  }
  return sum;
}

static void put_number(struct page *page, uint32_t number) {
  for (; number > 127; number >>= 7) page->bytes[page->used++] = number | 128;
  page->bytes[page->used++] = number;
}

static enum outcome get_number(struct page *page, uint32_t *number) {
  *number = 0;
  for (int shift = 0; shift < 35 && page->read < page->used - CHECKSUM; shift += 7) {
    uint8_t byte = page->bytes[page->read++];
    *number |= (uint32_t)(byte & 127) << shift;
    if (byte < 128) return DONE;
  }
  return DAMAGED;
}

static void forget(struct page *page) {
  for (int sensor = 0; sensor < SENSORS; sensor++) page->last[sensor] = (struct reading){sensor};
}

void page_open(struct page *page) {
  page->used = page->read = 0;
  forget(page);
}

enum outcome page_add(struct page *page, const struct reading *reading) {
  if (reading->sensor >= SENSORS) return DAMAGED;
  if (page->used + LONGEST + CHECKSUM > sizeof page->bytes) return NO_ROOM;
  struct reading *last = &page->last[reading->sensor];
  int32_t change = reading->value - last->value;
  put_number(page, reading->sensor);
  put_number(page, reading->time - last->time);
  put_number(page, (uint32_t)change << 1 ^ change >> 31);
  *last = *reading;
  return DONE;
}

void page_seal(struct page *page) {
  uint16_t sum = checksum(page->bytes, page->used);
  page->bytes[page->used++] = sum >> 8;
  page->bytes[page->used++] = sum;
}

enum outcome page_rewind(struct page *page) {
  page->read = 0;
  forget(page);
  return page->used < CHECKSUM || checksum(page->bytes, page->used) ? DAMAGED : DONE;
}

enum outcome page_next(struct page *page, struct reading *reading) {
  uint32_t sensor, time, change;
  if (page->read == page->used - CHECKSUM) return AT_THE_END;
  if (get_number(page, &sensor) || sensor >= SENSORS) return DAMAGED;
  if (get_number(page, &time) || get_number(page, &change)) return DAMAGED;
  struct reading *last = &page->last[sensor];
  last->time += time;
  last->value += change >> 1 ^ -(change & 1);
  *reading = *last;
  return DONE;
}
