/* Making the first beliefs: from the caller's start, or from gravity and a position fix. */
#ifndef DINEKF_FILTER_STARTUP_H
#define DINEKF_FILTER_STARTUP_H

#include "filter/fix.h"

void dinekf_try_start(estimator *e);

/* Starts again at the fix. The attitude and the biases are kept if they can still be trusted. */
void dinekf_restart(estimator *e, const fix_result *fix, bool trust_attitude);

#endif
