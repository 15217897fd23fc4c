#include "timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double now_ns(void) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec * 1e9 + (double)clock.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double quantile(double *values, size_t count, double share) {
    qsort(values, count, sizeof *values, ascending);
    return values[(size_t)(share * (double)(count - 1))];
}

bool compare(const char *name, timed_round *ours, timed_round *peer, void *context, double goal) {
    enum { ROUNDS = 21 };
    double our_times[ROUNDS], peer_times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        our_times[round] = ours(context);
        peer_times[round] = peer(context);
    }
    return print_row(name, quantile(our_times, ROUNDS, 0.5), quantile(peer_times, ROUNDS, 0.5),
                     goal);
}

void print_heading(const char *title, const char *peer) {
    printf("\n%-52s %10s %14s %7s %6s\n", title, "ours (ns)", peer, *peer ? "ratio" : "",
           *peer ? "goal" : "");
}

bool print_row(const char *name, double our_ns, double peer_ns, double goal) {
    const bool met = peer_ns >= goal * our_ns;
    printf("  %-50s %10.0f", name, our_ns);
    if (peer_ns > 0)
        printf(" %14.0f %7.2f", peer_ns, peer_ns / our_ns);
    if (goal > 0)
        printf(" %6.2g %s", goal, met ? "ok" : "MISSED");
    putchar('\n');
    fflush(stdout);
    return met;
}

void require(bool condition, const char *what) {
    if (condition)
        return;
    fprintf(stderr, "benchmark failed: %s\n", what);
    exit(2);
}

void require_ok(dinekf_status status) {
    require(status == DINEKF_OK, dinekf_status_message(status));
}
