/* What is known of robots without any measurement: one at rest does not turn, and none keeps
 * gaining speed for ever. */
#ifndef DINEKF_FILTER_PRIORS_H
#define DINEKF_FILTER_PRIORS_H

#include "filter/estimator.h"

void dinekf_apply_priors(estimator *e);

/* The caller says that the robot stands still, so the gyro reads its bias. */
void dinekf_apply_zero_rate(estimator *e);

/* The variance of each component of a velocity of which nothing else is known. */
static inline real unknown_velocity_variance(const estimator *e) {
    return real_max(square(e->settings->typical_speed), e->speed_squared);
}

#endif
