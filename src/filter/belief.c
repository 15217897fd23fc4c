#include "filter/belief.h"

#include <string.h>

#include "linalg/dispatch.h"

static inline void move(belief *b, const state_vector *direction, real distance) {
    real error[STATE_OFFSETS];
    for (int i = 0; i < STATE_OFFSETS; i++)
        error[i] = direction->at[i] * distance;
    navigation_correct(&b->nav, error);
    for (int i = STATE_OFFSETS; i < b->p.size; i++)
        b->offsets[i - STATE_OFFSETS] += direction->at[i] * distance;
}

void dinekf_belief_move(belief *b, const state_vector *direction, real distance) {
    move(b, direction, distance);
}

/* Gives the biases back what the update took from their covariance, and keeps them from moving. */
static void hold_biases(belief *b, state_vector *cross, real information) {
    state_vector held = {{0}};
    for (int i = STATE_GYRO_BIAS; i < STATE_OFFSETS; i++) {
        held.at[i] = cross->at[i];
        cross->at[i] = 0;
    }
    dinekf_covariance_add_outer(&b->p, &held, information);
}

/* The error is multiplied by I - K H. The rest of the team learns nothing, which is safe. */
static void carry_update(state_vector *carried, const jacobian *h, const state_vector *cross,
                         real information) {
    for (int j = 0; j < STATE_OFFSETS; j++) {
        state_vector column = {{0}};
        for (int i = 0; i < STATE_OFFSETS; i++)
            column.at[i] = carried[i].at[j];
        const real seen = information * jacobian_apply(h, &column);
        for (int i = 0; i < STATE_OFFSETS; i++)
            carried[i].at[j] -= cross->at[i] * seen;
    }
}

PER_CPU static void update(belief *restrict b, const observation *restrict seen,
                           const error_model *restrict noise, bool holds_biases,
                           innovation *restrict result) {
    state_vector cross;
    result->residual = seen->residual;
    result->predicted_variance = covariance_project(&b->p, &seen->h, &cross) +
                                 curvature_variance(seen, belief_position_covariance(b));
    result->weighed = weigh(seen->residual, result->predicted_variance, noise);
    covariance_add_outer(&b->p, &cross, -result->weighed.information);
    if (holds_biases)
        hold_biases(b, &cross, result->weighed.information);
    if (b->carried)
        carry_update(b->carried, &seen->h, &cross, result->weighed.information);
    move(b, &cross, result->weighed.gain);
}

void dinekf_belief_update(belief *b, const observation *seen, const error_model *noise,
                          bool holds_biases, innovation *result) {
    update(b, seen, noise, holds_biases, result);
}

void dinekf_belief_fuse(belief *b, int rule, neighbour *neighbours, int count) {
    state_vector correction;
    if (dinekf_fuse(&b->p, rule, neighbours, count, &correction))
        dinekf_belief_move(b, &correction, 1);
}

void dinekf_belief_copy(belief *to, const belief *from) {
    memcpy(to, from, offsetof(belief, p));
    to->carried = NULL;
    dinekf_covariance_copy(&to->p, &from->p);
}

static void shear(belief *b, real sign) {
    b->carried = NULL;
    dinekf_covariance_shear(&b->p, STATE_VELOCITY, vec3_scale(b->nav.pose.velocity, sign));
    dinekf_covariance_shear(&b->p, STATE_POSITION, vec3_scale(b->nav.pose.position, sign));
}

void dinekf_belief_to_ordinary(belief *b) {
    shear(b, -1);
}

void dinekf_belief_to_invariant(belief *b) {
    shear(b, 1);
}

void dinekf_belief_merge(belief *into, const belief *other) {
    const real heavier = real_max(into->log_weight, other->log_weight);
    const real own = real_exp(into->log_weight - heavier),
               theirs = real_exp(other->log_weight - heavier);
    const real share = theirs / (own + theirs);
    const se23_tangent apart = dinekf_navigation_difference(&into->nav, &other->nav);
    const se23 *pose = &into->nav.pose;
    state_vector error = {{0}};
    vec3_put(apart.rotation, error.at + STATE_ROTATION);
    vec3_put(vec3_add(apart.velocity, vec3_cross(pose->velocity, apart.rotation)),
             error.at + STATE_VELOCITY);
    vec3_put(vec3_add(apart.position, vec3_cross(pose->position, apart.rotation)),
             error.at + STATE_POSITION);
    vec3_put(vec3_sub(other->nav.gyro_bias, into->nav.gyro_bias), error.at + STATE_GYRO_BIAS);
    vec3_put(vec3_sub(other->nav.accel_bias, into->nav.accel_bias), error.at + STATE_ACCEL_BIAS);
    for (int i = STATE_OFFSETS; i < into->p.size; i++)
        error.at[i] = other->offsets[i - STATE_OFFSETS] - into->offsets[i - STATE_OFFSETS];

    for (int i = 0; i < into->p.size; i++)
        for (int j = 0; j < into->p.size; j++)
            into->p.row[i].at[j] += share * (other->p.row[i].at[j] - into->p.row[i].at[j]);
    dinekf_covariance_add_outer(&into->p, &error, share * (1 - share));
    dinekf_belief_move(into, &error, share);
    into->carried = NULL;
    into->log_weight = heavier + real_log(own + theirs);
}
