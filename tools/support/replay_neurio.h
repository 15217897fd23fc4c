/* The network's results in the form that the tools write and score. */
#ifndef DINEKF_TOOLS_REPLAY_NEURIO_H
#define DINEKF_TOOLS_REPLAY_NEURIO_H

#include "dinekf/dinekf.h"
#include "support/replay.h"

estimate_row row_of_neurio_pose(const dinekf_neurio_pose *pose, uint32_t robot);

#endif
