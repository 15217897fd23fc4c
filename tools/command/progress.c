#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "command/command.h"

static double last_shown;
static bool on_screen;

/* A terminal gets one line that is rewritten; a log gets a line every five seconds. */
void progress_show(double share) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const double now = (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9;
    const bool is_terminal = isatty(STDERR_FILENO);
    last_shown = last_shown > 0 ? last_shown : now;
    if (now - last_shown < (is_terminal ? 1 : 5))
        return;
    last_shown = now;
    on_screen = is_terminal;
    fprintf(stderr, is_terminal ? "\r%3.0f%% done" : "%3.0f%% done\n", 100 * share);
}

void progress_clear(void) {
    if (on_screen)
        fputs("\r         \r", stderr);
    on_screen = false;
}
