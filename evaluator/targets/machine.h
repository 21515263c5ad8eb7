/* What the runner asks of the machine: counters, scheduling, and settings that it puts back. */
#ifndef PHASEWRIGHT_MACHINE_H
#define PHASEWRIGHT_MACHINE_H

#include <stddef.h>
#include <sys/types.h>

/* Opens "TYPE:CONFIG" for the next child, or returns -1. It starts at exec, or else by ioctl. */
int open_counter(const char *event, int from_exec);

/* Closes it. The count is -1 if the event was not counted for the whole time. */
long long close_counter(int fd);

/* The most bytes of memory that this process or one of its descendants holds now. */
long long most_resident(pid_t pid);

/* SCHED_FIFO at this priority, or with 0 the usual scheduling. Returns whether it worked. */
int set_priority(int priority);

/* Push everything else out of the caches. */
void flush_caches(size_t bytes);

/* Writes `value` to a file of sysfs, through `sudo -n` if need be. Returns whether it worked. */
int change_setting(const char *path, const char *value);
void restore_settings(void);

#endif
