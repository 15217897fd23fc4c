#ifndef DINEKF_BENCH_FUSION_H
#define DINEKF_BENCH_FUSION_H

#include <stdbool.h>

/* Fusing three neighbours at 15 states, beside dense fixed-weight intersection through LAPACKE. */
bool bench_fusion(void);

#endif
