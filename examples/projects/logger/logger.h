#include <stddef.h>
#include <stdint.h>

enum sensor { TEMPERATURE, PRESSURE, HUMIDITY, VOLTAGE, SENSORS };
enum outcome { DONE, NO_ROOM, DAMAGED, AT_THE_END };

struct reading {
  enum sensor sensor;
  uint32_t time;
  int32_t value;
};

struct page {
  uint8_t bytes[240];
  size_t used, read;
  struct reading last[SENSORS];
};

struct filter {
  int32_t window[5], least, most, mean;
  unsigned count;
};

/* start-*.c */
uint32_t now(void);
void start_timer(void);
long ask_debugger(long request, const void *argument);

/* memory.c */
void prepare_memory(void);
void *memset(void *to, int value, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void program_page(uint8_t *to, const uint8_t *from, size_t size);

/* records.c */
void page_open(struct page *page);
enum outcome page_add(struct page *page, const struct reading *reading);
void page_seal(struct page *page);
enum outcome page_rewind(struct page *page);
enum outcome page_next(struct page *page, struct reading *reading);

/* filter.c */
int32_t filter_add(struct filter *filter, int32_t value);

/* console.c */
void say(const char *format, ...);
void stop(int status);

int main(void);
