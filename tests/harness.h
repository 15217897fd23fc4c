/* What every Check program shares. Each defines add_tests and links harness.c for its main. */
#ifndef DINEKF_TESTS_HARNESS_H
#define DINEKF_TESTS_HARNESS_H

#include <check.h>
#include <math.h>
#include <string.h>

#include "dinekf/dinekf.h"
#include "support/random.h"

#ifdef DINEKF_FLOAT
#define ROUNDING 1e-5 /* of a few operations on numbers near one */
#else
#define ROUNDING 1e-9
#endif

#ifdef DINEKF_COMPACT
#define OFFSETS_ARE_STATES false
#else
#define OFFSETS_ARE_STATES true
#endif

#define PI 3.14159265358979323846
#define DEGREE (PI / 180)
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

void add_tests(TCase *tests);

/* The largest absolute difference; infinite if any is NaN. */
double largest_difference(const double *a, const double *b, size_t count);

/* A passing ck_assert costs a system call, too slow for a loop over samples. */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg(__VA_ARGS__);                                                             \
    } while (0)

#define ASSERT_STATUS(call, expected)                                                              \
    do {                                                                                           \
        const dinekf_status checked_value = (call);                                                \
        REQUIRE(checked_value == (expected), "%s: %s", #call,                                      \
                dinekf_status_message(checked_value));                                             \
    } while (0)

#define ASSERT_OK(call) ASSERT_STATUS(call, DINEKF_OK)

#define ASSERT_BETWEEN(least, value, most)                                                         \
    do {                                                                                           \
        const double checked_value = (value);                                                      \
        REQUIRE(checked_value >= (least) && checked_value <= (most), "%s is %g, not %g to %g",     \
                #value, checked_value, (double)(least), (double)(most));                           \
    } while (0)

#define ASSERT_AT_MOST(value, most) ASSERT_BETWEEN(-HUGE_VAL, value, most)
#define ASSERT_AT_LEAST(value, least) ASSERT_BETWEEN(least, value, HUGE_VAL)

#define ASSERT_CLOSE(a, b, count, tolerance)                                                       \
    REQUIRE(largest_difference(a, b, count) <= (tolerance), "%s and %s differ by %g", #a, #b,      \
            largest_difference(a, b, count))

#endif
