#include "neurio/poses.h"

#include <string.h>

#include "lie/so3.h"
#include "neurio/imu_track.h"

#define BIAS_MEMORY 600 /* s; a bias that the whole team shares must not wander for ever */
#define DISSENT_SLOPE 16
/* A node that is turned and moved about a neighbour still agrees with its own bearing. */
#define SEEN_SHARE REAL(0.05)

/* For each block. Only the turn treats its vertical axis apart. */
static const struct {
    double fresh_sigma, origin_sigma; /* see node_input */
    double noise_density, gap_variance;
    double lost_variance, largest_added_variance, largest_value;
} BLOCK_PRIORS[BLOCKS] = {
    [TURN] = {0.15, 0.15, 2e-3, 300, 0.003, 1, 0},
    [MOVE] = {30, 0.02, 1e-3, 0, 1, 25, 0},
    [VELOCITY] = {1.5, 0.1, 3e-2, 1000, 1, 4, 50},
    [GYRO_BIAS] = {0.02, 0.02, 3e-4, 0, 1e-5, 1e-4, 0.2},
    [ACCEL_BIAS] = {0.1, 0.1, 3e-3, 0, 1e-4, 1e-2, 1},
};
#define FRESH_HEADING_SIGMA REAL(3)
#define ORIGIN_HEADING_SIGMA REAL(0.02)
#define LOST_HEADING_VARIANCE REAL(0.3)

mat3 dinekf_turn_by(vec3 turn) {
    const real scale = 4 / (4 + vec3_dot(turn, turn));
    return so3_polynomial(turn, scale, scale / 2);
}

pose_matrix dinekf_pose_matrix_inverse(const pose_matrix *matrix) {
    const mat3 first = mat3_inverse(matrix->turn), lean = mat3_mul(first, matrix->coupling);
    const mat3 second = mat3_inverse(
        mat3_add_scaled(matrix->move, mat3_mul(mat3_transpose(matrix->coupling), lean), -1));
    return (pose_matrix){mat3_add(first, mat3_congruence(lean, second)),
                         mat3_scale(mat3_mul(lean, second), -1), second};
}

pose_shift dinekf_pose_matrix_apply(const pose_matrix *matrix, pose_shift vector) {
    return (pose_shift){
        vec3_add(mat3_apply(matrix->turn, vector.turn), mat3_apply(matrix->coupling, vector.move)),
        vec3_add(mat3_apply_transposed(matrix->coupling, vector.turn),
                 mat3_apply(matrix->move, vector.move))};
}

static void start_afresh(node_pose *pose, const node_input *input) {
    const bool origin = *input->origin != 0;
    memset(pose, 0, sizeof *pose);
    pose->rotation = mat3_from_floats(input->canonical);
    for (int i = 0; i < BLOCKS; i++)
        pose->covariance[i][i] = mat3_diagonal(
            square(REAL(origin ? BLOCK_PRIORS[i].origin_sigma : BLOCK_PRIORS[i].fresh_sigma)));
    pose->covariance[TURN][TURN].row[2].z =
        square(origin ? ORIGIN_HEADING_SIGMA : FRESH_HEADING_SIGMA);
}

static void transpose_blocks(mat3 blocks[BLOCKS][BLOCKS]) {
    for (int i = 0; i < BLOCKS; i++)
        for (int j = 0; j <= i; j++) {
            const mat3 lower = blocks[i][j];
            blocks[i][j] = mat3_transpose(blocks[j][i]);
            blocks[j][i] = mat3_transpose(lower);
        }
}

static void carry_covariance(mat3 p[BLOCKS][BLOCKS], mat3 bias_effect, vec3 velocity_step,
                             vec3 position_step, real interval) {
    for (int side = 0; side < 2; side++) {
        for (int j = 0; j < BLOCKS; j++) {
            p[MOVE][j] = mat3_add_scaled(mat3_add_scaled(p[MOVE][j], p[VELOCITY][j], interval),
                                         mat3_cross(position_step, p[TURN][j]), -1);
            p[VELOCITY][j] = mat3_add_scaled(p[VELOCITY][j],
                                             mat3_add(mat3_cross(velocity_step, p[TURN][j]),
                                                      mat3_mul(bias_effect, p[ACCEL_BIAS][j])),
                                             -1);
            p[TURN][j] = mat3_add_scaled(p[TURN][j], mat3_mul(bias_effect, p[GYRO_BIAS][j]), -1);
        }
        transpose_blocks(p);
    }
}

void dinekf_pose_carry(node_pose *pose, const node_input *input) {
    if (*input->fresh != 0) {
        start_afresh(pose, input);
        return;
    }
    const real interval = (real)*input->interval;
    const mat3 before = pose->rotation;
    const mat3 bias_effect = mat3_mul(before, mat3_from_floats(input->turn_integral));
    const vec3 bias_step = mat3_apply(bias_effect, pose->accel_bias);
    const vec3 velocity_step =
        vec3_sub(mat3_apply(before, vec3_from_floats(input->velocity_step)), bias_step);
    const vec3 position_step = vec3_add_scaled(
        mat3_apply(before, vec3_from_floats(input->position_step)), bias_step, -interval / 2);
    const vec3 fall = {0, 0, -NEURIO_GRAVITY * interval};
    const mat3 after =
        mat3_mul(dinekf_turn_by(vec3_scale(mat3_apply(bias_effect, pose->gyro_bias), -1)),
                 mat3_mul(before, mat3_from_floats(input->turn)));
    pose->rotation = dinekf_rotation_tidied(&after);
    pose->position = vec3_add_scaled(vec3_add(pose->position, position_step),
                                     vec3_add_scaled(pose->velocity, fall, REAL(0.5)), interval);
    pose->velocity = vec3_add(pose->velocity, vec3_add(velocity_step, fall));
    pose->gyro_bias = vec3_scale(pose->gyro_bias, 1 - interval / BIAS_MEMORY);
    pose->accel_bias = vec3_scale(pose->accel_bias, 1 - interval / BIAS_MEMORY);
    carry_covariance(pose->covariance, bias_effect, velocity_step, position_step, interval);
}

