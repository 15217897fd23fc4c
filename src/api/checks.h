/* Argument checks that several calls share. */
#ifndef DINEKF_API_CHECKS_H
#define DINEKF_API_CHECKS_H

#include "dinekf/dinekf.h"
#include "linalg/scalar.h"

#define FARTHEST_COORDINATE 1e8 /* m */
#define GREATEST_SPEED 1e4      /* m/s */

#define LONGEST_RANGE 1e4       /* m */
#define LONGEST_LEVER_ARM 100.0 /* m */
#define FARTHEST_AHEAD_NS INT64_C(1000000000)

static inline dinekf_status check_vector(const double v[3], double most) {
    if (!v)
        return DINEKF_NULL_ARGUMENT;
    if (fabs(v[0]) <= most && fabs(v[1]) <= most && fabs(v[2]) <= most)
        return DINEKF_OK;
    return all_finite(v, 3) ? DINEKF_OUT_OF_BOUNDS : DINEKF_NOT_FINITE;
}

/* Gives a capacity of zero its usual value, and says whether it is then within bounds. */
static inline bool settle(uint32_t *value, uint32_t usual, uint32_t least, uint32_t most) {
    *value = *value ? *value : usual;
    return *value >= least && *value <= most;
}

/* The limit on stamps keeps their differences from overflowing. */
static inline dinekf_status check_imu(int64_t time_ns, const double gyro[3],
                                      const double accel[3]) {
    const int64_t latest_ns = INT64_C(4600000000000000000);
    dinekf_status status = check_vector(gyro, 5e3);
    status = status ? status : check_vector(accel, 1e5);
    if (status)
        return status == DINEKF_OUT_OF_BOUNDS ? DINEKF_BAD_IMU : status;
    return time_ns > latest_ns || time_ns < -latest_ns ? DINEKF_OUT_OF_BOUNDS : DINEKF_OK;
}

#endif
