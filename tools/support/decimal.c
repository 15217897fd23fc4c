#include "support/decimal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/decimal_scan.h"

static const uint64_t LARGEST_SCALED = 9000000000000000000U;

bool decimal_parse(const char *text, size_t length, decimal *number) {
    return decimal_scan(text, text + length, ',', number) == text + length;
}

static double times_power_of_ten(double value, int exponent) {
    if (value == 0)
        return 0;
    if (abs(exponent) > LARGEST_EXACT_POWER)
        return (double)((long double)value * powl(10, exponent));
    return exponent < 0 ? value / EXACT_POWERS[-exponent] : value * EXACT_POWERS[exponent];
}

double decimal_value(decimal number) {
    const double magnitude = times_power_of_ten((double)number.digits, number.exponent);
    return number.negative ? -magnitude : magnitude;
}

bool decimal_scaled(decimal number, int places, int64_t *scaled) {
    uint64_t digits = number.digits;
    int shift = number.exponent + places;
    for (; shift < 0 && digits; shift++)
        digits = (digits + (shift == -1 ? 5 : 0)) / 10;
    for (; shift > 0 && digits && digits <= LARGEST_SCALED / 10; shift--)
        digits *= 10;
    if (digits > LARGEST_SCALED || (digits && shift > 0))
        return false;
    *scaled = number.negative ? -(int64_t)digits : (int64_t)digits;
    return true;
}

/* The eight digits of a number under 1e8, a byte each, the first in the lowest. */
static uint64_t spread_digits(uint32_t number) {
    const uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    const uint64_t high_pairs = fours * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
    const uint64_t pairs = high_pairs | (fours - 100 * high_pairs) << 16;
    const uint64_t tens = pairs * 103 >> 10 & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - 10 * tens) << 8;
}

static void put_digits(char *out, uint64_t digits) {
    digits = in_text_order(digits | EACH_BYTE('0'));
    memcpy(out, &digits, sizeof digits);
}

static char *print_up_to_eight(char *out, uint32_t number) {
    const uint64_t digits = spread_digits(number);
    const int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    put_digits(out, digits >> 8 * zeros);
    return out + 8 - zeros;
}

static inline char *print_whole(char *out, uint64_t number) {
    enum { EIGHT_DIGITS = 100000000 };
    if (number < 10) {
        *out = (char)('0' + number);
        return out + 1;
    }
    if (number < EIGHT_DIGITS)
        return print_up_to_eight(out, (uint32_t)number);
    const uint64_t high = number / EIGHT_DIGITS;
    if (high < EIGHT_DIGITS) {
        out = print_up_to_eight(out, (uint32_t)high);
    } else {
        out = print_up_to_eight(out, (uint32_t)(high / EIGHT_DIGITS));
        put_digits(out, spread_digits((uint32_t)(high % EIGHT_DIGITS)));
        out += 8;
    }
    put_digits(out, spread_digits((uint32_t)(number % EIGHT_DIGITS)));
    return out + 8;
}

static inline char *print_sign(char *out, int64_t number, uint64_t *magnitude) {
    *magnitude = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    *out = '-';
    return out + (number < 0);
}

/* Prints scaled / 1e9, without the zeros at its end. */
static inline char *print_billionths(char *out, int64_t scaled) {
    uint64_t digits;
    out = print_sign(out, scaled, &digits);
    out = print_whole(out, digits / 1000000000);
    const uint32_t fraction = (uint32_t)(digits % 1000000000);
    const uint64_t rest = spread_digits(fraction % 100000000);
    out[0] = '.';
    out[1] = (char)('0' + fraction / 100000000);
    put_digits(out + 2, rest);
    return out + 2 + (rest ? 8 - __builtin_clzll(rest) / 8 : 0);
}

char *decimal_print_scaled(char *out, int64_t scaled, int places) {
    if (places)
        return print_billionths(out, scaled);
    uint64_t digits;
    out = print_sign(out, scaled, &digits);
    return print_whole(out, digits);
}

char *decimal_print_fixed(char *out, double value) {
    return fabs(value) < 9e9 ? print_billionths(out, llrint(value * 1e9))
                             : decimal_print_scientific(out, value);
}

/* floor(log10(|value|)), or one less. It is 0 for zero, and too high for a subnormal. */
static int rough_exponent(double value) {
    enum { LOG10_OF_2 = 78913, FRACTION_BITS = 18, ROOM_BELOW = 400 };
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int binary = (int)(bits >> 52 & 0x7FF) - 1023;
    return value == 0 ? 0
                      : ((binary * LOG10_OF_2 + (ROOM_BELOW << FRACTION_BITS)) >> FRACTION_BITS) -
                            ROOM_BELOW;
}

char *decimal_print_scientific(char *out, double value) {
    if (!isfinite(value)) {
        for (const char *letter = "nan"; *letter; letter++)
            *out++ = *letter;
        return out;
    }
    int exponent = rough_exponent(value);
    uint64_t digits, size;
    out = print_sign(out, llrint(times_power_of_ten(value, 11 - exponent)), &digits);
    const bool has_thirteen = digits >= 1000000000000;
    digits = has_thirteen ? (digits + 5) / 10 : digits;
    exponent += has_thirteen;

    const uint64_t first_four = spread_digits((uint32_t)(digits / 100000000)) >> 32;
    put_digits(out + 1, first_four);
    out[0] = (char)('0' + (first_four & 0xFF));
    out[1] = '.';
    put_digits(out + 5, spread_digits((uint32_t)(digits % 100000000)));
    out[13] = 'e';
    out = print_sign(out + 14, exponent, &size);
    return print_whole(out, size);
}
