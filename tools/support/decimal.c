#include "support/decimal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double EXACT_POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                      1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
static const uint64_t LARGEST_SCALED = 9000000000000000000U;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool take_sign(const char **at, const char *end) {
    const bool negative = *at < end && **at == '-';
    *at += negative || (*at < end && **at == '+');
    return negative;
}

bool decimal_parse(const char *text, size_t length, decimal *number) {
    const char *at = text, *end = text + length;
    decimal parsed = {.negative = take_sign(&at, end)};
    bool any = false;
    for (; at < end; at++) {
        if (is_digit(*at)) {
            const bool fits = parsed.digits < 1000000000000000000U;
            parsed.digits = fits ? 10 * parsed.digits + (uint64_t)(*at - '0') : parsed.digits;
            parsed.exponent += !fits - (parsed.mark != 0);
            any = true;
        } else if (!parsed.mark && (*at == '.' || *at == ',')) {
            parsed.mark = *at;
        } else {
            break;
        }
    }
    if (any && at < end && (*at == 'e' || *at == 'E')) {
        at++;
        const bool negative = take_sign(&at, end);
        int exponent = 0;
        for (any = at < end; at < end && is_digit(*at); at++)
            exponent = exponent < 10000 ? 10 * exponent + (*at - '0') : exponent;
        parsed.exponent += negative ? -exponent : exponent;
    }
    *number = parsed;
    return any && at == end;
}

static double times_power_of_ten(double value, int exponent) {
    if (value == 0)
        return 0;
    if (abs(exponent) > 22)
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

char *decimal_print_scaled(char *out, int64_t scaled, int places) {
    char text[DECIMAL_ROOM], *end = text + sizeof text, *first = end;
    uint64_t digits = scaled < 0 ? 0 - (uint64_t)scaled : (uint64_t)scaled;
    for (int place = 0; digits || place <= places; place++) {
        if (place == places && places)
            *--first = '.';
        *--first = (char)('0' + digits % 10);
        digits /= 10;
    }
    if (scaled < 0)
        *--first = '-';
    while (places && end[-1] == '0' && end[-2] != '.')
        end--;
    memcpy(out, first, (size_t)(end - first));
    return out + (end - first);
}

char *decimal_print_fixed(char *out, double value) {
    return fabs(value) < 9e9 ? decimal_print_scaled(out, llrint(value * 1e9), 9)
                             : decimal_print_scientific(out, value);
}

char *decimal_print_scientific(char *out, double value) {
    if (!isfinite(value)) {
        for (const char *letter = "nan"; *letter; letter++)
            *out++ = *letter;
        return out;
    }
    const int exponent = value == 0 ? 0 : (int)floor(log10(fabs(value)));
    out = decimal_print_scaled(out, llrint(times_power_of_ten(value, 11 - exponent)), 11);
    *out++ = 'e';
    return decimal_print_scaled(out, exponent, 0);
}
