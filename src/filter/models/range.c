/* The distance from one of our radios to an anchor or a peer. */
#include "filter/models/models.h"

bool dinekf_observe_range(const navigation *nav, const aid *range, observation *out) {
    const vec3 radio = body_point(nav, range->body);
    const vec3 away = vec3_sub(radio, navigation_local(nav, range->target));
    const real distance = vec3_norm(away);
    if (distance < LEAST_DISTANCE)
        return false;
    out->residual = range->value - distance;
    set_point_jacobian(&out->h, radio, vec3_scale(away, 1 / distance));
    out->distance = distance;
    return true;
}
