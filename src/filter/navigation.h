/* Step 1 of the paper: propagation.
 *
 * The mean moves with every IMU sample. The covariance waits until something needs it, and then
 * crosses the whole span in one transition, built from a few sums. */
#ifndef DINEKF_FILTER_NAVIGATION_H
#define DINEKF_FILTER_NAVIGATION_H

#include "lie/se23.h"
#include "linalg/covariance.h"

/* What the IMU measured over a short time, and the variance that its noise adds to that. */
typedef struct {
    real duration;
    vec3 turn, push; /* integrals of angular rate and specific force, in the body frame */
    real turn_variance;
    vec3 push_variance;
} imu_increment;

/* What has happened since the covariance was last brought up to the mean. */
typedef struct {
    real duration;
    se23 start;
    mat3 rotation; /* its integral over time */
    real turn_variance;
    vec3 push_variance;
} span_sums;

typedef struct {
    se23 pose;        /* its position is measured from `origin` */
    double origin[3]; /* follows the robot: an invariant covariance grows with distance from it */
    vec3 gyro_bias, accel_bias;
    span_sums span;
} navigation;

typedef struct {
    real gravity;
    real gyro_walk, accel_walk; /* variance per second */
} process_model;

/* The linear map of the error over a span, followed by the move of the origin. The four matrices
 * are integrals over the time s into the span, with w = v - g s and y = p - v s + g s^2 / 2. */
typedef struct {
    real duration, fall; /* fall = gravity * duration */
    mat3 r, s_r, w_cross_r, y_cross_r;
    vec3 position_lever;
    real noise[POSE_STATES][POSE_STATES]; /* the lower triangle */
    real gyro_walk, accel_walk;           /* variances */
} transition;

/* Second order: the specific force acts along the mean of the attitudes at both ends. */
static inline void navigation_step(navigation *nav, const imu_increment *in, real gravity) {
    const real dt = in->duration;
    se23 *pose = &nav->pose;
    span_sums *span = &nav->span;
    if (span->duration == 0)
        span->start = *pose;
    const mat3 turned =
        mat3_mul(pose->rotation, so3_exp(vec3_add_scaled(in->turn, nav->gyro_bias, -dt)));
    const mat3 both = mat3_add(pose->rotation, turned);
    vec3 gained =
        vec3_scale(mat3_apply(both, vec3_add_scaled(in->push, nav->accel_bias, -dt)), REAL(0.5));
    gained.z -= gravity * dt;
    pose->rotation = turned;
    pose->position =
        vec3_add_scaled(pose->position, vec3_add_scaled(pose->velocity, gained, REAL(0.5)), dt);
    pose->velocity = vec3_add(pose->velocity, gained);

    span->rotation = mat3_add_scaled(span->rotation, both, dt / 2);
    span->turn_variance += in->turn_variance;
    span->push_variance = vec3_add(span->push_variance, in->push_variance);
    span->duration += dt;
}

/* Closes the span, moves the origin to the robot, and carries the covariance along.
 * `others` is null, or 15 more rows to multiply by the transition. */
void dinekf_navigation_propagate(navigation *nav, covariance *p, state_vector *others,
                                 const process_model *model);

/* X <- Exp(e) X, and the biases gain their parts. `error` has 15 entries. */
static inline void navigation_correct(navigation *nav, const real *error) {
    const se23_tangent tangent = {vec3_at(error + STATE_ROTATION), vec3_at(error + STATE_VELOCITY),
                                  vec3_at(error + STATE_POSITION)};
    const se23 change = se23_exp(&tangent);
    nav->pose = se23_compose(&change, &nav->pose);
    nav->gyro_bias = vec3_add(nav->gyro_bias, vec3_at(error + STATE_GYRO_BIAS));
    nav->accel_bias = vec3_add(nav->accel_bias, vec3_at(error + STATE_ACCEL_BIAS));
}

/* The rotation vector in the world frame, and plain differences of velocity and position. */
se23_tangent dinekf_navigation_difference(const navigation *from, const navigation *to);

/* A place measured from the datum, as measured from the origin. */
INLINE_UNLESS_COMPACT vec3 navigation_local(const navigation *nav, vec3 place) {
    return (vec3){(real)((double)place.x - nav->origin[0]),
                  (real)((double)place.y - nav->origin[1]),
                  (real)((double)place.z - nav->origin[2])};
}

/* The robot's position, measured from the datum. */
INLINE_UNLESS_COMPACT vec3 navigation_place(const navigation *nav) {
    return vec3_add(vec3_load(nav->origin), nav->pose.position);
}

#endif
