/* What a bundled kernel's set-up file gets from the harness, and what it provides. */
#ifndef PHASEWRIGHT_BUNDLED_H
#define PHASEWRIGHT_BUNDLED_H

#include <stddef.h>

/* Point `name` at `rows` zero-filled elements that the harness restores and checks. */
#define ARRAY(name, rows) (name = harness_array(#name, (size_t)(rows) * sizeof *name))
void *harness_array(const char *name, size_t bytes);

/* The next of a fixed sequence of numbers in [low, high), the same on every machine. */
double uniform(double low, double high);

/* Fill `count` doubles from uniform(). */
void fill(void *array, size_t count, double low, double high);

void set_up(void);     /* make and fill the arrays */
void run_kernel(void); /* call the kernel once, and do nothing else */

#endif
