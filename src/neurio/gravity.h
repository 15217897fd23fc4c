/* A complementary filter for gravity, which also defines a robot's canonical frame.
 *
 * The frame's z points up. It starts as the least tilt of the body frame, and then keeps its
 * heading by the gyro: the least tilt itself would swing wildly for an upside-down IMU. */
#ifndef DINEKF_NEURIO_GRAVITY_H
#define DINEKF_NEURIO_GRAVITY_H

#include "neurio/imu_track.h"

typedef struct {
    mat3 canonical; /* body to canonical frame */
    vec3 drift;     /* the integral of specific force, in the end level and leaky; m/s */
    vec3 revision;  /* of the first guess; rad */
    vec3 gyro_bias;
    mat3 smoothed, smoothed_rate; /* `canonical` through the filter's own low-pass */
    real sag;                     /* the share of g that the upward force has lately lacked */
    real age;                     /* s, up to a minute */
} gravity_filter;

/* Readies the filter for a first update with the same window. */
void dinekf_gravity_start(gravity_filter *filter, const imu_window *window);

/* False if its idea of up has proved so wrong that nothing built on it should be kept. */
bool dinekf_gravity_update(gravity_filter *filter, const imu_window *window);

#endif
