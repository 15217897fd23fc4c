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

typedef struct {
    const table *rows;
    size_t row_size, taken;
    const row_stamp **order; /* null if the rows are in order of arrival already */
    int64_t next_ns;
} timeline_source;

#define TIMELINE_END INT64_MAX

/* It merges the tables as it goes, since a list of all rows would add half to a run's memory. */
typedef struct {
    timeline_source sources[ROW_KINDS];
    size_t taken, total;
    int64_t next_ns; /* when the next rows arrive, or TIMELINE_END */
    table moment;    /* of timeline_entry: the rows taken last */
} timeline;

/* The caller closes the timeline even on failure. */
bool timeline_open(const recording *data, timeline *line, failure *why);
void timeline_close(timeline *line);

/* Fills `moment` with the rows that arrive at `next_ns`, and moves on. */
bool timeline_take(timeline *line, failure *why);

/* The first time, at or after `next_ns`, that lies whole periods before the next bearing. A
 * camera's stamps tend to recur, so frames at such times use bearings fresh. */
int64_t timeline_first_frame(const timeline *line, int64_t period_ns);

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
