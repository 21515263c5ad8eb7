#include "logger.h"

extern char data_start[], data_end[], data_in_flash[], bss_start[], bss_end[];

void *memset(void *to, int value, size_t size) {
  for (char *at = to; size--;) *at++ = value;
  return to;
}

void *memcpy(void *to, const void *from, size_t size) {
  const char *next = from;
  for (char *at = to; size--;) *at++ = *next++;
  return to;
}

void prepare_memory(void) {
  memcpy(data_start, data_in_flash, data_end - data_start);
  memset(bss_start, 0, bss_end - bss_start);
}

/* Flash cannot be read while it is programmed, so this runs from RAM. */
__attribute__((section(".in_ram"))) void program_page(uint8_t *to, const uint8_t *from, size_t size) {
  for (volatile uint8_t *at = to; size--;) *at++ = *from++;
}
