/* A member's recent IMU samples: those that wait for a frame, and those already used, along which
 * the pose is traced back to a measurement's stamp. */
#ifndef DINEKF_FILTER_JOINT_TRAIL_H
#define DINEKF_FILTER_JOINT_TRAIL_H

#include "filter/lateness.h"

enum { TRAIL_SAMPLES = 512 };

typedef struct {
    int64_t time_ns;
    imu_sample reading;
} trail_sample;

typedef struct {
    trail_sample samples[TRAIL_SAMPLES]; /* a ring */
    uint64_t added, used;
    se23 poses[TRAIL_SAMPLES]; /* at the newest used sample, the one before, and so on */
    se23 present;              /* the pose that they were traced from */
    uint64_t traced;           /* how many of them this frame has needed */
} imu_trail;

static inline const trail_sample *trail_newest(const imu_trail *trail) {
    return trail->added ? &trail->samples[(trail->added - 1) % TRAIL_SAMPLES] : NULL;
}

/* False if the ring is full of waiting samples. */
bool dinekf_trail_add(imu_trail *trail, int64_t time_ns, imu_sample reading);

/* Gives the estimator the samples stamped up to `time_ns`. */
void dinekf_trail_play(imu_trail *trail, estimator *e, int64_t time_ns);

/* By the leading belief. False if the samples do not reach back that far. */
bool dinekf_movement_since(imu_trail *trail, const estimator *e, int64_t time_ns, movement *out);

#endif
