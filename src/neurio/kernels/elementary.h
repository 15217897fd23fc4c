/* exp and log in float, in a form that compilers vectorise. */
#ifndef DINEKF_NEURIO_KERNELS_ELEMENTARY_H
#define DINEKF_NEURIO_KERNELS_ELEMENTARY_H

#include <stdint.h>
#include <string.h>

static inline float clamped(float x, float limit) {
    x = x < limit ? x : limit;
    return x > -limit ? x : -limit;
}

/* To 2e-7, with the argument held within 40. */
static inline float plain_exp(float x) {
    const float rounder = 0x1.8p23F + 127; /* leaves the biased exponent in the low bits */
    x = clamped(x, 40);
    const float rounded = x * 1.44269504F + rounder;
    const float whole = rounded - rounder;
    const float r = x - whole * 0.693359375F + whole * 2.12194440e-4F;
    uint32_t bits;
    float power;
    memcpy(&bits, &rounded, sizeof bits);
    bits <<= 23;
    memcpy(&power, &bits, sizeof power);
    const float tail = 1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720)));
    return power * (1 + r * (1 + r * (0.5F + r * tail)));
}

/* To 2e-7, for a positive normal number. */
static inline float plain_log(float x) {
    const uint32_t root_half = 0x3f3504f3, fraction_bits = 0x7fffff;
    uint32_t bits;
    float fraction; /* from the root of a half to the root of two */
    memcpy(&bits, &x, sizeof bits);
    bits += 0x3f800000 - root_half;
    const float exponent = (float)((int32_t)(bits >> 23) - 127);
    bits = (bits & fraction_bits) + root_half;
    memcpy(&fraction, &bits, sizeof fraction);
    const float s = (fraction - 1) / (fraction + 1), z = s * s;
    return exponent * 0.693147181F + s * (2 + z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7))));
}

#endif
