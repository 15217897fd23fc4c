/* Hot functions are compiled once per instruction set, and the loader picks among the copies. */
#ifndef DINEKF_LINALG_DISPATCH_H
#define DINEKF_LINALG_DISPATCH_H

#include <limits.h> /* defines __GLIBC__ */
#include <stddef.h>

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

#if defined(__GNUC__) && !defined(__OPTIMIZE_SIZE__)
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(times) PRAGMA(GCC unroll times)
#else
#define UNROLL(times)
#endif

/* Keeps a function's locals out of its caller's frame, where they would lie under deeper calls. */
#if defined(__GNUC__) && defined(DINEKF_COMPACT)
#define OWN_FRAME __attribute__((noinline))
#else
#define OWN_FRAME
#endif

/* Starts to bring memory into the cache. */
static inline void prefetch(const void *start, size_t bytes) {
#ifdef __GNUC__
    for (size_t offset = 0; offset < bytes; offset += 64)
        __builtin_prefetch((const char *)start + offset);
#endif
    (void)start, (void)bytes;
}

#endif
