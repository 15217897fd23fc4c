/* Rival hypotheses, for what one Gaussian cannot hold: an unknown heading, or a mirror image. */
#ifndef DINEKF_FILTER_BANK_H
#define DINEKF_FILTER_BANK_H

#include "filter/estimator.h"

/* Drops unlikely beliefs, merges those that agree, and puts the likeliest first. */
void dinekf_bank_review(estimator *e);

void dinekf_bank_remove(estimator *e, int index);

/* The squared Mahalanobis distance between two positions. */
real dinekf_separation(const belief *a, const belief *b);

/* The hypotheses still disagree about the heading. */
bool dinekf_bank_is_searching(const estimator *e);

/* What a measurement adds to a hypothesis's log weight. */
real dinekf_evidence(const innovation *seen, const error_model *noise);

/* Counts a jump of the reported pose. */
void dinekf_note_reset(estimator *e, vec3 position_jump, const mat3 *before, const mat3 *after);

#endif
