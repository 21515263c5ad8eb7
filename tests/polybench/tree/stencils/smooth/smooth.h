#ifndef SMOOTH_H
#define SMOOTH_H

#if defined(MINI_DATASET)
#define N 100
#elif defined(SMALL_DATASET)
#define N 200
#elif defined(MEDIUM_DATASET)
#define N 400
#elif defined(EXTRALARGE_DATASET)
#define N 1600
#else /* LARGE_DATASET, the default */
#define N 800
#endif

#define TSTEPS 10

#endif
