/* One simulated robot and its filter, for tests that read as stories: set the scene, run, change
 * something, run on, check.
 *
 * By default there are 8 anchors on the corners of a 10 x 6 x 3 m room, the IMU runs at 100 Hz,
 * and each anchor is ranged at 10 Hz with 0.1 m of noise, one after another. */
#ifndef DINEKF_TESTS_SCENARIO_H
#define DINEKF_TESTS_SCENARIO_H

#include "harness.h"
#include "support/geometry.h"
#include "support/motion.h"
#include "support/score.h"

enum { ROBOT = 101, TAG = 201, MOST_ANCHORS = 32 };

#define SECONDS(s) ((int64_t)llround((s)*1e9))

typedef struct {
    motion path;
    double carried[3]; /* added to the path; the IMU does not feel it */
    int64_t epoch_ns;

    double imu_rate, gyro_noise, accel_noise, gyro_bias[3], accel_bias[3];
    double gyro_scale, accel_scale, accel_limit;
    bool imu_silent;

    int anchor_count;
    double anchors[MOST_ANCHORS][3], range_errors[MOST_ANCHORS];
    double range_rate, range_noise, spike_share, reach;
    double lever_arm[3]; /* of the radio TAG, which is used if this is not zero */
    bool ranges_silent, time_differences;

    uint32_t id;
    dinekf_filter *filter;
    random_source random;
    double time;
    long samples, ranges;
    score_sums errors;          /* at 10 Hz, since the last scenario_run */
    double worst_valid_heading; /* rad, since the start */
} scenario;

/* The robot wanders through the room. Change the fields, then call scenario_begin. */
scenario scenario_make(uint64_t seed);

/* Creates the filter and gives it the anchors and the tag, but no start. */
void scenario_begin(scenario *s);
void scenario_give_start(scenario *s);
dinekf_start start_at(const motion_state *truth); /* with the default sigmas */
void scenario_set(scenario *s, const char *name, double value);

/* Runs on, and returns the errors over that time. */
score_figures scenario_run(scenario *s, double seconds);
void scenario_end(scenario *s);

/* The RMS level acceleration over the first ten seconds of motion. It is what reveals heading. */
double liveliness(const motion *path);

/* A circle about the room's centre, after standing still for `rest` seconds. */
motion circle(double radius, double rate, double heading, double rest);

void score_against(score_sums *sums, const motion_state *truth, const dinekf_estimate *estimate);

int64_t scenario_now(const scenario *s);
motion_state scenario_truth(const scenario *s);
dinekf_estimate scenario_estimate(const scenario *s);
dinekf_health scenario_health(const scenario *s);
dinekf_link scenario_link(const scenario *s, uint32_t far_radio);
double position_error(const scenario *s);
double heading_error(const scenario *s);                                /* rad, not negative */
double position_sigma(const dinekf_estimate *estimate);                 /* the root of the trace */
bool same_estimate(const dinekf_estimate *a, const dinekf_estimate *b); /* bit for bit */

/* Fails the test if a variance is not positive. */
double least_correlation_eigenvalue(const dinekf_estimate *estimate);

#endif
