/* For filters that never go back in time: a measurement is moved to the present instead. */
#ifndef DINEKF_FILTER_LATENESS_H
#define DINEKF_FILTER_LATENESS_H

#include "filter/estimator.h"

/* How a robot has moved since some moment. */
typedef struct {
    mat3 turn;  /* takes that moment's body frame to the present one */
    vec3 moved; /* in the world */
} movement;

static inline movement movement_between(const se23 *then, const se23 *now) {
    return (movement){mat3_mul(mat3_transpose(now->rotation), then->rotation),
                      vec3_sub(now->position, then->position)};
}

/* Under a steady reading, with the leader's biases. A negative duration undoes a step forward. */
static inline se23 pose_after(const estimator *e, const se23 *from, imu_sample reading,
                              real duration) {
    navigation nav = {*from, .gyro_bias = e->beliefs->nav.gyro_bias,
                      .accel_bias = e->beliefs->nav.accel_bias};
    const imu_increment increment = {duration,
                                     vec3_scale(reading.gyro, duration),
                                     vec3_scale(reading.accel, duration),
                                     0,
                                     {0, 0, 0}};
    navigation_step(&nav, &increment, e->settings->gravity);
    return nav.pose;
}

INLINE_UNLESS_COMPACT imu_sample reading_between(imu_sample a, imu_sample b, real share) {
    return (imu_sample){vec3_lerp(a.gyro, b.gyro, share), vec3_lerp(a.accel, b.accel, share)};
}

/* The same measurement of a place, as if the robot had made it from where it is now. */
static inline void bring_to_present(event *measured, const movement *since) {
    measured->aid.body = mat3_apply(since->turn, measured->aid.body);
    measured->aid.target = vec3_add(measured->aid.target, since->moved);
    if (measured->kind == EVENT_TDOA)
        measured->aid.other_target = vec3_add(measured->aid.other_target, since->moved);
}

#endif
