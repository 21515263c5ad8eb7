#define _GNU_SOURCE
#include "machine.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CACHE_LINE = 64, FIRST_COUNTER_FD = 20 };

static struct change {
  char *path, before[64];
  struct change *earlier;
} *changes;

/* It is opened on the runner, which sleeps meanwhile. The child inherits it and adds its count. */
int open_counter(const char *event, int from_exec) {
  struct perf_event_attr attributes = {.size = sizeof attributes};
  unsigned long long config;
  if (sscanf(event, "%u:%llu", &attributes.type, &config) != 2) return -1;
  attributes.config = config;
  attributes.disabled = attributes.inherit = attributes.exclude_kernel = attributes.exclude_hv = 1;
  attributes.enable_on_exec = from_exec;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  int fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
  if (fd < 0) return -1;
  int moved = fcntl(fd, from_exec ? F_DUPFD_CLOEXEC : F_DUPFD, FIRST_COUNTER_FD);
  close(fd);
  return moved;
}

long long close_counter(int fd) {
  struct {
    unsigned long long count, enabled, running;
  } got;
  if (fd < 0) return -1;
  ssize_t size = read(fd, &got, sizeof got);
  close(fd);
  return size == sizeof got && got.running && got.running == got.enabled ? (long long)got.count : -1;
}

static FILE *open_about(pid_t pid, const char *fact) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, pid, fact);
  return fopen(path, "re");
}

long long most_resident(pid_t pid) {
  long long most = 0;
  FILE *file = open_about(pid, "statm");
  if (file && fscanf(file, "%*s %lld", &most) == 1) most *= sysconf(_SC_PAGESIZE);
  if (file) fclose(file);
  file = open_about(pid, "children");
  for (pid_t child; file && fscanf(file, "%d", &child) == 1;) {
    long long held = most_resident(child);
    if (held > most) most = held;
  }
  if (file) fclose(file);
  return most;
}

int set_priority(int priority) {
  struct sched_param wanted = {.sched_priority = priority};
  return !sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER, &wanted);
}

void flush_caches(size_t bytes) {
  volatile char *block = bytes ? malloc(bytes) : NULL;
  for (size_t at = 0; block && at < bytes; at += CACHE_LINE) block[at] = 1;
  free((void *)block);
}

static int write_setting(const char *path, const char *value) {
  FILE *file = fopen(path, "w");
  if (file) return fputs(value, file) >= 0 && !fclose(file);
  int status = 1;
  pid_t child = fork();
  if (child == 0) {
    const char *script = "printf %s \"$1\" | sudo -n tee \"$2\" >/dev/null";
    execl("/bin/sh", "sh", "-c", script, "sh", value, path, (char *)NULL);
    _exit(127);
  }
  return child > 0 && waitpid(child, &status, 0) == child && !status;
}

int change_setting(const char *path, const char *value) {
  struct change *change = calloc(1, sizeof *change);
  FILE *file = fopen(path, "r");
  int known = change && file && fgets(change->before, sizeof change->before, file);
  if (file) fclose(file);
  if (!known || !(change->path = strdup(path))) return 0;
  size_t length = strcspn(change->before, "\n");
  if (length == strlen(value) && !strncmp(change->before, value, length)) return 1;
  if (!write_setting(path, value)) return 0;
  change->earlier = changes;
  changes = change;
  return 1;
}

void restore_settings(void) {
  for (; changes; changes = changes->earlier) write_setting(changes->path, changes->before);
}
