/* What the libFuzzer targets share. */
#ifndef DINEKF_TESTS_FUZZ_H
#define DINEKF_TESTS_FUZZ_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dinekf/dinekf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define INSIST(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition);                \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

static inline void insist_sound(const dinekf_estimate *estimate) {
    for (int i = 0; i < 3; i++)
        INSIST(isfinite(estimate->position[i] + estimate->velocity[i] + estimate->quaternion[i]));
    for (int i = 0; i < 81; i++)
        INSIST(isfinite(estimate->covariance[i]) && (i % 10 || estimate->covariance[i] >= 0));
}

#endif
