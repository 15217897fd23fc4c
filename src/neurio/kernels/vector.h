/* Float vectors as wide as the instruction set that this file is being compiled for. */
#ifndef DINEKF_NEURIO_KERNELS_VECTOR_H
#define DINEKF_NEURIO_KERNELS_VECTOR_H

#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4 /* NEON, SSE2, or scalar code that the compiler makes of it */
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef float floats __attribute__((vector_size(LANES * sizeof(float))));

ALWAYS_INLINE floats load_floats(const float *from) {
    floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

ALWAYS_INLINE void store_floats(float *to, floats values) {
    memcpy(to, &values, sizeof values);
}

ALWAYS_INLINE float sum_of_lanes(floats values) {
#if LANES == 16
    return _mm512_reduce_add_ps(values);
#else
    typedef float four __attribute__((vector_size(4 * sizeof(float))));
    four parts[LANES / 4];
    memcpy(parts, &values, sizeof parts);
    for (int i = 1; i < LANES / 4; i++)
        parts[0] += parts[i];
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
#endif
}

#endif
