/* The angle from the world's x axis to the body's, seen from above, anticlockwise. */
#include "filter/models/models.h"

bool dinekf_observe_heading(const navigation *nav, const aid *heading, observation *out) {
    const vec3 nose = mat3_apply(nav->pose.rotation, vec3_axis(0));
    const real level = square(nose.x) + square(nose.y);
    if (level < REAL(0.01))
        return false;
    const vec3 measured = so3_exp((vec3){0, 0, -heading->value}).row[0];
    const real c = measured.x, s = measured.y;
    const real lean = nose.z / level;
    *out = (observation){real_atan2(s * nose.x - c * nose.y, c * nose.x + s * nose.y),
                         {.rotation = {-lean * nose.x, -lean * nose.y, 1}},
                         0};
    return true;
}
