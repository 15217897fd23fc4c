/* Where flash counts, each operation on matrices exists once and takes them by address. Every
 * inline copy, or copied argument, would cost a hundred bytes. A matrix's `row` gives the address
 * of a temporary too. Part of small.h. */
#define SHARED INLINE_UNLESS_COMPACT
#define AT(rows) (*(const mat3 *)(const void *)(rows))

#define SHARE_UNARY(type, name)                                                                    \
    SHARED type name##_at(const vec3 *a) {                                                         \
        return name(AT(a));                                                                        \
    }
#define SHARE_BINARY(name)                                                                         \
    SHARED mat3 name##_at(const vec3 *a, const vec3 *b) {                                          \
        return name(AT(a), AT(b));                                                                 \
    }
#define SHARE_WITH(type, name, other)                                                              \
    SHARED type name##_at(const vec3 *a, other b) {                                                \
        return name(AT(a), b);                                                                     \
    }
#define SHARE_AS_IS(type, name, other)                                                             \
    SHARED type name##_at(other a) {                                                               \
        return name(a);                                                                            \
    }

SHARE_UNARY(mat3, mat3_transpose)
SHARE_UNARY(mat3, mat3_inverse)
SHARE_BINARY(mat3_add)
SHARE_BINARY(mat3_mul)
SHARE_WITH(mat3, mat3_scale, real)
SHARE_WITH(vec3, mat3_apply, vec3)
SHARE_WITH(vec3, mat3_apply_transposed, vec3)
SHARE_WITH(real, mat3_quadratic, vec3)
SHARE_AS_IS(mat3, mat3_diagonal, real)
SHARE_AS_IS(mat3, mat3_skew, vec3)

SHARED mat3 mat3_add_scaled_at(const vec3 *a, const vec3 *b, real factor) {
    return mat3_add_at(a, mat3_scale_at(b, factor).row);
}

#define mat3_transpose(...) mat3_transpose_at((__VA_ARGS__).row)
#define mat3_inverse(...) mat3_inverse_at((__VA_ARGS__).row)
#define mat3_add(a, ...) mat3_add_at((a).row, (__VA_ARGS__).row)
#define mat3_mul(a, ...) mat3_mul_at((a).row, (__VA_ARGS__).row)
#define mat3_scale(a, b) mat3_scale_at((a).row, b)
#define mat3_apply(a, ...) mat3_apply_at((a).row, __VA_ARGS__)
#define mat3_apply_transposed(a, ...) mat3_apply_transposed_at((a).row, __VA_ARGS__)
#define mat3_quadratic(a, ...) mat3_quadratic_at((a).row, __VA_ARGS__)
#define mat3_diagonal mat3_diagonal_at
#define mat3_skew mat3_skew_at
#define mat3_add_scaled(a, b, factor) mat3_add_scaled_at((a).row, (b).row, factor)
