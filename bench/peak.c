/* Built for this processor. */
#include "peak.h"

#include <math.h>

#include "timing.h"

#ifdef __AVX512BF16__
#include <immintrin.h>
#endif

enum { CHAINS = 12, STEPS = 2000000, ROUNDS = 5 };

static volatile float source = 0.5F, sink;

/* Independent chains of sums, enough to fill every pipe. Returns the operations done. */
#define DEFINE_CHAINS(name, lanes, terms, step)                                                    \
    static double name(void) {                                                                     \
        typedef float floats __attribute__((vector_size((lanes) * sizeof(float))));                \
        const floats factor = source + (floats){0};                                                \
        floats sums[CHAINS];                                                                       \
        for (int i = 0; i < CHAINS; i++)                                                           \
            sums[i] = factor + source;                                                             \
        for (int k = 0; k < STEPS; k++)                                                            \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) sums[i] = (step);            \
        for (int i = 0; i < CHAINS; i++)                                                           \
            sink = sums[i][0] + sums[i][(lanes)-1];                                                \
        return 2.0 * (lanes) * (terms)*CHAINS * STEPS;                                             \
    }

#ifdef __AVX2__
DEFINE_CHAINS(narrow, 8, 1, sums[i] * factor + factor)
#else
DEFINE_CHAINS(narrow, 4, 1, sums[i] * factor + factor)
#endif
#if defined(__AVX512BF16__)
DEFINE_CHAINS(widest, 16, 2, _mm512_dpbf16_ps(sums[i], (__m512bh)factor, (__m512bh)factor))
#elif defined(__AVX512F__)
DEFINE_CHAINS(widest, 16, 1, sums[i] * factor + factor)
#else
#define widest narrow
#endif

double measure_peak(int threads, int vector_bits) {
    double (*const chains)(void) = vector_bits > 256 ? widest : narrow;
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double operations = 0;
        const double begin = now_ns();
#pragma omp parallel num_threads(threads) reduction(+ : operations)
        operations += chains();
        best = fmax(best, operations / (now_ns() - begin));
    }
    return best;
}
