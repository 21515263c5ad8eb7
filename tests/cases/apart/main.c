/* With other.c: what could break when functions are compiled apart from their module. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#define KEEP __attribute__((noinline))
int other(int), replaced(void), second_name(int);
extern int shared_count;
int (*others_step(void))(int);

static int calls;
static _Thread_local int own_total = 5;
static const char text[] = "an @other( in a string, and a quote \"@";
static jmp_buf escape;

static int step(int x) {
  static int times;
  return x * 3 + ++times + calls++;
}
/* Not the C library's, whatever its name says. */
KEEP static int toascii(int x) { return x + calls + 1000; }

static int (*volatile chosen)(int) = step;
KEEP static int (*pick(void))(int) { return chosen; }
KEEP static int is_step(int (*function)(int)) { return function == step ? step(1) : -1; }

KEEP static int interpret(const unsigned char *code) {
  static void *labels[] = {&&add, &&twice, &&stop};
  int value = calls;
  goto *labels[*code++];
add:
  value += step(value);
  goto *labels[*code++];
twice:
  value *= 2;
  goto *labels[*code++];
stop:
  return value;
}

KEEP static int sum(int count, ...) {
  va_list rest;
  va_start(rest, count);
  while (count--) own_total += va_arg(rest, int);
  va_end(rest);
  return own_total;
}

KEEP static void leave(int value) { longjmp(escape, value + toascii(300)); }
KEEP static int catching(int value) {
  if (setjmp(escape)) return calls;
  leave(value);
  return -1;
}

__attribute__((constructor)) static void begin(void) { calls += 7; }

int main(int argc, char **argv) {
  unsigned char code[] = {0, 1, argc - 1, 1, 2};
  printf("%d\n", is_step(pick()));
  printf("%d\n", is_step(others_step()));
  printf("%d\n", interpret(code));
  printf("%d\n", sum(2, argc, step(2)));
  printf("%d\n", catching(argc));
  printf("%d\n", toascii(argc + 200));
  printf("%d\n", other(argc));
  printf("%d\n", second_name(argc) + replaced());
  printf("%d %d %s\n", shared_count, own_total, text + argc);
}

int replaced(void) { return 2; }
