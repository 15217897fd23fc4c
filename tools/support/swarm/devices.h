/* The simulator's state, shared by its source files. */
#ifndef DINEKF_TOOLS_SWARM_DEVICES_H
#define DINEKF_TOOLS_SWARM_DEVICES_H

#include "support/swarm/swarm.h"

typedef struct {
    random_source random;
    int64_t next_ns, period_ns, latency_ns; /* `next_ns` is when the next row arrives */
} sensor_clock;

typedef struct {
    double noise, walk; /* sigma per sample */
    double bias[3], distortion[9];
} inertial_sensor;

typedef struct {
    double distance_squared;
    uint32_t index;
} neighbour;

typedef struct {
    trajectory path;
    trajectory_pose pose; /* at `pose_ns` */
    int64_t pose_ns;
    sensor_clock imu, camera, radio;
    inertial_sensor gyro, accel;
    double bearing_noise, misalignment[9];
    double view_axis[3], least_view_cosine;
    double range_noise, range_offset;
    uint32_t *nearest;
    int64_t nearest_second;
} device;

typedef struct {
    trajectory path;
    double radius, position[3];
} obstacle;

struct swarm {
    swarm_plan plan;
    device *devices;
    obstacle obstacles[SWARM_MAX_OBSTACLES];
    int64_t obstacles_ns;
    uint32_t *nearest;
    neighbour *candidates;
};

/* Whether the fault strikes the pair (a, b) at this time. If so, `episode` gives the same numbers
 * for as long as it lasts. It keeps no state, so that a sparse team costs nothing per pair. */
bool swarm_fault(const swarm *team, fault_kind kind, uint32_t a, uint32_t b, int64_t time_ns,
                 random_source *episode);

/* One tick of a robot's camera or radio. */
bool swarm_look(swarm *team, uint32_t observer, row_stamp stamp, recording *data, failure *why);
bool swarm_range(swarm *team, uint32_t observer, row_stamp stamp, recording *data, failure *why);

#endif
