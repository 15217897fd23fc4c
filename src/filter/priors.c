#include "filter/priors.h"

#define SPEED_LASTING_TIME REAL(2) /* s */

static void update_plainly(const estimator *e, belief *b, const observation *seen, real variance) {
    innovation result;
    dinekf_belief_update(b, seen, &(error_model){.white = variance, .repeats = 1},
                         imu_is_clipped(&e->imu), &result);
}

/* Each look sees the same rest again, so it is used only when it at least halves the variance. */
static void learn_gyro_bias_at_rest(estimator *e, belief *b) {
    for (int axis = 0; axis < 3; axis++) {
        const real variance = dinekf_rest_rate_variance(&e->watch, e->settings, axis);
        observation seen;
        if (b->p.row[STATE_GYRO_BIAS + axis].at[STATE_GYRO_BIAS + axis] < 2 * variance)
            continue;
        dinekf_estimator_propagate(e);
        dinekf_observe_zero_rate(&b->nav, e->watch.rest_mean.gyro, axis, &seen);
        update_plainly(e, b, &seen, variance);
    }
}

/* In the body frame, where a zero velocity says nothing about heading. */
static void bound_speed(estimator *e, belief *b) {
    const real usual = unknown_velocity_variance(e),
               speed_squared = vec3_dot(b->nav.pose.velocity, b->nav.pose.velocity);
    const real doubt = mat3_trace(covariance_block(&b->p, STATE_VELOCITY, STATE_VELOCITY));
    if (doubt < REAL(0.25) * usual) {
        e->speed_squared = real_max(e->speed_squared * REAL(0.999), speed_squared - 9 * doubt);
        return;
    }
    if (seconds_between(e->aided_ns, e->time_ns) > REAL(10))
        return;
    dinekf_estimator_propagate(e);
    for (int axis = 0; axis < 3; axis++) {
        observation seen;
        dinekf_observe_body_velocity(&b->nav, &(aid){0}, axis, &seen);
        update_plainly(e, b, &seen, usual * (2 * SPEED_LASTING_TIME / LOOK_PERIOD) / 3);
    }
}

void dinekf_apply_priors(estimator *e) {
    for (belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++) {
        if (imu_is_at_rest(&e->watch))
            learn_gyro_bias_at_rest(e, b);
        if (!e->is_floating)
            bound_speed(e, b);
    }
}

void dinekf_apply_zero_rate(estimator *e) {
    const real density = square(e->settings->gyroscope_noise_density);
    const real variance =
        real_max(e->imu.gyro_variance, density / real_max(e->imu.interval, REAL(1e-3)));
    for (belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++)
        for (int axis = 0; axis < 3; axis++) {
            observation seen;
            dinekf_observe_zero_rate(&b->nav, e->imu.last.gyro, axis, &seen);
            const error_model noise = {.white = variance + REAL(1e-8),
                                       .repeats = 1,
                                       .gross_share = REAL(0.01),
                                       .gross_span = 2};
            innovation result;
            dinekf_belief_update(b, &seen, &noise, false, &result);
        }
}
