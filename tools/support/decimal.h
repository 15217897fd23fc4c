/* Decimal numbers as text, whatever the host's locale. Times keep every nanosecond, which a
 * double cannot do for Unix time. */
#ifndef DINEKF_TOOLS_DECIMAL_H
#define DINEKF_TOOLS_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t digits;
    int exponent; /* the value is digits * 10^exponent */
    bool negative;
    char mark; /* '.', ',' or 0 if there was none */
} decimal;

bool decimal_parse(const char *text, size_t length, decimal *number);
double decimal_value(decimal number);

/* number * 10^places, rounded. False if its magnitude is over 9e18. */
bool decimal_scaled(decimal number, int places, int64_t *scaled);

enum { DECIMAL_ROOM = 32 };

/* These touch fewer than DECIMAL_ROOM characters, write no terminator, and return the end. */
char *decimal_print_scaled(char *out, int64_t scaled, int places); /* 0 or 9 places */
char *decimal_print_fixed(char *out, double value);                /* to 1e-9 */
char *decimal_print_scientific(char *out, double value);           /* 12 significant digits */

#endif
