/* What is reported of a robot that has both a filtered and a rough estimate. None of it goes back
 * into the filter. */
#ifndef DINEKF_FILTER_JOINT_HEDGE_H
#define DINEKF_FILTER_JOINT_HEDGE_H

#include "filter/joint/joint.h"

/* One rough pose in the body frame of another, with a velocity as unsure as `speed` suggests. */
void dinekf_rough_summary(const rough_pose *reference, const rough_pose *own, real speed,
                          summary *out);

/* Replaces the filtered estimate with a mixture of the two. They come from the same measurements,
 * so the mixture is never surer than the surer of them. `unsighted` is the time since any bearing
 * was taken. */
void dinekf_hedge(summary *filtered, const summary *rough, real unsighted);

#endif
