/* The groups on plain arrays of double. */
#include "dinekf/dinekf.h"
#include "lie/se23.h"

static vec3 negated(const double tangent[3]) {
    return vec3_scale(vec3_load(tangent), -1);
}

void dinekf_so3_exp(const double tangent[3], double rotation[9]) {
    mat3_store(so3_exp(vec3_load(tangent)), rotation);
}

void dinekf_so3_log(const double rotation[9], double tangent[3]) {
    const mat3 matrix = mat3_load(rotation);
    vec3_store(dinekf_rotation_log(&matrix), tangent);
}

void dinekf_so3_compose(const double a[9], const double b[9], double product[9]) {
    const mat3 raw = mat3_mul(mat3_load(a), mat3_load(b));
    mat3_store(dinekf_rotation_tidied(&raw), product);
}

void dinekf_so3_inverse(const double rotation[9], double inverse[9]) {
    mat3_store(mat3_transpose(mat3_load(rotation)), inverse);
}

void dinekf_so3_adjoint(const double rotation[9], double adjoint[9]) {
    mat3_store(mat3_load(rotation), adjoint);
}

void dinekf_so3_left_jacobian(const double tangent[3], double jacobian[9]) {
    mat3_store(so3_left_jacobian(vec3_load(tangent)), jacobian);
}

void dinekf_so3_right_jacobian(const double tangent[3], double jacobian[9]) {
    mat3_store(so3_left_jacobian(negated(tangent)), jacobian);
}

void dinekf_so3_left_jacobian_inverse(const double tangent[3], double inverse[9]) {
    mat3_store(so3_left_jacobian_inverse(vec3_load(tangent)), inverse);
}

void dinekf_so3_right_jacobian_inverse(const double tangent[3], double inverse[9]) {
    mat3_store(so3_left_jacobian_inverse(negated(tangent)), inverse);
}

void dinekf_so3_from_quaternion(const double quaternion[4], double rotation[9]) {
    const quat q = {vec3_load(quaternion), (real)quaternion[3]};
    mat3_store(dinekf_rotation_from_quat(q), rotation);
}

void dinekf_so3_to_quaternion(const double rotation[9], double quaternion[4]) {
    const mat3 matrix = mat3_load(rotation);
    const quat q = dinekf_rotation_to_quat(&matrix);
    vec3_store(q.axis, quaternion);
    quaternion[3] = (double)q.w;
}

static se23 load_element(const double in[15]) {
    return (se23){mat3_load(in), vec3_load(in + 9), vec3_load(in + 12)};
}

static void store_element(se23 element, double out[15]) {
    mat3_store(element.rotation, out);
    vec3_store(element.velocity, out + 9);
    vec3_store(element.position, out + 12);
}

/* A right Jacobian is the left one at the negated tangent, hence the sign. */
static se23_tangent load_tangent(const double in[9], real sign) {
    return (se23_tangent){vec3_scale(vec3_load(in), sign), vec3_scale(vec3_load(in + 3), sign),
                          vec3_scale(vec3_load(in + 6), sign)};
}

static void store_blocks(se23_blocks blocks, double out[81]) {
    const mat3 zero = mat3_diagonal(0);
    const mat3 *layout[3][3] = {{&blocks.diagonal, &zero, &zero},
                                {&blocks.velocity, &blocks.diagonal, &zero},
                                {&blocks.position, &zero, &blocks.diagonal}};
    for (size_t row = 0; row < 9; row++)
        for (size_t block = 0; block < 3; block++)
            vec3_store(layout[row / 3][block]->row[row % 3], out + 9 * row + 3 * block);
}

void dinekf_se23_exp(const double tangent[9], double element[15]) {
    const se23_tangent x = load_tangent(tangent, 1);
    store_element(se23_exp(&x), element);
}

void dinekf_se23_log(const double element[15], double tangent[9]) {
    const se23 x = load_element(element);
    const se23_tangent logarithm = dinekf_pose_log(&x);
    vec3_store(logarithm.rotation, tangent);
    vec3_store(logarithm.velocity, tangent + 3);
    vec3_store(logarithm.position, tangent + 6);
}

void dinekf_se23_compose(const double a[15], const double b[15], double product[15]) {
    const se23 left = load_element(a), right = load_element(b);
    se23 result = se23_compose(&left, &right);
    result.rotation = dinekf_rotation_tidied(&result.rotation);
    store_element(result, product);
}

void dinekf_se23_inverse(const double element[15], double inverse[15]) {
    const se23 x = load_element(element);
    store_element(dinekf_pose_inverse(&x), inverse);
}

void dinekf_se23_adjoint(const double element[15], double adjoint[81]) {
    const se23 x = load_element(element);
    store_blocks(dinekf_pose_adjoint(&x), adjoint);
}

void dinekf_se23_left_jacobian(const double tangent[9], double jacobian[81]) {
    const se23_tangent x = load_tangent(tangent, 1);
    store_blocks(dinekf_pose_left_jacobian(&x), jacobian);
}

void dinekf_se23_right_jacobian(const double tangent[9], double jacobian[81]) {
    const se23_tangent x = load_tangent(tangent, -1);
    store_blocks(dinekf_pose_left_jacobian(&x), jacobian);
}

void dinekf_se23_left_jacobian_inverse(const double tangent[9], double inverse[81]) {
    const se23_tangent x = load_tangent(tangent, 1);
    store_blocks(dinekf_pose_left_jacobian_inverse(&x), inverse);
}

void dinekf_se23_right_jacobian_inverse(const double tangent[9], double inverse[81]) {
    const se23_tangent x = load_tangent(tangent, -1);
    store_blocks(dinekf_pose_left_jacobian_inverse(&x), inverse);
}
