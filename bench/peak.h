/* The most that this processor can multiply and add. */
#ifndef DINEKF_BENCH_PEAK_H
#define DINEKF_BENCH_PEAK_H

/* Operations a nanosecond, with the best instructions that fit in `vector_bits`. */
double measure_peak(int threads, int vector_bits);

#endif
