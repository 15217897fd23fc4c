/* Rotations. The exponential is inline because every IMU step takes one. */
#ifndef DINEKF_LIE_SO3_H
#define DINEKF_LIE_SO3_H

#include "linalg/small.h"

/* c[k] is the sum over n of (-angle^2)^n / (2n + k)!, so c1 = sin(angle) / angle, and so on. */
typedef struct {
    real c1, c2, c3, c4, c5;
} angle_series;

typedef struct {
    vec3 axis;
    real w;
} quat;

angle_series dinekf_wide_angle_series(real angle_squared);

/* first (1 - t / d1 + t^2 / (d1 d2) - ...), with d1 = (k + 1)(k + 2) and so on. The terms are
 * paired to shorten the chain of dependent operations. */
static inline real short_angle_series(real t, real first, real k) {
    const real second = first / ((k + 1) * (k + 2)), third = second / ((k + 3) * (k + 4));
    const real fourth = third / ((k + 5) * (k + 6)), fifth = fourth / ((k + 7) * (k + 8));
    return (first - second * t) + (t * t) * ((third - fourth * t) + fifth * (t * t));
}

static inline angle_series angle_series_of(vec3 tangent) {
    const real t = vec3_dot(tangent, tangent);
    if (t > REAL(4e-3))
        return dinekf_wide_angle_series(t);
    return (angle_series){short_angle_series(t, 1, 1), short_angle_series(t, REAL(1.0 / 2), 2),
                          short_angle_series(t, REAL(1.0 / 6), 3),
                          short_angle_series(t, REAL(1.0 / 24), 4),
                          short_angle_series(t, REAL(1.0 / 120), 5)};
}

/* I + linear [t]x + quadratic [t]x^2 */
static inline mat3 so3_polynomial(vec3 t, real linear, real quadratic) {
    const vec3 a = vec3_scale(t, linear), b = vec3_scale(t, quadratic);
    const real xx = b.x * t.x, yy = b.y * t.y, zz = b.z * t.z;
    const real xy = b.x * t.y, xz = b.x * t.z, yz = b.y * t.z;
    return (mat3){{{1 - (yy + zz), xy - a.z, xz + a.y},
                   {xy + a.z, 1 - (xx + zz), yz - a.x},
                   {xz - a.y, yz + a.x, 1 - (xx + yy)}}};
}

static inline mat3 so3_exp(vec3 tangent) {
    const angle_series s = angle_series_of(tangent);
    return so3_polynomial(tangent, s.c1, s.c2);
}

static inline mat3 so3_left_jacobian(vec3 tangent) {
    const angle_series s = angle_series_of(tangent);
    return so3_polynomial(tangent, s.c2, s.c3);
}

static inline mat3 so3_left_jacobian_inverse(vec3 tangent) {
    const angle_series s = angle_series_of(tangent);
    return so3_polynomial(tangent, REAL(-0.5), (s.c3 - 2 * s.c4) / (2 * s.c2));
}

vec3 dinekf_rotation_log(const mat3 *rotation);
quat dinekf_rotation_to_quat(const mat3 *rotation);
mat3 dinekf_rotation_from_quat(quat q);

/* Removes the drift that rounding leaves in a long chain of products. */
mat3 dinekf_rotation_tidied(const mat3 *rotation);

/* The least rotation that takes one unit vector to another; any half turn if they are opposite. */
mat3 dinekf_rotation_between(vec3 from, vec3 to);

/* A unit vector at right angles to a unit vector. */
vec3 dinekf_perpendicular(vec3 unit);

#endif
