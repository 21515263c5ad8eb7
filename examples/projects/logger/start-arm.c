#include "logger.h"

extern char stack_top[];

static volatile uint32_t ticks;

uint32_t now(void) { return ticks; }

void reset(void) {
  prepare_memory();
  stop(main());
}

static void fault(void) { stop(99); }

void on_tick(void) { ticks++; }

__attribute__((section(".boot"))) void *const vectors[16] = {
    stack_top, reset, fault, fault, fault, fault, fault, [15] = on_tick};

void start_timer(void) {
  volatile uint32_t *systick = (void *)0xE000E010;
  systick[1] = 20000;
  systick[0] = 7;
}

long ask_debugger(long request, const void *argument) {
  register long r0 __asm__("r0") = request;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}
