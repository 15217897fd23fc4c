/* What the IMU alone shows, ten times a second: which way is up, whether the robot is at rest,
 * and whether the readings are in the right units. */
#ifndef DINEKF_FILTER_IMU_WATCH_H
#define DINEKF_FILTER_IMU_WATCH_H

#include "filter/imu_stream.h"

/* Specific force, averaged in a frame that the gyro holds still. */
typedef struct {
    vec3 up;
    real scatter; /* mean square of the readings about it */
} leveller;

typedef struct {
    imu_sample sum; /* integrals since the last look */
    real duration;
    real watched; /* seconds, up to the averages' memory */
    leveller level, level_if_degrees;
    real force, rate; /* mean magnitudes */
    real degrees_evidence;
    imu_sample mean, rest_mean; /* over the last look, and over the rest before it */
    real rest_duration;
} imu_watch;

static inline void imu_watch_add(imu_watch *watch, const imu_increment *increment) {
    watch->sum.gyro = vec3_add(watch->sum.gyro, increment->turn);
    watch->sum.accel = vec3_add(watch->sum.accel, increment->push);
    watch->duration += increment->duration;
}

void dinekf_imu_watch_look(imu_watch *watch, const imu_stream *stream,
                           const filter_settings *settings);

/* The DINEKF_FAULT_ flags for units. */
uint32_t dinekf_imu_watch_faults(const imu_watch *watch, const filter_settings *settings);

static inline bool imu_is_at_rest(const imu_watch *watch) {
    return watch->rest_duration > REAL(0.45);
}

/* How far the mean rate at rest may be from the gyro's bias along a body axis. */
real dinekf_rest_rate_variance(const imu_watch *watch, const filter_settings *settings, int axis);

#endif
