/* 3-vectors and 3 x 3 matrices, by value, so that code reads like the formulas. */
#ifndef DINEKF_LINALG_SMALL_H
#define DINEKF_LINALG_SMALL_H

#include "linalg/scalar.h"

typedef struct {
    real x, y, z;
} vec3;

typedef struct {
    vec3 row[3];
} mat3;

/* A symmetric matrix, where memory counts. */
typedef struct {
    real xx, xy, xz, yy, yz, zz;
} sym3;

INLINE_UNLESS_COMPACT vec3 vec3_load(const double v[3]) {
    return (vec3){(real)v[0], (real)v[1], (real)v[2]};
}

INLINE_UNLESS_COMPACT void vec3_store(vec3 v, double out[3]) {
    out[0] = (double)v.x;
    out[1] = (double)v.y;
    out[2] = (double)v.z;
}

static inline vec3 vec3_at(const real v[3]) {
    return (vec3){v[0], v[1], v[2]};
}

static inline void vec3_put(vec3 v, real out[3]) {
    out[0] = v.x;
    out[1] = v.y;
    out[2] = v.z;
}

static inline vec3 vec3_axis(int axis) {
    return (vec3){(real)(axis == 0), (real)(axis == 1), (real)(axis == 2)};
}

static inline vec3 vec3_add(vec3 a, vec3 b) {
    return (vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vec3 vec3_sub(vec3 a, vec3 b) {
    return (vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vec3 vec3_scale(vec3 v, real factor) {
    return (vec3){v.x * factor, v.y * factor, v.z * factor};
}

/* a + b factor */
static inline vec3 vec3_add_scaled(vec3 a, vec3 b, real factor) {
    return vec3_add(a, vec3_scale(b, factor));
}

static inline vec3 vec3_lerp(vec3 from, vec3 to, real share) {
    return vec3_add_scaled(from, vec3_sub(to, from), share);
}

static inline real vec3_dot(vec3 a, vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3 vec3_cross(vec3 a, vec3 b) {
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline real vec3_norm(vec3 v) {
    return real_sqrt(vec3_dot(v, v));
}

INLINE_UNLESS_COMPACT vec3 vec3_unit(vec3 v) {
    return vec3_scale(v, 1 / vec3_norm(v));
}

static inline mat3 mat3_load(const double m[9]) {
    return (mat3){{vec3_load(m), vec3_load(m + 3), vec3_load(m + 6)}};
}

static inline void mat3_store(mat3 m, double out[9]) {
    vec3_store(m.row[0], out);
    vec3_store(m.row[1], out + 3);
    vec3_store(m.row[2], out + 6);
}

static inline mat3 sym3_unpack(sym3 s) {
    return (mat3){{{s.xx, s.xy, s.xz}, {s.xy, s.yy, s.yz}, {s.xz, s.yz, s.zz}}};
}

static inline sym3 sym3_pack(mat3 m) {
    return (sym3){m.row[0].x, m.row[0].y, m.row[0].z, m.row[1].y, m.row[1].z, m.row[2].z};
}

static inline mat3 mat3_diagonal(real value) {
    return (mat3){{{value, 0, 0}, {0, value, 0}, {0, 0, value}}};
}

/* The matrix of the cross product: mat3_skew(a) b = a x b. */
static inline mat3 mat3_skew(vec3 v) {
    return (mat3){{{0, -v.z, v.y}, {v.z, 0, -v.x}, {-v.y, v.x, 0}}};
}

/* a b' */
INLINE_UNLESS_COMPACT mat3 mat3_outer(vec3 a, vec3 b) {
    return (mat3){{vec3_scale(b, a.x), vec3_scale(b, a.y), vec3_scale(b, a.z)}};
}

static inline mat3 mat3_transpose(mat3 m) {
    return (mat3){{{m.row[0].x, m.row[1].x, m.row[2].x},
                   {m.row[0].y, m.row[1].y, m.row[2].y},
                   {m.row[0].z, m.row[1].z, m.row[2].z}}};
}

static inline mat3 mat3_scale(mat3 m, real factor) {
    return (mat3){
        {vec3_scale(m.row[0], factor), vec3_scale(m.row[1], factor), vec3_scale(m.row[2], factor)}};
}

static inline mat3 mat3_add(mat3 a, mat3 b) {
    return (mat3){
        {vec3_add(a.row[0], b.row[0]), vec3_add(a.row[1], b.row[1]), vec3_add(a.row[2], b.row[2])}};
}

/* a + b factor */
static inline mat3 mat3_add_scaled(mat3 a, mat3 b, real factor) {
    return mat3_add(a, mat3_scale(b, factor));
}

/* m v */
static inline vec3 mat3_apply(mat3 m, vec3 v) {
    return (vec3){vec3_dot(m.row[0], v), vec3_dot(m.row[1], v), vec3_dot(m.row[2], v)};
}

/* m' v */
static inline vec3 mat3_apply_transposed(mat3 m, vec3 v) {
    return vec3_add_scaled(vec3_add_scaled(vec3_scale(m.row[0], v.x), m.row[1], v.y), m.row[2],
                           v.z);
}

static inline mat3 mat3_mul(mat3 a, mat3 b) {
    return (mat3){{mat3_apply_transposed(b, a.row[0]), mat3_apply_transposed(b, a.row[1]),
                   mat3_apply_transposed(b, a.row[2])}};
}

/* mat3_skew(v) m, without the products by zero. */
static inline mat3 mat3_cross(vec3 v, mat3 m) {
    return (mat3){{vec3_add_scaled(vec3_scale(m.row[2], v.y), m.row[1], -v.z),
                   vec3_add_scaled(vec3_scale(m.row[0], v.z), m.row[2], -v.x),
                   vec3_add_scaled(vec3_scale(m.row[1], v.x), m.row[0], -v.y)}};
}

/* a m a' */
static inline mat3 mat3_congruence(mat3 a, mat3 m) {
    return mat3_mul(mat3_mul(a, m), mat3_transpose(a));
}

/* v' m v */
static inline real mat3_quadratic(mat3 m, vec3 v) {
    return vec3_dot(v, mat3_apply(m, v));
}

static inline real mat3_trace(mat3 m) {
    return m.row[0].x + m.row[1].y + m.row[2].z;
}

static inline real mat3_determinant(mat3 m) {
    return vec3_dot(m.row[0], vec3_cross(m.row[1], m.row[2]));
}

static inline mat3 mat3_inverse(mat3 m) {
    const mat3 cofactors = {{vec3_cross(m.row[1], m.row[2]), vec3_cross(m.row[2], m.row[0]),
                             vec3_cross(m.row[0], m.row[1])}};
    return mat3_scale(mat3_transpose(cofactors), 1 / mat3_determinant(m));
}

#if defined(DINEKF_COMPACT) && defined(__GNUC__)
#include "linalg/small_shared.h"
#endif

#endif
