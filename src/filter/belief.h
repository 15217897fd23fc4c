/* One Gaussian over a robot's state: the filter core, and the paper's three steps. */
#ifndef DINEKF_FILTER_BELIEF_H
#define DINEKF_FILTER_BELIEF_H

#include "filter/models/models.h"
#include "filter/robust.h"
#include "fusion/neighbours.h"

typedef struct {
    navigation nav;
    real offsets[MOST_OFFSETS]; /* what radios add to a range, in metres */
    real log_weight;            /* among rival hypotheses */
    /* While this belief is part of a team's covariance: 15 rows that hold the linear map of its
     * error since that was last brought up to date. Whatever is not linear sets it to null. */
    state_vector *carried;
    covariance p;
} belief;

/* What one scalar measurement did. */
typedef struct {
    real residual;
    real predicted_variance; /* the part of its variance that is not the sensor's */
    weighing weighed;
} innovation;

INLINE_UNLESS_COMPACT bool fits_worse(const innovation *a, const innovation *b) {
    return square(a->residual) * b->weighed.variance > square(b->residual) * a->weighed.variance;
}

/* Step 1. The mean moves by navigation_step; this brings the covariance up to it. */
static inline void belief_propagate(belief *b, const process_model *model) {
    dinekf_navigation_propagate(&b->nav, &b->p, b->carried, model);
}

/* Step 2, for one row. With `holds_biases` the IMU's biases learn nothing from it. */
void dinekf_belief_update(belief *b, const observation *seen, const error_model *noise,
                          bool holds_biases, innovation *result);

/* Step 3, for all of a step's rows at once. */
void dinekf_belief_fuse(belief *b, int rule, neighbour *neighbours, int count);

/* Moves the estimate by direction * distance, in the error's coordinates. */
void dinekf_belief_move(belief *b, const state_vector *direction, real distance);

void dinekf_belief_copy(belief *to, const belief *from);

/* Replaces `into` with the one Gaussian that has the pair's weight, mean and covariance. */
void dinekf_belief_merge(belief *into, const belief *other);

/* Switch the covariance between the invariant error and plain differences of velocity and position.
 */
void dinekf_belief_to_ordinary(belief *b);
void dinekf_belief_to_invariant(belief *b);

/* Nearly the ordinary covariance, because the origin follows the robot. */
static inline mat3 belief_position_covariance(const belief *b) {
    return covariance_block(&b->p, STATE_POSITION, STATE_POSITION);
}

static inline real belief_heading_variance(const belief *b) {
    return b->p.row[STATE_HEADING].at[STATE_HEADING];
}

#endif
