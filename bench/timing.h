/* Timing and reporting for the benchmarks. */
#ifndef DINEKF_BENCH_TIMING_H
#define DINEKF_BENCH_TIMING_H

#include <stdbool.h>
#include <stddef.h>

#include "dinekf/dinekf.h"

double now_ns(void);

/* Sorts the values. `share` 0.5 gives the median. */
double quantile(double *values, size_t count, double share);

/* Does one round of work, and returns the nanoseconds that one unit of it took. */
typedef double timed_round(void *context);

/* Runs the two in turn, so that both meet the same machine, and prints their medians.
 * `goal` is the least ratio of the peer's time to ours; 0 sets none. False if it is missed. */
bool compare(const char *name, timed_round *ours, timed_round *peer, void *context, double goal);

void print_heading(const char *title, const char *peer);

/* `peer_ns` is 0 where there is no peer. */
bool print_row(const char *name, double our_ns, double peer_ns, double goal);

/* A benchmark of failing calls would time nothing, so these end the program. */
void require(bool condition, const char *what);
void require_ok(dinekf_status status);

#endif