static real alarm_of(const node_dissent *dissent, int kind) {
    return real_exp(DISSENT_SLOPE * (dissent_share(dissent, kind) - 1));
}

static real softly_limited(real variance, int block) {
    return variance / (1 + variance / REAL(BLOCK_PRIORS[block].largest_added_variance));
}

void dinekf_pose_widen(node_pose *pose, const node_input *input, const node_dissent *dissent,
                       const float told[NODE_OUTPUTS]) {
    const real interval = (real)*input->interval, gap = square((real)*input->imu_gap * interval);
    const real displaced = alarm_of(dissent, SEEN_BEARINGS) + alarm_of(dissent, RANGES);
    const real heading =
        (alarm_of(dissent, OWN_BEARINGS) + SEEN_SHARE * alarm_of(dissent, SEEN_BEARINGS)) *
        gain_of(told[TOLD_LOST]);
    const real velocity = displaced * gain_of(told[TOLD_LOST + 2]);
    const real lost[BLOCKS] = {heading, displaced * gain_of(told[TOLD_LOST + 1]), velocity, heading,
                               velocity};
    for (int i = 0; i < BLOCKS; i++) {
        const real noise =
            square(REAL(BLOCK_PRIORS[i].noise_density)) * interval * gain_of(told[TOLD_NOISE + i]) +
            gap * REAL(BLOCK_PRIORS[i].gap_variance);
        mat3 added =
            mat3_diagonal(softly_limited(noise + lost[i] * REAL(BLOCK_PRIORS[i].lost_variance), i));
        if (i == TURN)
            added.row[2].z = softly_limited(noise + heading * LOST_HEADING_VARIANCE, i);
        pose->covariance[i][i] = mat3_add(pose->covariance[i][i], added);
    }
}

void dinekf_pose_swing(node_pose *pose, mat3 turn) {
    pose->rotation = mat3_mul(turn, pose->rotation);
    for (int side = 0; side < 2; side++) {
        for (int i = TURN; i <= VELOCITY; i++)
            for (int j = 0; j < BLOCKS; j++)
                pose->covariance[i][j] = mat3_mul(turn, pose->covariance[i][j]);
        transpose_blocks(pose->covariance);
    }
}

/* out = [row[0] row[1]] matrix */
static void times_pose_matrix(const mat3 row[2], const pose_matrix *matrix, mat3 out[2]) {
    out[TURN] = mat3_add(mat3_mul(row[TURN], matrix->turn),
                         mat3_mul(row[MOVE], mat3_transpose(matrix->coupling)));
    out[MOVE] = mat3_add(mat3_mul(row[TURN], matrix->coupling), mat3_mul(row[MOVE], matrix->move));
}

static mat3 symmetric_part(mat3 m) {
    return mat3_scale(mat3_add(m, mat3_transpose(m)), REAL(0.5));
}

void dinekf_pose_settle(node_pose *pose, pose_shift shift, const pose_matrix *prior_information,
                        const pose_matrix *posterior) {
    mat3(*p)[BLOCKS] = pose->covariance;
    vec3 *const values[BLOCKS] = {NULL, NULL, &pose->velocity, &pose->gyro_bias, &pose->accel_bias};
    mat3 gains[BLOCKS][2];
    for (int i = VELOCITY; i < BLOCKS; i++) {
        times_pose_matrix(p[i], prior_information, gains[i]);
        const vec3 value = vec3_add(*values[i], vec3_add(mat3_apply(gains[i][TURN], shift.turn),
                                                         mat3_apply(gains[i][MOVE], shift.move)));
        const real most = REAL(BLOCK_PRIORS[i].largest_value);
        *values[i] = (vec3){real_clamp(value.x, -most, most), real_clamp(value.y, -most, most),
                            real_clamp(value.z, -most, most)};
        mat3 coupled[2];
        times_pose_matrix(gains[i], posterior, coupled);
        for (int k = TURN; k <= MOVE; k++) {
            const mat3 change = mat3_add_scaled(coupled[k], p[i][k], -1);
            for (int j = VELOCITY; j <= i; j++)
                p[i][j] = mat3_add(p[i][j], mat3_mul(change, mat3_transpose(gains[j][k])));
            p[i][k] = coupled[k];
        }
    }
    p[TURN][TURN] = posterior->turn;
    p[MOVE][TURN] = mat3_transpose(posterior->coupling);
    p[MOVE][MOVE] = posterior->move;
    for (int i = 0; i < BLOCKS; i++) {
        p[i][i] = symmetric_part(p[i][i]);
        for (int j = 0; j < i; j++)
            p[j][i] = mat3_transpose(p[i][j]);
    }
}
