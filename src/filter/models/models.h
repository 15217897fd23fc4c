/* Measurement models. Each is linearised at the estimate, one scalar row at a time. */
#ifndef DINEKF_FILTER_MODELS_H
#define DINEKF_FILTER_MODELS_H

#include <string.h>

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

static inline int observation_rows(unsigned kind) {
    switch (kind) {
    case EVENT_POSITION:
    case EVENT_WORLD_VELOCITY:
    case EVENT_BODY_VELOCITY:
    case EVENT_STANDSTILL:
        return 3;
    case EVENT_PEER_BEARING:
        return 2;
    default:
        return 1;
    }
}

bool dinekf_observe(const navigation *nav, unsigned kind, const aid *measured, int row,
                    observation *out);

/* A point on the body, measured from the origin. */
static inline vec3 body_point(const navigation *nav, vec3 lever_arm) {
    return vec3_add(nav->pose.position, mat3_apply(nav->pose.rotation, lever_arm));
}

/* The Jacobian of a body point's coordinate along `direction`. */
static inline void set_point_jacobian(jacobian *h, vec3 point, vec3 direction) {
    memset(h, 0, sizeof *h);
    h->rotation = vec3_cross(point, direction);
    h->position = direction;
}

/* The mean square of what linearising a distance leaves out, for a point this uncertain. An error
 * e across the line of sight lengthens the distance by |e|^2 / (2 distance). */
static inline real curvature_variance(const observation *seen, mat3 position_covariance) {
    const real all = mat3_trace(position_covariance);
    if (seen->distance == 0 || all < REAL(2e-3) * seen->distance)
        return 0; /* at most a millimetre */
    const vec3 sight = seen->h.position;
    const real across = all - mat3_quadratic(position_covariance, sight) /
                                  real_max(vec3_dot(sight, sight), REAL(1e-6));
    return square(across) / (2 * (square(seen->distance) + across));
}

#endif
