/* Linked into a program that clang has instrumented, this adds its counts to $PHASEWRIGHT_NOTES when
 * it exits. Each process and each shared library adds its own, and llvm-profdata sums them. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

/* With this defined, clang's library writes no file of its own accord. */
__attribute__((visibility("hidden"))) int __llvm_profile_runtime;
void __llvm_profile_set_filename(const char *);
int __llvm_profile_set_file_object(FILE *, int may_merge);
int __llvm_profile_write_file(void);

static const char *notes;

__attribute__((constructor(101))) static void begin(void) { notes = getenv("PHASEWRIGHT_NOTES"); }

__attribute__((destructor(101))) static void end(void) {
  FILE *file = notes ? fopen(notes, "ab") : NULL;
  if (!file) return;
  flock(fileno(file), LOCK_EX);
  __llvm_profile_set_filename("/dev/null");
  __llvm_profile_set_file_object(file, 0);
  __llvm_profile_write_file();
  fclose(file);
}
