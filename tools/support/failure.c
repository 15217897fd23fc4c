#include "support/failure.h"

#include <stdarg.h>
#include <stdio.h>

void failure_set(failure *why, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->message, sizeof why->message, format, arguments);
    va_end(arguments);
}
