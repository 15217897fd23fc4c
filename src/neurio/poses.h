/* The pose that a node remembers, and its uncertainty. Twin of python/dinekf/training/poses.py.
 *
 * Poses are in a level frame that moves with the team. A node's covariance is its own alone: it
 * sets how far votes move the node, and is not the uncertainty that the network reports. */
#ifndef DINEKF_NEURIO_POSES_H
#define DINEKF_NEURIO_POSES_H

#include "neurio/weights.h"

enum { TURN, MOVE, VELOCITY, GYRO_BIAS, ACCEL_BIAS, BLOCKS };

/* A small change of a pose, or an information vector on one. */
typedef struct {
    vec3 turn, move;
} pose_shift;

/* A symmetric 6 x 6 matrix over a pose_shift. */
typedef struct {
    mat3 turn, coupling, move; /* `coupling` is the upper right block */
} pose_matrix;

typedef struct {
    mat3 rotation;
    vec3 position, velocity, gyro_bias, accel_bias;
    mat3 covariance[BLOCKS][BLOCKS];
    float last_shift[6]; /* the latest correction, as features */
} node_pose;

/* The shares of a node's own bearings, of those that see it, and of its ranges. */
enum { OWN_BEARINGS, SEEN_BEARINGS, RANGES, DISSENT_KINDS };

typedef struct {
    real against[DISSENT_KINDS], votes[DISSENT_KINDS];
} node_dissent;

enum { LARGEST_LOG_GAIN = 10 };

/* The gain that a layer's output stands for. */
static inline real gain_of(float output) {
    return real_exp(real_clamp(2 * (real)output, -LARGEST_LOG_GAIN, LARGEST_LOG_GAIN));
}

static inline real logistic(real x) {
    return 1 / (1 + real_exp(-x));
}

static inline real log_one_plus(real x) {
    return real_log(1 + x);
}

/* Flat below `sigma`, so that a very large team looks like a large one. */
static inline float log_feature(real variance, real sigma) {
    return (float)(2 * squash(log_one_plus(variance / square(sigma)) / 6));
}

static inline real block_spread(const node_pose *pose, int block) {
    return mat3_trace(pose->covariance[block][block]) / 3;
}

static inline pose_matrix pose_covariance(const node_pose *pose) {
    return (pose_matrix){pose->covariance[TURN][TURN], pose->covariance[TURN][MOVE],
                         pose->covariance[MOVE][MOVE]};
}

static inline real dissent_share(const node_dissent *dissent, int kind) {
    return dissent->against[kind] / (dissent->votes[kind] + REAL(0.3));
}

/* From the team's frame to the node's canonical frame. */
static inline mat3 canonical_view(mat3 rotation, const node_input *input) {
    return mat3_mul(mat3_from_floats(input->canonical), mat3_transpose(rotation));
}

/* The turn that would make a rotation agree with its complementary filter. */
static inline vec3 tilt_residual(mat3 rotation, const node_input *input) {
    return vec3_cross(mat3_apply(rotation, vec3_from_floats(input->canonical + 6)), vec3_axis(2));
}

/* Cayley's rotation: the exponential for a small vector, and at most a half turn. */
mat3 dinekf_turn_by(vec3 turn);

pose_matrix dinekf_pose_matrix_inverse(const pose_matrix *matrix);
pose_shift dinekf_pose_matrix_apply(const pose_matrix *matrix, pose_shift vector);

/* Moves the pose through its IMU's window, or starts it afresh. */
void dinekf_pose_carry(node_pose *pose, const node_input *input);

/* Adds the IMU's noise, and more to a pose that its votes disown. */
void dinekf_pose_widen(node_pose *pose, const node_input *input, const node_dissent *dissent,
                       const float told[NODE_OUTPUTS]);

/* Turns the pose and its covariance about the vertical, where it stands. */
void dinekf_pose_swing(node_pose *pose, mat3 turn);

/* Hands a correction of the pose on to velocity, biases and covariance. */
void dinekf_pose_settle(node_pose *pose, pose_shift shift, const pose_matrix *prior_information,
                        const pose_matrix *posterior);

#endif
