#ifndef GEMM_H
#define GEMM_H

#if defined(MINI_DATASET)
#define N 12
#elif defined(SMALL_DATASET)
#define N 20
#elif defined(MEDIUM_DATASET)
#define N 32
#elif defined(EXTRALARGE_DATASET)
#define N 64
#else /* LARGE_DATASET, the default */
#define N 48
#endif

#endif
