/* The one estimate that is reported for all hypotheses together. */
#ifndef DINEKF_FILTER_SUMMARY_H
#define DINEKF_FILTER_SUMMARY_H

#include "filter/estimator.h"

typedef struct {
    real at[POSE_STATES][POSE_STATES];
} pose_covariance;

typedef struct {
    navigation nav;          /* the leader's attitude and biases, the weighted mean of the rest */
    vec3 rate, acceleration; /* in the world frame */
    pose_covariance covariance; /* ordinary, and wide enough for every hypothesis */
} summary;

/* A prediction leaves the offsets out, so its scratch belief may end before their rows. */
#define SCRATCH_BELIEF_SIZE (sizeof(belief) - MOST_OFFSETS * sizeof(state_vector))

/* Predicts to a time at or after the estimator's, which it leaves as it is. */
void dinekf_summarise(const estimator *e, int64_t time_ns, belief *scratch, summary *out);

static inline mat3 summary_block(const summary *s, int row, int column) {
    return (mat3){{vec3_at(&s->covariance.at[row][column]),
                   vec3_at(&s->covariance.at[row + 1][column]),
                   vec3_at(&s->covariance.at[row + 2][column])}};
}

/* The antenna's error is the position's, plus the rotation's over the lever arm. */
static inline mat3 antenna_covariance(const summary *s, vec3 lever) {
    const mat3 swing = mat3_skew(vec3_scale(lever, -1));
    const mat3 cross = mat3_mul(swing, summary_block(s, STATE_ROTATION, STATE_POSITION));
    return mat3_add(mat3_add(summary_block(s, STATE_POSITION, STATE_POSITION),
                             mat3_add(cross, mat3_transpose(cross))),
                    mat3_congruence(swing, summary_block(s, STATE_ROTATION, STATE_ROTATION)));
}

#endif
