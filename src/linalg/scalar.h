/* The private scalar type. Values cross the API as double in every build. */
#ifndef DINEKF_LINALG_SCALAR_H
#define DINEKF_LINALG_SCALAR_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __FAST_MATH__
#error "dinekf must see NaN and infinity to refuse them: build it without -ffast-math"
#endif

#ifdef DINEKF_FLOAT
typedef float real;
#define REAL_EPSILON FLT_EPSILON
#define REAL_FUNCTION(name) name##f
#else
typedef double real;
#define REAL_EPSILON DBL_EPSILON
#define REAL_FUNCTION(name) name
#endif

/* For what takes less flash as a call. */
#if defined(DINEKF_COMPACT) && defined(__GNUC__)
#define INLINE_UNLESS_COMPACT static __attribute__((noinline, unused))
#else
#define INLINE_UNLESS_COMPACT static inline
#endif

#define REAL(constant) ((real)(constant))
#define REAL_PI REAL(3.14159265358979323846)

#define real_abs REAL_FUNCTION(fabs)
#define real_atan2 REAL_FUNCTION(atan2)
#define real_exp REAL_FUNCTION(exp)
#define real_log REAL_FUNCTION(log)
#define real_round REAL_FUNCTION(round)
#define real_sqrt REAL_FUNCTION(sqrt)

static inline real square(real x) {
    return x * x;
}

INLINE_UNLESS_COMPACT real real_min(real a, real b) {
    return a < b ? a : b;
}

INLINE_UNLESS_COMPACT real real_max(real a, real b) {
    return a > b ? a : b;
}

INLINE_UNLESS_COMPACT real real_clamp(real x, real least, real most) {
    return real_min(real_max(x, least), most);
}

static inline void reals_from_doubles(const double *in, size_t count, real *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = (real)in[i];
}

static inline void reals_to_doubles(const real *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = (double)in[i];
}

static inline bool all_finite(const double *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= fabs(values[i]) <= DBL_MAX;
    return finite;
}

#endif
