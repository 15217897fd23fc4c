/* The paper's baseline: a distributed EKF on a quaternion, with plain errors of rotation, velocity
 * and position. It shares the library's fusion, and reads only the room's recordings. */
#ifndef DINEKF_TOOLS_QDEKF_H
#define DINEKF_TOOLS_QDEKF_H

#include "support/room.h"

/* Appends an estimate_row per robot at 25 Hz. `rule` is one of dinekf_fusion_rule. */
bool qdekf_run(const recording *data, const imu_errors *imu, int32_t rule, table *estimates,
               failure *why);

#endif
