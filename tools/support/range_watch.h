/* Follows a replay, to say of each range how far off it was and what the estimator made of it. */
#ifndef DINEKF_TOOLS_RANGE_WATCH_H
#define DINEKF_TOOLS_RANGE_WATCH_H

#include "support/team.h"

/* Set the first two fields, and zero the rest. */
typedef struct {
    const team *robots;
    table *fits;   /* of range_fit, one for each range of the recording */
    table waiting; /* ranges that have arrived, until the rows after their stamps */
    table tallies; /* each link's counters at the last rows */
} range_watch;

bool range_watch_begin(range_watch *watch, failure *why);
bool range_watch_note(range_watch *watch, const range_row *row, failure *why);

/* Judges the waiting ranges stamped up to `time_ns`, once the robots' rows for it are made. */
bool range_watch_judge(range_watch *watch, int64_t time_ns, failure *why);

void range_watch_free(range_watch *watch);

#endif
