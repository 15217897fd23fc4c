/* A recording in memory. docs/recordings.md describes the files. */
#ifndef DINEKF_TOOLS_RECORDING_H
#define DINEKF_TOOLS_RECORDING_H

#include <stdint.h>

#include "support/table.h"

#define NS_PER_S 1000000000

/* Every timed row starts with this. */
typedef struct {
    int64_t time_ns;
    int64_t delay_ns; /* from the stamp until the row reached the estimator */
} row_stamp;

/* In all rows, a sigma of 0 means that none was given. */
typedef struct {
    row_stamp stamp;
    uint32_t robot;
    double gyro[3], accel[3];
} imu_row;

typedef struct {
    row_stamp stamp;
    uint32_t from, to; /* each an anchor, a tag or a robot */
    double range, sigma;
} range_row;

typedef struct {
    row_stamp stamp;
    uint32_t tag, anchor_a, anchor_b;
    double difference, sigma;
} tdoa_row;

typedef struct {
    row_stamp stamp;
    uint32_t from, to;
    double direction[3], sigma; /* a unit vector in the body frame of `from`; rad */
} bearing_row;

typedef struct {
    row_stamp stamp;
    uint32_t robot;
    double height, sigma;
} height_row;

typedef struct {
    uint32_t anchor;
    double position[3];
    double offset; /* what this radio adds to a range */
} anchor_row;

typedef struct {
    uint32_t tag, robot;
    double lever_arm[3];
    double offset;
} tag_row;

typedef struct {
    uint32_t robot;
    double position[3];
    double quaternion[4]; /* all zero if not given */
    double velocity[3];
    double position_sigma, rotation_sigma;
    double velocity_sigma; /* 0 if the velocity is not given */
} start_row;

/* A zeroed recording is empty. Rows may be in any order. Ground truth is no part of it. */
typedef struct {
    table imu, ranges, tdoa, bearings, heights; /* of imu_row, range_row, ... */
    table anchors, tags, starts;
} recording;

void recording_free(recording *data);

/* Null if there is none with that id. */
const anchor_row *recording_anchor(const recording *data, uint32_t id);
const tag_row *recording_tag(const recording *data, uint32_t id);

/* Fills `ids` with the robots that have IMU samples, as ascending uint32_t. */
bool recording_robots(const recording *data, table *ids, failure *why);

/* The place of `id` in a table of rows that start with an ascending uint32_t, or -1. */
ptrdiff_t find_id(const table *rows, size_t row_size, uint32_t id);

/* Orders rows that start with a uint32_t. */
int compare_ids(const void *a, const void *b);

#endif
