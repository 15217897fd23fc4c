/* A robot's latest IMU samples, and their integral between two times. */
#ifndef DINEKF_NEURIO_IMU_TRACK_H
#define DINEKF_NEURIO_IMU_TRACK_H

#include "neurio/frame.h"

#define NEURIO_GRAVITY REAL(9.81)

enum { TRACK_CAPACITY = 128 };

typedef struct {
    int64_t time_ns;
    float gyro[3], accel[3];
} track_sample;

typedef struct {
    track_sample ring[TRACK_CAPACITY];
    uint32_t first, count;
} imu_track;

/* In the body frame at the window's start, with gravity and biases left in. */
typedef struct {
    mat3 turn, turn_integral;
    vec3 velocity_step, position_step;
    vec3 rate[WINDOW_STEPS], force[WINDOW_STEPS]; /* means over equal parts of the window */
    real duration, longest_silence;               /* s */
} imu_window;

/* Exact for any two stamps, where a signed difference could overflow. */
static inline real seconds_between(int64_t from_ns, int64_t to_ns) {
    return to_ns >= from_ns ? (real)((uint64_t)to_ns - (uint64_t)from_ns) * REAL(1e-9)
                            : -(real)((uint64_t)from_ns - (uint64_t)to_ns) * REAL(1e-9);
}

static inline const track_sample *track_at(const imu_track *track, uint32_t index) {
    return &track->ring[(track->first + index) % TRACK_CAPACITY];
}

/* Drops the oldest sample if there is no room. Stamps must ascend. */
void dinekf_track_append(imu_track *track, const track_sample *sample);

/* How many samples are stamped no later than `time_ns`. */
uint32_t dinekf_track_count_until(const imu_track *track, int64_t time_ns);

/* Integrates the `duration` s up to `end_ns`, from samples up to then; there must be one. */
imu_window dinekf_track_window(const imu_track *track, int64_t end_ns, real duration);

#endif
