#ifndef ROWSUM_H
#define ROWSUM_H

#if defined(MINI_DATASET)
#define N 64
#elif defined(SMALL_DATASET)
#define N 80
#elif defined(MEDIUM_DATASET)
#define N 96
#elif defined(EXTRALARGE_DATASET)
#define N 128
#else /* LARGE_DATASET, the default */
#define N 112
#endif

#endif
