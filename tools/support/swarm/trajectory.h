/* Smooth random trajectories that can be read at any time, in constant memory. */
#ifndef DINEKF_TOOLS_SWARM_TRAJECTORY_H
#define DINEKF_TOOLS_SWARM_TRAJECTORY_H

#include "support/geometry.h"
#include "support/random.h"

/* A quintic B-spline through random knots, so that thrust and its rate are smooth. */
typedef struct {
    uint64_t seed;
    double amplitude, knot_rate, phase;
    double segment, polynomial[6]; /* the piece last read */
} random_curve;

typedef enum { AERIAL, GROUND, HANDHELD, STATIC, PLATFORMS } platform;

typedef struct {
    platform kind;
    double centre[3];
    random_curve roam[3], wander[3], shake[3]; /* m; from slow to fast */
    random_curve sweep[3], wobble[3];          /* rad; roll, pitch and yaw */
    random_curve activity;
    double heading, turn_rate, radius;
    double cycle, cycle_phase, moving_share; /* of stop and go; no stops if the cycle is 0 */
    double mounting[9];                      /* IMU to platform */
} trajectory;

typedef struct {
    double position[3], rotation[9];
} trajectory_pose;

/* A motion within `half_extent` of `centre`. `agility` is 1 for ordinary speeds. */
trajectory trajectory_draw(random_source *random, platform kind, const double centre[3],
                           double half_extent, double agility);
trajectory_pose trajectory_at(trajectory *path, double time);

/* What a perfect IMU reads. */
void trajectory_sense(trajectory *path, double time, double gyro[3], double accel[3]);

/* Uniform in the logarithm. */
double random_scale(random_source *random, double least, double most);

#endif
