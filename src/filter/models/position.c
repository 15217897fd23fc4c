/* One world coordinate of a point on the body. A height is the third. */
#include "filter/models/models.h"

bool dinekf_observe_position(const navigation *nav, const aid *position, int axis,
                             observation *out) {
    const vec3 point = body_point(nav, position->body), along = vec3_axis(axis);
    const vec3 miss = vec3_sub(navigation_local(nav, position->target), point);
    *out = (observation){.residual = vec3_dot(along, miss)};
    set_point_jacobian(&out->h, point, along);
    return true;
}
