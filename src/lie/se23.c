#include "lie/se23.h"

se23_tangent dinekf_pose_log(const se23 *element) {
    const vec3 turn = dinekf_rotation_log(&element->rotation);
    const mat3 inverse = so3_left_jacobian_inverse(turn);
    return (se23_tangent){turn, mat3_apply(inverse, element->velocity),
                          mat3_apply(inverse, element->position)};
}

se23 dinekf_pose_inverse(const se23 *element) {
    const mat3 back = mat3_transpose(element->rotation);
    return (se23){back, vec3_scale(mat3_apply(back, element->velocity), -1),
                  vec3_scale(mat3_apply(back, element->position), -1)};
}

se23_blocks dinekf_pose_adjoint(const se23 *element) {
    return (se23_blocks){element->rotation, mat3_cross(element->velocity, element->rotation),
                         mat3_cross(element->position, element->rotation)};
}

/* The derivative of the rotation's left Jacobian, I + c2 T + c3 T^2, along `shift`. */
static mat3 coupling(vec3 turn, vec3 shift) {
    const angle_series s = angle_series_of(turn);
    const mat3 t = mat3_skew(turn), d = mat3_skew(shift);
    const real along = vec3_dot(turn, shift);
    mat3 sum = mat3_scale(d, s.c2);
    sum = mat3_add_scaled(sum, mat3_add(mat3_mul(t, d), mat3_mul(d, t)), s.c3);
    sum = mat3_add_scaled(sum, t, along * (2 * s.c4 - s.c3));
    return mat3_add_scaled(sum, mat3_mul(t, t), along * (3 * s.c5 - s.c4));
}

se23_blocks dinekf_pose_left_jacobian(const se23_tangent *tangent) {
    return (se23_blocks){so3_left_jacobian(tangent->rotation),
                         coupling(tangent->rotation, tangent->velocity),
                         coupling(tangent->rotation, tangent->position)};
}

se23_blocks dinekf_pose_left_jacobian_inverse(const se23_tangent *tangent) {
    const se23_blocks forward = dinekf_pose_left_jacobian(tangent);
    const mat3 inverse = so3_left_jacobian_inverse(tangent->rotation);
    const mat3 negated = mat3_scale(inverse, -1);
    return (se23_blocks){inverse, mat3_mul(negated, mat3_mul(forward.velocity, inverse)),
                         mat3_mul(negated, mat3_mul(forward.position, inverse))};
}
