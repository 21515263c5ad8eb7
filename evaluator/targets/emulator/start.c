/* Start-up code and system calls for a program that has none of its own, so that it runs in QEMU.
 * start.ld puts all of this into sections that are not counted. For that to be fair, it calls
 * nothing of the C library that the program does not link anyway.
 *
 * QEMU loads the data where it is used and clears the rest of the memory, so nothing is copied. */
#if __has_include(<newlib.h>)
#include <stdio.h>
#endif

#define WEAK __attribute__((weak))
#ifdef __PICOLIBC__
#define CALL(name) name
#else
#define CALL(name) _##name
#endif

/* The requests of semihosting, by which a debugger or an emulator serves a program. */
enum { OPEN = 1, CLOSE = 2, WRITE = 5, READ = 6, SEEK = 10, LENGTH = 12, LINE = 0x15, EXIT = 0x20 };
enum { READING = 1, UPDATING = 3, WRITING = 5, REPLACING = 7, APPENDING = 9 };
enum { FILES = 16, WORDS = 64, SIGNALLED = 128, FAULT = 11 };

extern char __stack[], __heap_start[], __heap_end[], __tls_start[];
extern void (*__constructors[])(void), (*__constructors_end[])(void);
int main(int, char **);
WEAK void exit(int);

static long ask(long request, long a, long b, long c) {
  long block[] = {a, b, c};
#ifdef __riscv
  register long answer __asm__("a0") = request, *given __asm__("a1") = block;
  __asm__ volatile(".balign 16; .option push; .option norvc;"
                   "slli zero, zero, 31; ebreak; srai zero, zero, 7; .option pop"
#else
  register long answer __asm__("r0") = request, *given __asm__("r1") = block;
  __asm__ volatile("bkpt 0xab"
#endif
                   : "+r"(answer) : "r"(given) : "memory");
  return answer;
}

static __attribute__((noreturn)) void stop(int status) {
  for (;;) ask(EXIT, 0x20026, status, 0);
}

/* ---- Files ---- */

static struct { long handle, place; } files[FILES];

static int opened(const char *name, int mode) {
  int file = 0, length = 0;
  while (file < FILES && files[file].handle > 0) file++;
  while (name[length]) length++;
  if (file == FILES || (files[file].handle = ask(OPEN, (long)name, mode, length)) < 0) return -1;
  files[file].place = mode >= APPENDING ? ask(LENGTH, files[file].handle, 0, 0) : 0;
  return file;
}

static long moved(int request, int file, const void *data, long size) {
  long left = ask(request, files[file].handle, (long)data, size);
  if (left < 0) return -1;
  files[file].place += size - left;
  return size - left;
}

#ifdef __NEWLIB__
#include <fcntl.h>
#include <sys/stat.h>

WEAK int CALL(open)(const char *name, int flags, ...) {
  int mode = flags & O_APPEND ? APPENDING + 2 : flags & O_TRUNC ? REPLACING : UPDATING;
  return opened(name, (flags & O_ACCMODE) == O_RDONLY ? READING : mode);
}
WEAK int CALL(close)(int file) {
  long handle = files[file].handle;
  files[file].handle = 0;
  return ask(CLOSE, handle, 0, 0);
}
WEAK int CALL(write)(int file, const void *data, size_t n) { return moved(WRITE, file, data, n); }
WEAK int CALL(read)(int file, void *data, size_t n) { return moved(READ, file, data, n); }
WEAK long CALL(lseek)(int file, long place, int from) {
  long handle = files[file].handle;
  place += from == SEEK_CUR ? files[file].place : from == SEEK_END ? ask(LENGTH, handle, 0, 0) : 0;
  return ask(SEEK, handle, place, 0) ? -1 : (files[file].place = place);
}
WEAK int CALL(fstat)(int file, struct stat *status) { return -1; }
WEAK int CALL(isatty)(int file) { return 0; }
WEAK int CALL(getpid)(void) { return 1; }
WEAK int CALL(kill)(int process, int signal) { stop(SIGNALLED + signal); }
/* There is no clock, so that every run is the same. */
WEAK int CALL(gettimeofday)(void *time, void *zone) { return -1; }
WEAK long CALL(times)(void *times) { return -1; }
#endif

#ifdef __PICOLIBC__
static int put(char c, FILE *stream) { return moved(WRITE, 1 + (stream == stderr), &c, 1) - 1; }
static int get(FILE *stream) {
  unsigned char c;
  return moved(READ, 0, &c, 1) == 1 ? c : _FDEV_EOF;
}
static FILE console = FDEV_SETUP_STREAM(put, get, NULL, _FDEV_SETUP_RW);
static FILE errors = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
WEAK FILE *const stdin = &console;
WEAK FILE *const stdout = &console;
WEAK FILE *const stderr = &errors;
#elif defined __NEWLIB__
WEAK int fflush(FILE *);
WEAK void *_sbrk(int more) {
  static char *top = __heap_start;
  return more > __heap_end - top ? (void *)-1 : (top += more) - more;
}
WEAK void _fini(void) {}
#endif

WEAK void _exit(int status) { stop(status & 255); }
WEAK void *__dso_handle;

/* ---- From reset to main ---- */

static __attribute__((aligned(4))) void fault(void) {
  static const char said[] = "the processor faulted\n";
  moved(WRITE, 2, said, sizeof said - 1);
  stop(SIGNALLED + FAULT);
}

void phasewright_start(void) {
#ifdef __riscv
  __asm__ volatile(".insn i 0x73, 1, zero, %0, 0x305" : : "r"(fault)); /* to mtvec */
#ifdef __riscv_flen
  __asm__ volatile(".insn i 0x73, 2, zero, %0, 0x300" : : "r"(1 << 13)); /* turn the FPU on */
#endif
#elif defined __ARM_FP
  *(volatile unsigned *)0xE000ED88 |= 0xF << 20; /* turn the FPU on */
  __asm__ volatile("dsb; isb" : : : "memory");
#endif
  static char line[1024], *argv[WORDS + 1] = {"firmware"};
  int argc = 1;
  opened(":tt", READING), opened(":tt", WRITING), opened(":tt", APPENDING);
  ask(LINE, (long)line, sizeof line, 0);
  for (char *at = line; *at && argc < WORDS; at++)
    if (*at == ' ') *at = 0;
    else if (at == line || !at[-1]) argv[argc++] = at;
  for (void (**each)(void) = __constructors; each != __constructors_end; each++) (*each)();
  int status = main(argc, argv);
  if (exit) exit(status);
#if defined __NEWLIB__ && !defined __PICOLIBC__
  if (fflush) fflush(NULL);
#endif
  stop(status & 255);
}

#ifdef __riscv
__asm__(".section .text.reset, \"ax\"; .globl phasewright_reset; phasewright_reset:"
        ".option push; .option norelax; la gp, __global_pointer$; .option pop;"
        "la sp, __stack; la tp, __tls_start; j phasewright_start");
#else
void phasewright_reset(void) __attribute__((alias("phasewright_start")));
__attribute__((section(".text.reset"), used)) static void *const vectors[] = {
    __stack, phasewright_start, fault, fault, fault, fault, fault, fault,
    fault,   fault,             fault, fault, fault, fault, fault, fault};
/* It may change no register but the first. Thread-local data starts 8 bytes after the pointer. */
WEAK __attribute__((naked)) void __aeabi_read_tp(void) {
  __asm__("ldr r0, =__tls_start - 8; bx lr");
}
#endif
