/* Fusing two whole estimates of the same states. */
#ifndef DINEKF_FUSION_PAIR_H
#define DINEKF_FUSION_PAIR_H

#include <stdbool.h>

typedef enum { PAIR_PLAIN, PAIR_SPLIT, PAIR_INVERSE } pair_rule;

typedef struct {
    const double *mean, *correlated;
    const double *independent; /* null unless the rule is PAIR_SPLIT */
} split_estimate;

typedef struct {
    double *mean, *covariance;
    double *independent, *weight; /* may be null */
} fused_estimate;

/* False, with `out` untouched, unless both covariances are positive definite. */
bool dinekf_fuse_pair(pair_rule rule, int n, const split_estimate *a, const split_estimate *b,
                      const fused_estimate *out);

#endif
