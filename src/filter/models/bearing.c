/* The direction to a peer, in our body frame. Its rows are two angles across that direction. */
#include "filter/models/models.h"

bool dinekf_observe_bearing(const navigation *nav, const aid *bearing, int row, observation *out) {
    const vec3 peer = navigation_local(nav, bearing->target);
    const vec3 towards = vec3_sub(peer, nav->pose.position);
    const real distance = vec3_norm(towards);
    if (distance < LEAST_DISTANCE)
        return false;
    const vec3 predicted =
        mat3_apply_transposed(nav->pose.rotation, vec3_scale(towards, 1 / distance));
    const vec3 first = dinekf_perpendicular(predicted), second = vec3_cross(predicted, first);
    const vec3 across = row == 0 ? first : second;
    /* The whole angle, so that a bearing that points backwards is far off and not near. */
    const real sine = vec3_norm(vec3_cross(predicted, bearing->body));
    const real angle = real_atan2(sine, vec3_dot(predicted, bearing->body));
    out->residual = sine > REAL_EPSILON ? vec3_dot(across, bearing->body) * angle / sine : angle;
    set_point_jacobian(&out->h, peer,
                       vec3_scale(mat3_apply(nav->pose.rotation, across), -1 / distance));
    out->distance = 0;
    return true;
}
