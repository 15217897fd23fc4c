/* Anchors in one plane cannot tell a robot from its mirror image. A belief that straddles the
 * plane is cut there, and each half follows its own side until the measurements choose. */
#ifndef DINEKF_FILTER_MIRROR_H
#define DINEKF_FILTER_MIRROR_H

#include "filter/estimator.h"

void dinekf_guard_mirror(estimator *e);

#endif
