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

#endif
