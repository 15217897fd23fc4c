#include "filter/imu_watch.h"

#include "dinekf/dinekf.h"

#define LEVEL_MEMORY REAL(1.5) /* s */
#define REST_RATE REAL(0.01)   /* how far means over a look may wander at rest */
#define REST_FORCE REAL(0.12)
#define GREATEST_BIAS REAL(0.2)

static void level(leveller *state, vec3 turn, vec3 force, real share) {
    const mat3 half_back = so3_exp(vec3_scale(turn, REAL(-0.5)));
    const vec3 up = mat3_apply(half_back, state->up), miss = vec3_sub(force, up);
    state->scatter += ((share < 1 ? vec3_dot(miss, miss) : 0) - state->scatter) * share;
    state->up = mat3_apply(half_back, vec3_add_scaled(up, miss, share));
}

static bool is_near(vec3 a, vec3 b, real tolerance, real noise_variance) {
    const vec3 apart = vec3_sub(a, b);
    return vec3_dot(apart, apart) <
           square(tolerance) + 12 * real_min(noise_variance, square(tolerance));
}

/* A look joins the mean only once the next is quiet too, so the onset of motion stays out. */
static void watch_rest(imu_watch *watch, const imu_stream *stream, imu_sample mean) {
    const real share = watch->duration / (watch->rest_duration + watch->duration);
    const imu_sample rest = {vec3_lerp(watch->rest_mean.gyro, watch->mean.gyro, share),
                             vec3_lerp(watch->rest_mean.accel, watch->mean.accel, share)};
    const real per_look = stream->interval / watch->duration;
    const vec3 accel = stream->accel_variance;
    const bool quiet =
        vec3_dot(mean.gyro, mean.gyro) < square(GREATEST_BIAS) &&
        is_near(mean.gyro, rest.gyro, REST_RATE, stream->gyro_variance * per_look) &&
        is_near(mean.accel, rest.accel, REST_FORCE, (accel.x + accel.y + accel.z) / 3 * per_look);
    watch->rest_mean = rest;
    watch->rest_duration = quiet ? real_min(watch->rest_duration + watch->duration, 30) : 0;
    watch->mean = mean;
}

/* Degrees show as a rate that no robot sustains, or as gravity turning 57 times too slowly. */
static bool looks_like_degrees(const imu_watch *watch, const filter_settings *settings) {
    return watch->rate > REAL(0.35) * settings->gyroscope_range ||
           (watch->rate > REAL(0.1) * settings->gyroscope_range &&
            watch->force < REAL(1.2) * settings->gravity &&
            watch->level.scatter > 16 + 5 * watch->level_if_degrees.scatter);
}

void dinekf_imu_watch_look(imu_watch *watch, const imu_stream *stream,
                           const filter_settings *settings) {
    const imu_sample mean = {vec3_scale(watch->sum.gyro, 1 / watch->duration),
                             vec3_scale(watch->sum.accel, 1 / watch->duration)};
    const real share = watch->duration / (watch->watched + watch->duration);
    level(&watch->level, watch->sum.gyro, mean.accel, share);
    /* The second opinion is needed only at rates that could be degrees. */
    if (watch->rate < 1)
        watch->level_if_degrees = watch->level;
    else
        level(&watch->level_if_degrees, vec3_scale(watch->sum.gyro, REAL_PI / 180), mean.accel,
              share);
    watch->force += (vec3_norm(mean.accel) - watch->force) * share;
    watch->rate += (vec3_norm(mean.gyro) - watch->rate) * share;
    watch->degrees_evidence = real_clamp(
        watch->degrees_evidence +
            (looks_like_degrees(watch, settings) ? watch->duration : -watch->duration / 4),
        0, 2);
    watch_rest(watch, stream, mean);
    watch->watched = real_min(watch->watched + watch->duration, LEVEL_MEMORY);
    watch->sum = (imu_sample){0};
    watch->duration = 0;
}

uint32_t dinekf_imu_watch_faults(const imu_watch *watch, const filter_settings *settings) {
    if (watch->watched == 0)
        return 0;
    const real force = watch->force / settings->gravity;
    uint32_t faults = watch->degrees_evidence > REAL(0.25) ? DINEKF_FAULT_GYRO_IN_DEGREES : 0;
    if (force < REAL(0.01))
        faults |= DINEKF_FAULT_ACCEL_ZERO;
    else if (force > REAL(0.07) && force < REAL(0.2))
        faults |= DINEKF_FAULT_ACCEL_IN_G;
    else if (force < REAL(0.2) || force > 9)
        faults |= DINEKF_FAULT_ACCEL_SCALE;
    return faults;
}

/* A steady turn about the vertical looks just like a bias, so it may all be either. A steady turn
 * about a level axis would have moved gravity by now. */
real dinekf_rest_rate_variance(const imu_watch *watch, const filter_settings *settings, int axis) {
    const vec3 up = vec3_scale(watch->rest_mean.accel, 1 / settings->gravity);
    const real turning = vec3_dot(watch->rest_mean.gyro, up) * vec3_dot(up, vec3_axis(axis));
    const real tipping = REST_FORCE / settings->gravity / watch->rest_duration;
    return square(turning) + square(REAL(0.5) * tipping) + square(REAL(5e-4)) +
           square(settings->gyroscope_noise_density) / watch->rest_duration;
}
