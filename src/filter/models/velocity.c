/* Velocity in the world or the body frame, and the zero angular rate of a robot at rest. */
#include "filter/models/models.h"

bool dinekf_observe_world_velocity(const navigation *nav, const aid *velocity, int axis,
                                   observation *out) {
    const vec3 along = vec3_axis(axis), predicted = nav->pose.velocity;
    *out = (observation){vec3_dot(along, vec3_sub(velocity->target, predicted)),
                         {.rotation = vec3_cross(predicted, along), .velocity = along},
                         0};
    return true;
}

bool dinekf_observe_body_velocity(const navigation *nav, const aid *velocity, int axis,
                                  observation *out) {
    const vec3 along = mat3_apply(nav->pose.rotation, vec3_axis(axis));
    const real measured = vec3_dot(vec3_axis(axis), velocity->target);
    *out = (observation){measured - vec3_dot(along, nav->pose.velocity), {.velocity = along}, 0};
    return true;
}

bool dinekf_observe_zero_rate(const navigation *nav, vec3 gyro, int axis, observation *out) {
    *out = (observation){vec3_dot(vec3_axis(axis), vec3_sub(gyro, nav->gyro_bias)),
                         {.extra = {{STATE_GYRO_BIAS + axis, 1}}},
                         0};
    return true;
}
