/* Turns instantaneous IMU samples into increments, and measures their noise on the way. */
#ifndef DINEKF_FILTER_IMU_STREAM_H
#define DINEKF_FILTER_IMU_STREAM_H

#include "filter/event.h"
#include "filter/navigation.h"
#include "filter/settings.h"

typedef struct {
    int64_t time_ns; /* of the last sample */
    imu_sample last, before_last;
    uint32_t samples; /* stops counting at a few hundred */
    real interval;    /* the usual time between samples */
    /* Vibration, as the variance of one sample. */
    real gyro_variance;
    vec3 accel_variance;
    int64_t clipped_until_ns, gap_until_ns;
    uint32_t gaps;
} imu_stream;

void dinekf_imu_begin(imu_stream *stream, int64_t time_ns, const imu_sample *first);

/* The increment from `from_ns` to `to_ns`, both at or after the last sample. `next` is the sample
 * at `to_ns`, or null for a measurement's stamp between samples. */
imu_increment dinekf_imu_increment(const imu_stream *stream, const filter_settings *settings,
                                   int64_t from_ns, int64_t to_ns, const imu_sample *next);

void dinekf_imu_take(imu_stream *stream, const filter_settings *settings, int64_t time_ns,
                     const imu_sample *sample);

static inline bool imu_is_clipped(const imu_stream *stream) {
    return stream->time_ns < stream->clipped_until_ns;
}

#endif
