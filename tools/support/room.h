/* The simulated room of the DInEKF study: 10 x 10 x 5 m, with anchors at alternate corners. */
#ifndef DINEKF_TOOLS_ROOM_H
#define DINEKF_TOOLS_ROOM_H

#include "support/scenes.h"

/* The IMU's errors, in the units of the filter's settings. */
typedef struct {
    double gyro_noise, accel_noise;
    double gyro_bias, accel_bias, gyro_walk, accel_walk;
} imu_errors;

#define ROOM_RANGE_SIGMA 0.05

typedef enum { HEAR_ALL, HEAR_HALF, HEAR_TWO } anchor_hearing;

typedef struct {
    const char *name;
    uint32_t robots;
    anchor_hearing hearing; /* all anchors; all or none; two neighbouring ones */
    imu_errors imu;
    uint32_t imu_rate; /* Hz; a multiple of 50 */
} room_scene;

extern const room_scene ROOM_PAPER, ROOM_HALF_ANCHORED, ROOM_TWO_ANCHORS;

/* Null if no room has that name. */
const room_scene *room_named(const char *name);

/* `options.seed` draws the noise, and `motion_seed` the trajectories. */
bool room_simulate(const room_scene *room, const scene_options *options, uint64_t motion_seed,
                   recording *data, table *truth, failure *why);

enum { ROOM_FIRST_ROBOT = 101 };

bool room_robot_is_deaf(const room_scene *room, uint32_t index, uint32_t robots);

#endif
