/* Smooth motions with exact derivatives, so that a simulated IMU has no error but its noise. */
#ifndef DINEKF_TOOLS_MOTION_H
#define DINEKF_TOOLS_MOTION_H

#include "support/random.h"

typedef struct {
    double amplitude, frequency, phase; /* amplitude sin(frequency t + phase) */
} wave;

typedef struct {
    double centre, drift; /* centre + drift t */
    wave waves[2];
} motion_axis;

enum { AXIS_X, AXIS_Y, AXIS_Z, AXIS_HEADING, AXIS_PITCH, AXIS_ROLL, MOTION_AXES };

typedef struct {
    motion_axis axes[MOTION_AXES];
    double rest;        /* if positive, it stands this long and then gathers speed over 2 s */
    double mounting[3]; /* the rotation vector from the IMU to the vehicle */
} motion;

typedef struct {
    double position[3], velocity[3], quaternion[4], rotation[9];
    double gyro[3], accel[3]; /* what a perfect IMU reads */
} motion_state;

motion_state motion_at(const motion *m, double time);

/* Two waves of 0.3 to 1.2 rad/s on each axis: 3, 3 and 1.2 m about a point within 2 m of `centre`,
 * 2 rad of heading and 0.3 rad of tilt. */
motion motion_wandering(random_source *random, const double centre[3]);

#endif
