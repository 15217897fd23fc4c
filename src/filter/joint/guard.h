/* Starting a floating team from rough outside estimates, and restarting members that it has lost.
 * Such an estimate comes from the same measurements, so it is never fused: it only says where to
 * linearise, under a prior far wider than its own error. */
#ifndef DINEKF_FILTER_JOINT_GUARD_H
#define DINEKF_FILTER_JOINT_GUARD_H

#include "filter/joint/joint.h"

/* Makes sure that the reference is tied. If it was not, the whole team starts afresh. */
bool dinekf_guard_reference(joint *team, joint_member *reference, const rough_pose *rough);

/* `rough` is null if nothing is known of the member. `elapsed` is the frame's length in seconds. */
void dinekf_guard_member(joint *team, joint_member *reference, joint_member *m,
                         const rough_pose *rough, real elapsed);

/* How much a measurement between two members with rough poses deserves to be believed, from 0 to 1.
 * `since` is how each has moved since its stamp. */
real dinekf_guard_trust(const joint_event *between, const movement since[2]);

#endif
