/* Measurement models. Each is linearised at the estimate, one scalar row at a time. */
#ifndef DINEKF_FILTER_MODELS_H
#define DINEKF_FILTER_MODELS_H

#include "filter/event.h"
#include "filter/navigation.h"

typedef struct {
    real residual; /* measured minus predicted */
    jacobian h;    /* of the prediction */
    real distance; /* to the target if the model curves with it, else 0 */
} observation;

/* Nearer than this to its target, a direction means nothing. */
#define LEAST_DISTANCE REAL(1e-3)

/* Each returns false where the geometry is degenerate. */
bool dinekf_observe_range(const navigation *nav, const aid *range, observation *out);
bool dinekf_observe_tdoa(const navigation *nav, const aid *tdoa, observation *out);
bool dinekf_observe_bearing(const navigation *nav, const aid *bearing, int row, observation *out);
bool dinekf_observe_position(const navigation *nav, const aid *position, int axis,
                             observation *out);
bool dinekf_observe_world_velocity(const navigation *nav, const aid *velocity, int axis,
                                   observation *out);
bool dinekf_observe_body_velocity(const navigation *nav, const aid *velocity, int axis,
                                  observation *out);
bool dinekf_observe_zero_rate(const navigation *nav, vec3 gyro, int axis, observation *out);
bool dinekf_observe_heading(const navigation *nav, const aid *heading, observation *out);

int dinekf_observation_rows(unsigned kind);
bool dinekf_observe(const navigation *nav, unsigned kind, const aid *measured, int row,
                    observation *out);

/* A point on the body, measured from the origin. */
static inline vec3 body_point(const navigation *nav, vec3 lever_arm) {
    return vec3_add(nav->pose.position, mat3_apply(nav->pose.rotation, lever_arm));
}

/* The Jacobian of a body point's coordinate along `direction`. */
static inline jacobian point_jacobian(vec3 point, vec3 direction) {
    return (jacobian){.rotation = vec3_cross(point, direction), .position = direction};
}

/* The mean square of what linearising a distance leaves out, for a point this uncertain. */
real dinekf_curvature_variance(const observation *seen, const mat3 *position_covariance);

#endif
