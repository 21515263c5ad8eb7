/* A plugin for QEMU that counts the instructions it executes. Its one argument is `to=FILE`, to
 * which it adds the count as a line. Distributions ship no header for plugins, so the few functions
 * that this needs are declared here. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

size_t qemu_plugin_tb_n_insns(void *block);
void *qemu_plugin_tb_get_insn(void *block, size_t number);
void qemu_plugin_register_vcpu_insn_exec_cb(void *instruction, void (*call)(unsigned, void *),
                                            int registers, void *data);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*call)(uint64_t, void *));
void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*call)(uint64_t, void *), void *data);

int qemu_plugin_version = VERSION;

/* One for each thread of the guest, each in a cache line of its own. */
enum { THREADS = 1024, APART = 8 };
static unsigned long long counts[THREADS * APART];

static void count(unsigned thread, void *unused) { counts[thread % THREADS * APART]++; }

static void forget(void) { memset(counts, 0, sizeof counts); }

/* Instruction by instruction, since an exception leaves a block in its middle. */
static void watch(uint64_t plugin, void *block) {
  for (size_t n = 0; n < qemu_plugin_tb_n_insns(block); n++)
    qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(block, n), count, 0, NULL);
}

static void report(uint64_t plugin, void *path) {
  unsigned long long sum = 0;
  for (size_t n = 0; n < THREADS; n++) sum += counts[n * APART];
  FILE *file = fopen(path, "a");
  if (!file) return;
  fprintf(file, "%llu\n", sum);
  fclose(file);
}

int qemu_plugin_install(uint64_t plugin, const void *about, int argc, char **argv) {
  if (argc != 1) return 1;
  pthread_atfork(NULL, NULL, forget); /* the parent reports what came before */
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, watch);
  qemu_plugin_register_atexit_cb(plugin, report, strdup(argv[0] + strlen("to=")));
  return 0;
}
