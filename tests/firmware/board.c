#include "board.h"

#include <stdlib.h>

#define REGISTER(address)                                                                          \
    (*(volatile uint32_t *)(address)) /* NOLINT(performance-no-int-to-ptr)                         \
                                       */
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)
#define TICK_CONTROL REGISTER(0xE000E010)
#define TICK_RELOAD REGISTER(0xE000E014)
#define TICK_COUNT REGISTER(0xE000E018)

/* Under -icount shift=0 an instruction takes a nanosecond, and the clock runs at 25 MHz. */
enum { INSTRUCTIONS_PER_TICK = 40, TICK_MASK = 0xFFFFFF };
enum { PAINTED_WORDS = 1024, OWN_WORDS = 16, PAINT = 0x5AA5C33C };

extern uint32_t stack_top;
void _start(void); /* NOLINT(bugprone-reserved-identifier,cert-*): newlib's */

static void reset(void) {
    COPROCESSOR_ACCESS |= 0xFU << 20;
    TICK_RELOAD = TICK_MASK;
    TICK_CONTROL = 5;
    _start();
}

static void fault(void) {
    _Exit(3);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} VECTORS = {&stack_top, {reset, fault, fault}};

static volatile uint32_t *callers_stack;
static uint32_t first_tick;

void measure_begin(void) {
    callers_stack = __builtin_dwarf_cfa();
    for (int i = OWN_WORDS; i < PAINTED_WORDS; i++)
        callers_stack[-i] = PAINT;
    first_tick = TICK_COUNT;
}

void measure_end(cost *into) {
    const uint32_t instructions = ((first_tick - TICK_COUNT) & TICK_MASK) * INSTRUCTIONS_PER_TICK;
    uint32_t words = PAINTED_WORDS - 1;
    while (words > OWN_WORDS && *(callers_stack - words) == PAINT)
        words--;
    into->calls++;
    into->instructions += instructions;
    if (instructions > into->most_instructions)
        into->most_instructions = instructions;
    if (4 * words > into->most_stack)
        into->most_stack = 4 * words;
}
