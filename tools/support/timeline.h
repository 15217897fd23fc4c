/* A recording's timed rows, in the order in which they reach an estimator. */
#ifndef DINEKF_TOOLS_TIMELINE_H
#define DINEKF_TOOLS_TIMELINE_H

#include "support/recording.h"

/* Rows that arrive together are delivered in this order. */
typedef enum { ROW_IMU, ROW_HEIGHT, ROW_RANGE, ROW_TDOA, ROW_BEARING, ROW_KINDS } row_kind;

typedef struct {
    int64_t arrival_ns;
    row_kind kind;
    const void *row; /* an imu_row, height_row, ... inside the recording */
} timeline_entry;

bool timeline_build(const recording *data, table *entries, failure *why);

/* The first time, at or after the timeline's start, that lies whole periods before its first
 * bearing. A camera's stamps tend to recur, so frames at such times use bearings fresh. */
int64_t timeline_first_frame(const table *entries, int64_t period_ns);

static inline int64_t entry_time(const timeline_entry *entry) {
    return ((const row_stamp *)entry->row)->time_ns;
}

/* The same id twice for a row that concerns one robot. */
typedef struct {
    uint32_t from, to;
} entry_ends;

static inline entry_ends ends_of(const timeline_entry *entry) {
    /* Every timed row has its first id right after the stamp, and a link its second after that. */
    const uint32_t *ids = (const uint32_t *)((const row_stamp *)entry->row + 1);
    return (entry_ends){ids[0], ids[entry->kind == ROW_RANGE || entry->kind == ROW_BEARING]};
}

#endif
