/* Making the first beliefs: from the caller's start, or from gravity and a position fix. */
#ifndef DINEKF_FILTER_STARTUP_H
#define DINEKF_FILTER_STARTUP_H

#include "filter/fix.h"

void dinekf_try_start(estimator *e);

/* Uses the caller's start now, or as soon as the IMU allows. */
void dinekf_take_start(estimator *e, const given_start *start);

/* Starts from one estimate, whose errors are independent and the same along each axis. */
void dinekf_start_at(estimator *e, const navigation *nav, real rotation_sigma, real velocity_sigma,
                     real position_sigma);

/* Starts again at the fix. The attitude and the biases are kept if they can still be trusted. */
void dinekf_restart(estimator *e, const fix_result *fix, bool trust_attitude);

#endif
