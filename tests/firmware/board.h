/* Measures a call's instructions and stack on the emulated board. */
#ifndef DINEKF_TESTS_FIRMWARE_BOARD_H
#define DINEKF_TESTS_FIRMWARE_BOARD_H

#include <stdint.h>

typedef struct {
    const char *name;
    uint32_t calls, most_instructions, most_stack;
    uint64_t instructions;
} cost;

/* Call both from the function that makes the measured call. */
void measure_begin(void);
void measure_end(cost *into);

#endif
