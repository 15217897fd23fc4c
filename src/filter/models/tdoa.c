/* Time difference of arrival: the distance to one anchor minus the distance to another. */
#include "filter/models/models.h"

bool dinekf_observe_tdoa(const navigation *nav, const aid *tdoa, observation *out) {
    const aid to_other = {.body = tdoa->body, .target = tdoa->other_target};
    observation other;
    if (!dinekf_observe_range(nav, tdoa, out) || !dinekf_observe_range(nav, &to_other, &other))
        return false;
    out->residual -= other.residual;
    out->h.rotation = vec3_sub(out->h.rotation, other.h.rotation);
    out->h.position = vec3_sub(out->h.position, other.h.position);
    out->distance = real_min(out->distance, other.distance);
    return true;
}
