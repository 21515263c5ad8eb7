/* Text and the exit status go to the debugger or the emulator, by semihosting. */
#include <stdarg.h>

#include "logger.h"

static void put(char c) { ask_debugger(3, &c); }

static void put_text(const char *text) {
  while (*text) put(*text++);
}

static void put_digits(uint32_t number, unsigned base) {
  if (number >= base) put_digits(number / base, base);
  put("0123456789abcdef"[number % base]);
}

static void put_signed(int32_t number) {
  if (number < 0) put('-');
  put_digits(number < 0 ? -(uint32_t)number : (uint32_t)number, 10);
}

void say(const char *format, ...) {
  va_list rest;
  va_start(rest, format);
  for (; *format; format++) {
    if (*format != '%') put(*format);
    else if (*++format == 's') put_text(va_arg(rest, const char *));
    else if (*format == 'd') put_signed(va_arg(rest, int32_t));
    else if (*format == 'x') put_digits(va_arg(rest, uint32_t), 16);
    else put(*format);
  }
  va_end(rest);
}

void stop(int status) {
  long block[] = {0x20026, status};
  for (;;) ask_debugger(0x20, block);
}
