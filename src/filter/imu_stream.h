/* Turns instantaneous IMU samples into increments, and measures their noise on the way.
 * It is all inline, so that a sample is one run of code. */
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

static inline bool imu_is_clipped(const imu_stream *stream) {
    return stream->time_ns < stream->clipped_until_ns;
}

/* What a robot may do unseen, during a gap or beyond the accelerometer's range. */
#define UNSEEN_RATE REAL(0.4)
#define UNSEEN_ACCELERATION REAL(3)
#define CLIPPED_NOISE_DENSITY REAL(5)

#define VIBRATION_MEMORY REAL(0.25)

enum { INTERVAL_SAMPLES = 200, CLIPPING_HOLD_NS = 100000000, GAP_REPORT_NS = 1000000000 };

static inline bool imu_is_gap(const imu_stream *stream, real silence) {
    return silence > REAL(0.1) && silence > REAL(2.5) * stream->interval;
}

static inline void imu_begin(imu_stream *stream, int64_t time_ns, const imu_sample *first) {
    *stream = (imu_stream){.time_ns = time_ns,
                           .last = *first,
                           .before_last = *first,
                           .samples = 1,
                           .clipped_until_ns = INT64_MIN,
                           .gap_until_ns = INT64_MIN};
}

static inline void imu_add_noise(const imu_stream *stream, const filter_settings *settings,
                                 imu_increment *out) {
    const real vibration = settings->learn_noise * stream->interval, dt = out->duration;
    const real least = imu_is_clipped(stream) ? square(CLIPPED_NOISE_DENSITY)
                                              : square(settings->accelerometer_noise_density);
    const vec3 accel = vec3_scale(stream->accel_variance, vibration);
    out->turn_variance =
        dt *
        (real_max(square(settings->gyroscope_noise_density), stream->gyro_variance * vibration) +
         square(settings->gyroscope_scale_noise) * vec3_dot(stream->last.gyro, stream->last.gyro));
    out->push_variance = vec3_scale(
        (vec3){real_max(least, accel.x), real_max(least, accel.y), real_max(least, accel.z)}, dt);
}

/* `next` is the sample at `to_ns`, or null for a measurement's stamp between samples.
 * Up to a measurement the last sample is held. The next sample then makes up the difference, so
 * that every interval sums to the trapezoid, however it was cut. That holds even
 * for a sample from before `from_ns`. */
static inline imu_increment imu_increment_between(const imu_stream *stream,
                                                  const filter_settings *settings, int64_t from_ns,
                                                  int64_t to_ns, const imu_sample *next) {
    const real step = seconds_between(from_ns, to_ns), dt = real_max(step, 0);
    const real silence = seconds_between(stream->time_ns, to_ns);
    const imu_sample *last = &stream->last;
    const bool gap = imu_is_gap(stream, silence);
    imu_increment out = {
        .duration = dt, .turn = vec3_scale(last->gyro, dt), .push = vec3_scale(last->accel, dt)};
    if (next) {
        const real weight = (gap ? dt : silence) / 2 + (dt - step);
        out.turn = vec3_add_scaled(out.turn, vec3_sub(next->gyro, last->gyro), weight);
        out.push = vec3_add_scaled(out.push, vec3_sub(next->accel, last->accel), weight);
    }
    imu_add_noise(stream, settings, &out);
    if (gap) {
        const real exposure = square(silence) - square(silence - dt);
        const real push = square(UNSEEN_ACCELERATION) * exposure;
        out.turn_variance +=
            (square(UNSEEN_RATE) + vec3_dot(last->gyro, last->gyro) / 3) * exposure;
        out.push_variance = vec3_add(out.push_variance, (vec3){push, push, push});
    }
    return out;
}

/* With no stated range, a clipped axis shows as a reading near 2 g or more that repeats exactly. */
static inline bool imu_clips(vec3 accel, vec3 previous, const filter_settings *settings) {
    const real limit = REAL(0.98) * settings->accelerometer_range, least = real_min(limit, 19);
    bool clips = false;
    for (int i = 0; i < 3 && vec3_dot(accel, accel) > square(least); i++) {
        const real value = vec3_dot(accel, vec3_axis(i)), size = real_abs(value);
        clips |= size > limit || (size > least && value == vec3_dot(previous, vec3_axis(i)));
    }
    return clips;
}

/* Smooth motion cancels in a second difference; white noise comes out six times as strong. */
static inline vec3 imu_roughness(vec3 first, vec3 middle, vec3 last) {
    const vec3 bend = vec3_add_scaled(vec3_add(first, last), middle, -2);
    return vec3_scale((vec3){square(bend.x), square(bend.y), square(bend.z)}, REAL(1.0 / 6));
}

static inline void imu_take(imu_stream *stream, const filter_settings *settings, int64_t time_ns,
                            const imu_sample *sample) {
    const real silence = seconds_between(stream->time_ns, time_ns);
    const imu_sample *last = &stream->last;
    if (imu_is_gap(stream, silence) && stream->samples > 1) {
        stream->gaps++;
        stream->gap_until_ns = time_ns + GAP_REPORT_NS;
        stream->interval *= REAL(1.1);
        stream->last = *sample;
    } else {
        const real newness = stream->samples < INTERVAL_SAMPLES ? 1 / (real)stream->samples
                                                                : REAL(1.0 / INTERVAL_SAMPLES);
        const real share = real_min(stream->interval * (1 / VIBRATION_MEMORY), REAL(0.25));
        const vec3 gyro = imu_roughness(stream->before_last.gyro, last->gyro, sample->gyro);
        const vec3 accel = imu_roughness(stream->before_last.accel, last->accel, sample->accel);
        stream->interval += (real_min(silence, REAL(0.2)) - stream->interval) * newness;
        stream->gyro_variance +=
            ((gyro.x + gyro.y + gyro.z) * REAL(1.0 / 3) - stream->gyro_variance) * share;
        stream->accel_variance = vec3_lerp(stream->accel_variance, accel, share);
        if (imu_clips(sample->accel, last->accel, settings))
            stream->clipped_until_ns = time_ns + CLIPPING_HOLD_NS;
    }
    stream->samples += stream->samples < INTERVAL_SAMPLES;
    stream->before_last = stream->last;
    stream->last = *sample;
    stream->time_ns = time_ns;
}

#endif
