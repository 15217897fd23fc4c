/* Why a tool's work failed, in words for its user. */
#ifndef DINEKF_TOOLS_FAILURE_H
#define DINEKF_TOOLS_FAILURE_H

#include <stdbool.h>

typedef struct {
    char message[1024];
} failure;

void failure_set(failure *why, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the message and is false, so that `return FAIL(...)` reads well. */
#define FAIL(why, ...) (failure_set(why, __VA_ARGS__), false)

#endif
