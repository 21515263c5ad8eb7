#include "logger.h"

#define TIME ((volatile uint32_t *)0x0200BFF8)
#define ALARM ((volatile uint32_t *)0x02004000)

static volatile uint32_t ticks;

uint32_t now(void) { return ticks; }

void start(void) {
  prepare_memory();
  stop(main());
}

__attribute__((section(".boot"), naked)) void reset(void) { __asm__("la sp, stack_top; j start"); }

__attribute__((interrupt, aligned(4))) void on_trap(void) {
  long cause;
  __asm__ volatile("csrr %0, mcause" : "=r"(cause));
  if (cause >= 0) stop(99);
  ALARM[0] = *TIME + 10000;
  ticks++;
}

void start_timer(void) {
  ALARM[1] = 0;
  ALARM[0] = *TIME + 10000;
  __asm__ volatile("csrw mtvec, %0; csrs mie, %1; csrsi mstatus, 8" : : "r"(on_trap), "r"(128));
}

long ask_debugger(long request, const void *argument) {
  register long a0 __asm__("a0") = request;
  register const void *a1 __asm__("a1") = argument;
  __asm__ volatile(".balign 16; .option push; .option norvc;"
                   "slli zero, zero, 31; ebreak; srai zero, zero, 7; .option pop"
                   : "+r"(a0) : "r"(a1) : "memory");
  return a0;
}
