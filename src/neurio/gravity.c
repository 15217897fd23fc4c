#include "neurio/gravity.h"

#include "lie/so3.h"

#define AVERAGING_TIME REAL(1.99) /* s; clear of any whole number of frames */
#define BANDWIDTH REAL(0.6)       /* rad/s */
#define SAG_MEMORY REAL(1)        /* s */
#define TOPPLED_DRIFT REAL(4)     /* m/s */
#define DAMPING REAL(1.4)
#define BIAS_GAIN REAL(0.15)        /* 1/s */
#define LARGEST_BIAS REAL(0.2)      /* rad/s */
#define LARGEST_REVISION REAL(0.45) /* rad; three sigmas of a fresh pose's tilt */
#define FAINTEST_FORCE REAL(0.1)    /* m/s^2 */

void dinekf_gravity_start(gravity_filter *filter, const imu_window *window) {
    const vec3 force = vec3_scale(window->velocity_step, 1 / window->duration);
    const vec3 up = vec3_norm(force) > FAINTEST_FORCE ? vec3_unit(force) : vec3_axis(2);
    const mat3 canonical = dinekf_rotation_between(up, vec3_axis(2));
    *filter = (gravity_filter){.canonical = canonical, .smoothed = canonical};
}

/* A bias shows in the correction only through the low-pass. Matching that lag keeps the estimate
 * stable on a robot that spins. */
static void learn_bias(gravity_filter *filter, vec3 correction, real interval) {
    const mat3 lag = mat3_add_scaled(filter->canonical, filter->smoothed, -1);
    filter->smoothed_rate =
        mat3_add_scaled(mat3_scale(filter->smoothed_rate, 1 - DAMPING * BANDWIDTH * interval), lag,
                        square(BANDWIDTH) * interval);
    filter->smoothed = mat3_add_scaled(filter->smoothed, filter->smoothed_rate, interval);
    const vec3 bias = vec3_add_scaled(
        filter->gyro_bias, mat3_apply_transposed(filter->smoothed, correction), -BIAS_GAIN);
    filter->gyro_bias = vec3_scale(bias, LARGEST_BIAS / real_max(vec3_norm(bias), LARGEST_BIAS));
}

/* With no history to lean on, the mean of all specific force so far is the best guess at up. */
static vec3 average(gravity_filter *filter) {
    if (vec3_norm(filter->drift) < FAINTEST_FORCE * filter->age)
        return (vec3){0};
    const mat3 turn = dinekf_rotation_between(vec3_unit(filter->drift), vec3_axis(2));
    const vec3 correction = dinekf_rotation_log(&turn);
    filter->drift = mat3_apply(turn, filter->drift);
    filter->revision = vec3_add(filter->revision, correction);
    filter->smoothed = filter->canonical;
    return correction;
}

/* Second order, so that the tilt follows changes of velocity and not every acceleration. */
static vec3 follow(gravity_filter *filter, real interval) {
    filter->drift.z = 0;
    const vec3 correction = vec3_scale(vec3_cross(filter->drift, vec3_axis(2)),
                                       square(BANDWIDTH) * interval / NEURIO_GRAVITY);
    filter->drift = vec3_scale(filter->drift, 1 - DAMPING * BANDWIDTH * interval);
    learn_bias(filter, correction, interval);
    return correction;
}

/* No robot keeps falling, least of all while it speeds up sideways. So the frame has tipped over,
 * as it does after a gyro saturates. */
static bool has_toppled(const gravity_filter *filter) {
    return filter->age > AVERAGING_TIME + SAG_MEMORY / 2 &&
           (filter->sag > REAL(0.7) ||
            (filter->sag > REAL(0.25) && vec3_norm(filter->drift) > TOPPLED_DRIFT));
}

bool dinekf_gravity_update(gravity_filter *filter, const imu_window *window) {
    const bool toppled = has_toppled(filter);
    if (toppled)
        dinekf_gravity_start(filter, window);
    const mat3 before = filter->canonical;
    filter->age = real_min(filter->age + window->duration, 60);
    const vec3 step = mat3_apply(before, window->velocity_step);
    filter->drift = vec3_add(filter->drift, step);
    filter->sag += (window->duration * (1 - filter->sag) - step.z / NEURIO_GRAVITY) / SAG_MEMORY;
    const vec3 correction =
        filter->age < AVERAGING_TIME ? average(filter) : follow(filter, window->duration);
    const vec3 bias_turn = mat3_apply(before, mat3_apply(window->turn_integral, filter->gyro_bias));
    const mat3 after =
        mat3_mul(so3_exp(vec3_sub(correction, bias_turn)), mat3_mul(before, window->turn));
    filter->canonical = dinekf_rotation_tidied(&after);
    const bool stands = vec3_norm(filter->revision) <= LARGEST_REVISION;
    if (!stands)
        filter->revision = (vec3){0};
    return stands && !toppled;
}
