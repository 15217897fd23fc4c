/* The part of decimal.h that reading a large file spends its time in, to be inlined there. */
#ifndef DINEKF_TOOLS_DECIMAL_SCAN_H
#define DINEKF_TOOLS_DECIMAL_SCAN_H

#include <string.h>

#include "support/decimal.h"

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

enum { LARGEST_EXACT_POWER = 22 };
static const double EXACT_POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                      1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Between eight characters in memory and a word whose lowest byte is the first of them. */
static inline uint64_t in_text_order(uint64_t word) {
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool take_sign(const char **at, const char *end) {
    const char first = (char)(*at < end ? **at : 0);
    *at += (first == '-') | (first == '+');
    return first == '-';
}

/* Takes the digits among the next eight characters at once, as a branch on each would be
 * mispredicted. Returns how many there were. */
static inline int take_eight_digits(const char *at, uint64_t *digits) {
    static const uint32_t TENS[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = in_text_order(word) ^ EACH_BYTE('0');
    const uint64_t others = (word | (word + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80);
    const int count = others ? __builtin_ctzll(others) / 8 : 8;
    word = count ? word << (64 - 8 * count) : 0;
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *digits = *digits * TENS[count] + (uint32_t)(word * 10000 + (word >> 32));
    return count;
}

/* Digits past the 19th only move the exponent. */
static inline const char *take_digits(const char *at, const char *end, int step, decimal *number) {
    for (; at < end && is_digit(*at); at++) {
        const bool fits = number->digits < 1000000000000000000U;
        number->digits = fits ? 10 * number->digits + (uint64_t)(*at - '0') : number->digits;
        number->exponent += !fits + step;
    }
    return at;
}

static inline const char *take_fraction(const char *at, const char *end, decimal *number) {
    while (end - at >= 8 && number->digits < 10000000000U) {
        const int count = take_eight_digits(at, &number->digits);
        number->exponent -= count;
        at += count;
        if (count < 8)
            return at;
    }
    return take_digits(at, end, -1, number);
}

static inline const char *take_exponent(const char *at, const char *end, decimal *number) {
    const bool negative = take_sign(&at, end);
    const char *first = at;
    int exponent = 0;
    for (; at < end && is_digit(*at); at++)
        exponent = exponent < 10000 ? 10 * exponent + (*at - '0') : exponent;
    number->exponent += negative ? -exponent : exponent;
    return at > first ? at : NULL;
}

/* Reads the number that the text starts with, and returns its end, or null if there is none. A
 * point is always a decimal mark, and so is `other_mark`. */
static inline const char *decimal_scan(const char *at, const char *end, char other_mark,
                                       decimal *number) {
    decimal parsed = {.negative = take_sign(&at, end)};
    const char *first = at;
    at = take_digits(at, end, 0, &parsed);
    if (at < end && (*at == '.' || *at == other_mark)) {
        parsed.mark = *at;
        at = take_fraction(at + 1, end, &parsed);
    }
    if (at == first + (parsed.mark != 0))
        at = NULL;
    else if (at < end && (*at == 'e' || *at == 'E'))
        at = take_exponent(at + 1, end, &parsed);
    *number = parsed;
    return at;
}

/* decimal_value(), with its usual case in line. */
static inline double decimal_value_inline(decimal number) {
    static const double SIGNS[] = {1, -1};
    if (number.exponent > 0 || number.exponent < -LARGEST_EXACT_POWER || number.digits > INT64_MAX)
        return decimal_value(number);
    return SIGNS[number.negative] * (double)(int64_t)number.digits / EXACT_POWERS[-number.exponent];
}

#endif
