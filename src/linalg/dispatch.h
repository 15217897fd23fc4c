/* Hot functions are compiled once per instruction set, and the loader picks among the copies. */
#ifndef DINEKF_LINALG_DISPATCH_H
#define DINEKF_LINALG_DISPATCH_H

#include <limits.h> /* defines __GLIBC__ */

#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 &&                                 \
    !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__) &&                             \
    !defined(DINEKF_NO_DISPATCH)
/* For static functions only: a copy's chooser would ignore hidden visibility. */
#define PER_CPU                                                                                    \
    __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define PER_CPU
#endif

/* Tells the compiler that the next loop's iterations touch different memory. */
#if defined(__GNUC__) && !defined(__clang__)
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#else
#define INDEPENDENT_ITERATIONS
#endif

#endif
