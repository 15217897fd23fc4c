/* Noticing that the estimate is lost or wrong, and starting again. */
#ifndef DINEKF_FILTER_RECOVERY_H
#define DINEKF_FILTER_RECOVERY_H

#include "filter/estimator.h"

void dinekf_recover_if_lost(estimator *e);

/* The part of that which needs no fix: widening a covariance that the residuals belie. */
void dinekf_relieve_strain(estimator *e);

static inline void recovery_note_pull(recovery_state *state, const observation *seen,
                                      const innovation *result) {
    const vec3 along = seen->h.position;
    state->pull = vec3_add_scaled(state->pull, along, result->weighed.gain);
    state->pull_covariance = mat3_add(
        state->pull_covariance,
        mat3_outer(along, vec3_scale(along, (result->weighed.direct + result->weighed.reflected) *
                                                result->weighed.direct_information)));
}

#endif
