/* Linked into a program, this notes where it is every few milliseconds of processor time: eight
 * bytes for each sample, counted from the start of the executable. Each shared library has its own
 * copy, which puts its PRODUCT number in the top two bytes and passes other addresses on. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#if defined(__x86_64__)
#define COUNTER(machine) (machine).gregs[REG_RIP]
#elif defined(__i386__)
#define COUNTER(machine) (machine).gregs[REG_EIP]
#elif defined(__aarch64__)
#define COUNTER(machine) (machine).pc
#elif defined(__arm__)
#define COUNTER(machine) (machine).arm_pc
#elif defined(__riscv)
#define COUNTER(machine) (machine).__gregs[0]
#else
#define COUNTER(machine) 0
#endif

#ifndef PRODUCT
#define PRODUCT 0
#endif

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
static int notes;
static uintptr_t span;
static struct sigaction earlier;

static void note(int number, siginfo_t *details, void *context) {
  int before = errno;
  uint64_t at = (uintptr_t)COUNTER(((ucontext_t *)context)->uc_mcontext) - (uintptr_t)&__ehdr_start;
  if (at >= span && earlier.sa_flags & SA_SIGINFO) return earlier.sa_sigaction(number, details, context);
  at = at < span ? (uint64_t)PRODUCT << 48 | at : UINT64_MAX;
  (void)!write(notes, &at, sizeof at);
  errno = before;
}

static void find_span(void) {
  const ElfW(Phdr) *part = (const void *)((const char *)&__ehdr_start + __ehdr_start.e_phoff);
  uintptr_t start = UINTPTR_MAX;
  for (int left = __ehdr_start.e_phnum; left--; part++) {
    if (part->p_type != PT_LOAD) continue;
    if (start == UINTPTR_MAX) start = part->p_vaddr - part->p_offset;
    span = part->p_vaddr + part->p_memsz - start;
  }
}

/* Linux adds a clock tick to an interval timer's first wait, which a short run never outlasts.
 * This timer fires once, in that tick. It uses system calls, as an older libc needs -lrt. */
static void sample_first_tick(void) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
  long once[4] = {0, 0, 0, 1}; /* the kernel's itimerspec: no interval, 1 ns */
  int timer;
  if (!syscall(SYS_timer_create, CLOCK_PROCESS_CPUTIME_ID, &event, &timer))
    syscall(SYS_timer_settime, timer, 0, once, NULL);
}

__attribute__((constructor(101))) static void begin(void) {
  const char *path = getenv("PHASEWRIGHT_NOTES");
  int fd = path ? open(path, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
  if (fd < 0) return;
  notes = fcntl(fd, F_DUPFD_CLOEXEC, 100); /* out of the way of the program's own */
  close(fd);
  struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO | SA_RESTART};
  find_span();
  sigaction(SIGPROF, &action, &earlier);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1}}, NULL);
  sample_first_tick();
}
