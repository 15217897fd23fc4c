#include "support/swarm/feed.h"

bool swarm_next_rows(swarm *team, int64_t until_ns, recording *rows, failure *why) {
    rows->imu.count = rows->bearings.count = rows->ranges.count = 0;
    return swarm_advance(team, until_ns, rows, why);
}

size_t swarm_feed(dinekf_neurio *stream, const recording *rows) {
    size_t refused = 0;
    for (size_t i = 0; i < rows->imu.count; i++) {
        const imu_row *row = (const imu_row *)rows->imu.rows + i;
        refused += dinekf_neurio_add_imu(stream, row->stamp.time_ns, row->robot, row->gyro,
                                         row->accel) != DINEKF_OK;
    }
    for (size_t i = 0; i < rows->bearings.count; i++) {
        const bearing_row *row = (const bearing_row *)rows->bearings.rows + i;
        refused += dinekf_neurio_add_bearing(stream, row->stamp.time_ns, row->from, row->to,
                                             row->direction) != DINEKF_OK;
    }
    for (size_t i = 0; i < rows->ranges.count; i++) {
        const range_row *row = (const range_row *)rows->ranges.rows + i;
        refused += dinekf_neurio_add_range(stream, row->stamp.time_ns, row->from, row->to,
                                           row->range, NULL, NULL) != DINEKF_OK;
    }
    return refused;
}

trajectory_pose swarm_relative_pose(swarm *team, uint32_t reference, uint32_t index,
                                    int64_t time_ns) {
    const trajectory_pose origin = swarm_pose(team, reference, time_ns);
    trajectory_pose pose = swarm_pose(team, index, time_ns);
    double offset[3], back[9];
    subtract3(pose.position, origin.position, offset);
    unrotate3(origin.rotation, offset, pose.position);
    dinekf_so3_inverse(origin.rotation, back);
    dinekf_so3_compose(back, pose.rotation, pose.rotation);
    return pose;
}

double swarm_bearing_error(swarm *team, const bearing_row *row) {
    const trajectory_pose target = swarm_relative_pose(
        team, row->from - SWARM_FIRST_ID, row->to - SWARM_FIRST_ID, row->stamp.time_ns);
    const double *offset = target.position;
    return acos(fmax(-1, fmin(dot3(offset, row->direction) / sqrt(dot3(offset, offset)), 1)));
}

double swarm_range_error(swarm *team, const range_row *row) {
    const trajectory_pose from = swarm_pose(team, row->from - SWARM_FIRST_ID, row->stamp.time_ns);
    const trajectory_pose to = swarm_pose(team, row->to - SWARM_FIRST_ID, row->stamp.time_ns);
    return row->range - distance3(from.position, to.position);
}
