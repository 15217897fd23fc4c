/* A position from the latest measurement on each link, with no prior. */
#ifndef DINEKF_FILTER_FIX_H
#define DINEKF_FILTER_FIX_H

#include "filter/estimator.h"

typedef struct {
    uint8_t waiting; /* DINEKF_WAITING_ flags; 0 if there is a fix */
    int count;       /* 2 if a mirror image fits as well */
    position_fix places[2];
    real misfit[2]; /* the sum of squared normalised residuals, each capped */
    int redundancy; /* agreeing measurements beyond the three needed */
    real leader_misfit;
} fix_result;

fix_result dinekf_find_fix(const estimator *e);

/* Shows on each link how it misses `place`, for when there is no estimate to compare with. */
void dinekf_fix_blame_links(estimator *e, vec3 place);

#endif
