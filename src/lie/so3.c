#include "lie/so3.h"

static angle_series series_to_two_radians(real angle_squared) {
    static const real INVERSE_FACTORIALS[][2] = {
        {REAL(1.0 / 24), REAL(1.0 / 120)},
        {REAL(1.0 / 720), REAL(1.0 / 5040)},
        {REAL(1.0 / 40320), REAL(1.0 / 362880)},
        {REAL(1.0 / 3628800), REAL(1.0 / 39916800)},
        {REAL(1.0 / 479001600), REAL(1.0 / 6227020800)},
        {REAL(1.0 / 87178291200), REAL(1.0 / 1307674368000)},
        {REAL(1.0 / 20922789888000), REAL(1.0 / 355687428096000)},
        {REAL(1 / 6402373705728e3), REAL(1 / 121645100408832e3)},
        {REAL(1 / 243290200817664e4), REAL(1 / 5109094217170944e4)},
        {REAL(1 / 112400072777760768e4), REAL(1 / 2585201673888497664e4)}};
    real c4 = 0, c5 = 0;
    for (int n = 9; n >= 0; n--) {
        c4 = INVERSE_FACTORIALS[n][0] - angle_squared * c4;
        c5 = INVERSE_FACTORIALS[n][1] - angle_squared * c5;
    }
    const real c3 = REAL(1.0 / 6) - angle_squared * c5;
    return (angle_series){1 - angle_squared * c3, REAL(0.5) - angle_squared * c4, c3, c4, c5};
}

angle_series dinekf_wide_angle_series(real angle_squared) {
    /* The closed forms cancel badly up to about 2 rad. */
    if (angle_squared < 4)
        return series_to_two_radians(angle_squared);
    /* Beyond, the sine and cosine of half the angle come from the same series. */
    const real angle = real_sqrt(angle_squared);
    const real half =
        real_clamp(angle / 2 - REAL_PI * real_round(angle / (2 * REAL_PI)), -REAL(1.6), REAL(1.6));
    const angle_series of_half = series_to_two_radians(half * half);
    const real sine = half * of_half.c1, cosine = 1 - half * half * of_half.c2;
    const real c1 = 2 * sine * cosine / angle, c2 = 2 * square(sine) / angle_squared;
    const real c3 = (1 - c1) / angle_squared;
    return (angle_series){c1, c2, c3, (REAL(0.5) - c2) / angle_squared,
                          (REAL(1.0 / 6) - c3) / angle_squared};
}

/* Four multiples of the quaternion can be read off the matrix; the longest is the accurate one. */
quat dinekf_rotation_to_quat(const mat3 *rotation) {
    const vec3 a = rotation->row[0], b = rotation->row[1], c = rotation->row[2];
    const real trace = a.x + b.y + c.z;
    quat q;
    if (trace >= a.x && trace >= b.y && trace >= c.z)
        q = (quat){{c.y - b.z, a.z - c.x, b.x - a.y}, 1 + trace};
    else if (a.x >= b.y && a.x >= c.z)
        q = (quat){{1 + a.x - b.y - c.z, a.y + b.x, a.z + c.x}, c.y - b.z};
    else if (b.y >= c.z)
        q = (quat){{a.y + b.x, 1 - a.x + b.y - c.z, b.z + c.y}, a.z - c.x};
    else
        q = (quat){{a.z + c.x, b.z + c.y, 1 - a.x - b.y + c.z}, b.x - a.y};
    const real scale = (real)(q.w < 0 ? -1 : 1) / real_sqrt(vec3_dot(q.axis, q.axis) + q.w * q.w);
    return (quat){vec3_scale(q.axis, scale), q.w * scale};
}

mat3 dinekf_rotation_from_quat(quat q) {
    const real scale = 2 / (vec3_dot(q.axis, q.axis) + q.w * q.w);
    return so3_polynomial(q.axis, scale * q.w, scale);
}

vec3 dinekf_rotation_log(const mat3 *rotation) {
    const quat q = dinekf_rotation_to_quat(rotation);
    const real sine = vec3_norm(q.axis);
    return vec3_scale(q.axis, sine < REAL_EPSILON ? 2 : 2 * real_atan2(sine, q.w) / sine);
}

/* One Newton step towards the nearest orthonormal matrix. */
mat3 dinekf_rotation_tidied(const mat3 *rotation) {
    const mat3 gram = mat3_mul(*rotation, mat3_transpose(*rotation));
    return mat3_mul(mat3_add_scaled(mat3_diagonal(REAL(1.5)), gram, REAL(-0.5)), *rotation);
}

vec3 dinekf_perpendicular(vec3 unit) {
    return vec3_unit(vec3_cross(unit, vec3_axis(real_abs(unit.x) < REAL(0.7) ? 0 : 1)));
}

mat3 dinekf_rotation_between(vec3 from, vec3 to) {
    const vec3 halfway = vec3_add(from, to);
    const real w = vec3_dot(halfway, halfway) / 2;
    if (w < REAL_EPSILON)
        return dinekf_rotation_from_quat((quat){dinekf_perpendicular(from), 0});
    return dinekf_rotation_from_quat((quat){vec3_cross(from, halfway), w});
}
