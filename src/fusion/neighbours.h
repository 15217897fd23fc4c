/* Step 3 of the paper: fusing neighbours whose errors are correlated with ours in unknown ways. */
#ifndef DINEKF_FUSION_NEIGHBOURS_H
#define DINEKF_FUSION_NEIGHBOURS_H

#include "dinekf/dinekf.h"
#include "linalg/covariance.h"

enum { MOST_NEIGHBOURS = DINEKF_MAX_NEIGHBOURS };

/* One scalar measurement that involves a neighbour. */
typedef struct {
    vec3 rotation, position; /* its Jacobian with respect to our error */
    real residual;
    real noise_variance; /* the sensor's, independent of both estimates */
    real peer_variance;  /* the neighbour's uncertainty, seen through the measurement */
    real weight;         /* the share of the intersection that it gets */
} neighbour;

/* Chooses the neighbours' weights for DINEKF_FUSION_SPLIT or DINEKF_FUSION_PAPER, and returns
 * what is left for the robot's own estimate. The origin must be at the robot. */
real dinekf_choose_weights(const covariance *p, int rule, neighbour *neighbours, int count);

/* Updates the covariance and the weights, and sets the correction. False if nothing changed. */
bool dinekf_fuse(covariance *p, int rule, neighbour *neighbours, int count,
                 state_vector *correction);

/* The variances that the weight leaves alone, and that it divides. */
static inline real independent_variance(const neighbour *n, int rule) {
    return rule == DINEKF_FUSION_PAPER ? 0 : n->noise_variance;
}

static inline real correlated_variance(const neighbour *n, int rule) {
    return rule == DINEKF_FUSION_PAPER ? n->noise_variance + n->peer_variance : n->peer_variance;
}

#endif
