/* The distance from one of our radios to an anchor or a peer. */
#include "filter/models/models.h"

bool dinekf_observe_range(const navigation *nav, const aid *range, observation *out) {
    const vec3 radio = body_point(nav, range->body);
    const vec3 away = vec3_sub(radio, navigation_local(nav, range->target));
    const real distance = vec3_norm(away);
    if (distance < LEAST_DISTANCE)
        return false;
    out->residual = range->value - distance;
    out->h = point_jacobian(radio, vec3_scale(away, 1 / distance));
    out->distance = distance;
    return true;
}

/* An error e across the line of sight lengthens the distance by |e|^2 / (2 distance). */
real dinekf_curvature_variance(const observation *seen, const mat3 *position_covariance) {
    if (seen->distance == 0)
        return 0;
    const vec3 sight = seen->h.position;
    const real across =
        mat3_trace(*position_covariance) -
        mat3_quadratic(*position_covariance, sight) / real_max(vec3_dot(sight, sight), REAL(1e-6));
    return REAL(0.5) * square(across) / (square(seen->distance) + across);
}
