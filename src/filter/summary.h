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

/* Predicts to a time at or after the estimator's, which it leaves as it is. */
void dinekf_summarise(const estimator *e, int64_t time_ns, belief *scratch, summary *out);

static inline mat3 summary_block(const summary *s, int row, int column) {
    return (mat3){{vec3_at(&s->covariance.at[row][column]),
                   vec3_at(&s->covariance.at[row + 1][column]),
                   vec3_at(&s->covariance.at[row + 2][column])}};
}

#endif
