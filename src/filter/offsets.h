/* Constant offsets of radios. They become states only once the residuals show that there are any,
 * so well-calibrated radios cost nothing. */
#ifndef DINEKF_FILTER_OFFSETS_H
#define DINEKF_FILTER_OFFSETS_H

#include "filter/estimator.h"

/* A compact build has no room for them, and follows each link's offset by its residuals instead. */
#define HAS_OFFSET_STATES (MOST_OFFSETS > 1)

/* The offset states in one measurement; state 0 stands for none. */
typedef struct {
    int state[2];
    real slope[2];
    real followed; /* the link's own offset */
} offset_terms;

/* An anchor for which no state is free has its offset added to `noise` instead. */
offset_terms dinekf_offset_terms(estimator *e, link *l, error_model *noise);

static inline void offset_terms_apply(const offset_terms *terms, const belief *b,
                                      observation *seen) {
    seen->residual -= terms->followed;
    for (int i = 0; i < 2; i++)
        if (terms->state[i]) {
            seen->residual -= terms->slope[i] * b->offsets[terms->state[i] - STATE_OFFSETS];
            seen->h.extra[i].state = terms->state[i];
            seen->h.extra[i].slope = terms->slope[i];
        }
}

/* What offsets add to each axis of the position, in a build with no states for the anchors'. */
static inline real unlearned_offset_variance(const estimator *e) {
    return HAS_OFFSET_STATES ? 0 : e->offsets.variance;
}

void dinekf_offsets_review(estimator *e);
void dinekf_offsets_forget(estimator *e, uint32_t radio);

/* The leader's estimate; 0 for a radio that has no state. */
real dinekf_learned_offset(const estimator *e, uint32_t radio);

#endif
