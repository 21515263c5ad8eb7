/* A test stand-in with the interface of a PolyBench/C tree's utilities, and none of their code. */
#ifndef POLYBENCH_H
#define POLYBENCH_H

#include <stdio.h>
#include <stdlib.h>

void *polybench_alloc_data(unsigned long long count, int element_size);

#define POLYBENCH_1D_ARRAY_DECL(name, type, n) \
  type(*name)[n] = polybench_alloc_data(n, sizeof(type))
#define POLYBENCH_2D_ARRAY_DECL(name, type, rows, columns) \
  type(*name)[rows][columns] = polybench_alloc_data((rows) * (columns), sizeof(type))
#define POLYBENCH_ARRAY(name) (*name)
#define POLYBENCH_FREE_ARRAY(name) free(name)

#ifdef POLYBENCH_TIME
void polybench_timer_start(void);
void polybench_timer_stop(void);
void polybench_timer_print(void);
#define polybench_start_instruments polybench_timer_start()
#define polybench_stop_instruments polybench_timer_stop()
#define polybench_print_instruments polybench_timer_print()
#else
#define polybench_start_instruments
#define polybench_stop_instruments
#define polybench_print_instruments
#endif

#define POLYBENCH_DUMP_VALUE(value) fprintf(stderr, "%.2f\n", value)

/* Without a dump, a test of main's argc that never holds keeps the results from being dead code. */
#ifdef POLYBENCH_DUMP_ARRAYS
#define polybench_prevent_dce(dump) dump
#else
#define polybench_prevent_dce(dump) \
  if (argc > 1000 && !argv[0][0]) dump
#endif

#endif
