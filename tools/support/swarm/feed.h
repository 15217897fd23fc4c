/* Feeds a simulated team to a stream as time passes, in constant memory. */
#ifndef DINEKF_TOOLS_SWARM_FEED_H
#define DINEKF_TOOLS_SWARM_FEED_H

#include "dinekf/dinekf.h"
#include "support/swarm/swarm.h"

/* Replaces `rows` with those that arrive next, up to `until_ns`. */
bool swarm_next_rows(swarm *team, int64_t until_ns, recording *rows, failure *why);

/* Gives the stream every row, IMU samples first. Returns how many it refused. */
size_t swarm_feed(dinekf_neurio *stream, const recording *rows);

/* The true pose of one robot in the body frame of another, both by index. */
trajectory_pose swarm_relative_pose(swarm *team, uint32_t reference, uint32_t index,
                                    int64_t time_ns);

/* Against the truth: the angle in rad, and the excess in m. */
double swarm_bearing_error(swarm *team, const bearing_row *row);
double swarm_range_error(swarm *team, const range_row *row);

#endif
