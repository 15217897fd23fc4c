/* Argument checks that several calls share. */
#ifndef DINEKF_API_CHECKS_H
#define DINEKF_API_CHECKS_H

#include "dinekf/dinekf.h"
#include "linalg/scalar.h"

#define FARTHEST_COORDINATE 1e8 /* m */
#define GREATEST_SPEED 1e4      /* m/s */

static inline dinekf_status check_vector(const double v[3], double most) {
    if (!v)
        return DINEKF_NULL_ARGUMENT;
    if (fabs(v[0]) <= most && fabs(v[1]) <= most && fabs(v[2]) <= most)
        return DINEKF_OK;
    return all_finite(v, 3) ? DINEKF_OUT_OF_BOUNDS : DINEKF_NOT_FINITE;
}

#endif
