/* SE2(3): attitude, velocity and position as one group element. */
#ifndef DINEKF_LIE_SE23_H
#define DINEKF_LIE_SE23_H

#include "lie/so3.h"

typedef struct {
    mat3 rotation;
    vec3 velocity, position;
} se23;

typedef struct {
    vec3 rotation, velocity, position;
} se23_tangent;

/* Adjoints and Jacobians all have the shape [D 0 0; V D 0; P 0 D]. */
typedef struct {
    mat3 diagonal, velocity, position;
} se23_blocks;

static inline se23 se23_exp(const se23_tangent *tangent) {
    const vec3 turn = tangent->rotation;
    const angle_series s = angle_series_of(turn);
    const mat3 jacobian = so3_polynomial(turn, s.c2, s.c3);
    return (se23){so3_polynomial(turn, s.c1, s.c2), mat3_apply(jacobian, tangent->velocity),
                  mat3_apply(jacobian, tangent->position)};
}

static inline se23 se23_compose(const se23 *a, const se23 *b) {
    return (se23){mat3_mul(a->rotation, b->rotation),
                  vec3_add(a->velocity, mat3_apply(a->rotation, b->velocity)),
                  vec3_add(a->position, mat3_apply(a->rotation, b->position))};
}

se23_tangent dinekf_pose_log(const se23 *element);
se23 dinekf_pose_inverse(const se23 *element);
se23_blocks dinekf_pose_adjoint(const se23 *element);
se23_blocks dinekf_pose_left_jacobian(const se23_tangent *tangent);
se23_blocks dinekf_pose_left_jacobian_inverse(const se23_tangent *tangent);

#endif
