/* Late input, odd stamps and odd clocks. */
#include <stdlib.h>

#include "scenario.h"

typedef struct {
    double arrival, time;
    int anchor; /* -1 for an IMU sample */
    double range;
    motion_state felt;
} input;

enum { SAMPLES = 1500, INPUTS = 2 * SAMPLES };

static int by_arrival(const void *a, const void *b) {
    return COMPARE(((const input *)a)->arrival, ((const input *)b)->arrival);
}

/* At 3 m/s. Every fourth range shares its stamp with an IMU sample. */
static void make_inputs(scenario *s, input *inputs, double most_delay, bool imu_is_late) {
    random_source delays = random_seeded(7);
    s->path = circle(2, 1.5, 1, 0);
    for (int i = 0; i < INPUTS; i++) {
        input *in = &inputs[i];
        const int sample = i / 2;
        in->anchor = i % 2 ? sample % 8 : -1;
        in->time = sample / 100.0 + (i % 2 && sample % 4 ? 0.004 : 0);
        in->felt = motion_at(&s->path, in->time);
        in->range =
            distance3(in->felt.position, s->anchors[sample % 8]) + random_normal(&s->random, 0.1);
        const bool is_late = i > 0 && (i % 2 || imu_is_late);
        in->arrival =
            in->time + 1e-9 * i + is_late * random_uniform(&delays, most_delay / 7.5, most_delay);
    }
    qsort(inputs, INPUTS, sizeof *inputs, by_arrival);
}

static dinekf_estimate play(double most_delay, bool imu_is_late, bool inquisitive,
                            uint32_t history) {
    static input inputs[INPUTS];
    scenario s = scenario_make(1);
    make_inputs(&s, inputs, most_delay, imu_is_late);
    ASSERT_OK(dinekf_filter_create(
        ROBOT, &(dinekf_filter_capacity){sizeof(dinekf_filter_capacity), .history = history},
        &s.filter));
    for (uint32_t i = 0; i < 8; i++)
        ASSERT_OK(dinekf_filter_set_anchor(s.filter, i, s.anchors[i]));
    dinekf_outcome outcome = {.size = sizeof outcome};
    dinekf_estimate estimate = {.size = sizeof estimate};
    for (const input *in = inputs; in < inputs + INPUTS; in++) {
        if (in->anchor < 0)
            ASSERT_OK(
                dinekf_filter_add_imu(s.filter, SECONDS(in->time), in->felt.gyro, in->felt.accel));
        else
            ASSERT_OK(dinekf_filter_add_range(s.filter, SECONDS(in->time), ROBOT,
                                              (uint32_t)in->anchor, in->range, DINEKF_DEFAULT_SIGMA,
                                              inquisitive ? &outcome : NULL));
        if (inquisitive && in->anchor < 0 && in->time > 1) {
            ASSERT_OK(dinekf_filter_estimate(s.filter, &estimate));
            REQUIRE(estimate.time_ns >= SECONDS(in->time), "the newest pose is not at hand");
        }
    }
    ASSERT_STATUS(dinekf_filter_add_range(s.filter, SECONDS(13), ROBOT, 0, 5, 0.1, NULL),
                  DINEKF_TOO_OLD);
    s.time = (SAMPLES - 1) / 100.0;
    ASSERT_OK(dinekf_filter_estimate_at(s.filter, SECONDS(s.time), &estimate));
    ASSERT_CLOSE(estimate.position, scenario_truth(&s).position, 3, 0.2);
    scenario_end(&s);
    return estimate;
}

#ifdef DINEKF_COMPACT
START_TEST(late_and_shuffled_input_gives_the_same_estimate) {
    const dinekf_estimate in_order = play(0, false, false, 0),
                          shuffled = play(0.15, false, _i & 1, _i & 2 ? 8 : 0);
    ASSERT_CLOSE(in_order.position, shuffled.position, 3, 0.005);
    ASSERT_BETWEEN(0.95, position_sigma(&shuffled) / position_sigma(&in_order), 1.05);
}
END_TEST
#else
START_TEST(late_and_shuffled_input_gives_the_same_estimate) {
    const dinekf_estimate in_order = play(0, false, false, 0),
                          shuffled = play(0.15, _i & 1, _i & 2, 0);
    ck_assert(same_estimate(&in_order, &shuffled));
}
END_TEST
#endif

START_TEST(a_tiny_history_loses_nothing_that_comes_in_order) {
    const dinekf_estimate roomy = play(0, false, false, 0), cramped = play(0, false, true, 8);
    ck_assert(same_estimate(&roomy, &cramped));
}
END_TEST

START_TEST(the_epoch_changes_nothing) {
    const int64_t epochs[] = {INT64_C(4294960000000), INT64_C(1798900000123456789),
                              INT64_C(-5000000000)};
    scenario from_zero = scenario_make(2), later = from_zero;
    later.epoch_ns = epochs[_i];
    scenario_begin(&from_zero);
    scenario_begin(&later);
    scenario_run(&from_zero, 15);
    scenario_run(&later, 15);
    dinekf_estimate expected = scenario_estimate(&from_zero), got = scenario_estimate(&later);
    got.time_ns -= later.epoch_ns;
    ck_assert(same_estimate(&expected, &got));
    scenario_end(&from_zero);
    scenario_end(&later);
}
END_TEST

START_TEST(the_pose_is_predicted_to_any_recent_time) {
    scenario s = scenario_make(3);
    scenario_begin(&s);
    scenario_run(&s, 20);
    dinekf_estimate then = scenario_estimate(&s), estimate = {.size = sizeof estimate};
    ASSERT_OK(dinekf_filter_estimate_at(s.filter, then.time_ns + SECONDS(0.15), &estimate));
    ASSERT_AT_LEAST(position_sigma(&estimate), position_sigma(&then));
    scenario_run(&s, 0.15);
    ASSERT_CLOSE(estimate.position, scenario_truth(&s).position, 3, 0.15);
    ASSERT_OK(dinekf_filter_estimate_at(s.filter, then.time_ns, &estimate));
#ifdef DINEKF_COMPACT
    ASSERT_CLOSE(estimate.position, then.position, 3, 0.08); /* later ranges have a say */
#else
    ck_assert(same_estimate(&then, &estimate));
#endif
    ASSERT_STATUS(dinekf_filter_estimate_at(s.filter, then.time_ns - SECONDS(1), &estimate),
                  DINEKF_TOO_OLD);
    ASSERT_STATUS(dinekf_filter_estimate_at(s.filter, then.time_ns + SECONDS(2), &estimate),
                  DINEKF_TOO_NEW);
    scenario_end(&s);
}
END_TEST

START_TEST(one_wild_stamp_blocks_nothing) {
    const double leads[] = {3600, 3600, 0.9};
    scenario s = scenario_make(4);
    scenario_begin(&s);
    if (_i > 0)
        scenario_run(&s, 10);
    const motion_state felt = scenario_truth(&s);
    const int64_t wild_ns = scenario_now(&s) + SECONDS(leads[_i]);
    ASSERT_STATUS(dinekf_filter_add_imu(s.filter, wild_ns, felt.gyro, felt.accel),
                  _i == 1 ? DINEKF_TOO_NEW : DINEKF_OK);
    ASSERT_STATUS(dinekf_filter_add_range(s.filter, wild_ns, ROBOT, 0, 5, 0.1, NULL),
                  _i == 1 ? DINEKF_TOO_NEW : DINEKF_OK);
    const score_figures errors = scenario_run(&s, 5);
    ASSERT_AT_LEAST(errors.coverage, 0.9);
    ASSERT_AT_MOST(errors.position_rmse, 0.2);
    scenario_end(&s);
}
END_TEST

START_TEST(a_rewound_clock_is_reported_and_a_reset_recovers) {
    scenario s = scenario_make(5);
    scenario_begin(&s);
    scenario_run(&s, 15);
    s.epoch_ns -= SECONDS(100);
    scenario_run(&s, 0.1);
    ck_assert(scenario_health(&s).faults & DINEKF_FAULT_CLOCK_REWOUND);
    ck_assert(!(scenario_health(&s).validity & DINEKF_POSITION_VALID));
    ASSERT_OK(dinekf_filter_reset(s.filter));
    scenario_run(&s, 2);
    ck_assert_uint_eq(scenario_health(&s).faults, 0);
    ASSERT_AT_MOST(position_error(&s), 0.3);
    scenario_end(&s);
}
END_TEST

START_TEST(repeated_stamps_and_bursts_are_harmless) {
    scenario s = scenario_make(6);
    s.imu_silent = true;
    scenario_begin(&s);
    for (int burst = 0; burst < 750; burst++) {
        scenario_run(&s, 0.04);
        for (int i = 0; i < 4; i++) {
            const motion_state felt = motion_at(&s.path, s.time - 0.01 * (3 - i));
            ASSERT_OK(dinekf_filter_add_imu(s.filter, scenario_now(&s) - _i * 1000 * (3 - i),
                                            felt.gyro, felt.accel));
        }
    }
    ASSERT_AT_MOST(position_error(&s), 0.2);
    ASSERT_AT_MOST(heading_error(&s), 5 * DEGREE);
    scenario_end(&s);
}
END_TEST

START_TEST(a_gap_is_reported_and_widens_the_covariance) {
    const double gaps[] = {0.5, 0.5, 3, 30};
    scenario s = scenario_make((uint64_t)_i + 7);
    scenario_begin(&s);
    scenario_run(&s, 20);
    const dinekf_estimate before = scenario_estimate(&s);
    s.imu_silent = true;
    s.ranges_silent = _i == 0;
    scenario_run(&s, gaps[_i]);
    s.imu_silent = s.ranges_silent = false;
    scenario_run(&s, 0.02);
    if (gaps[_i] < 10) {
        const dinekf_estimate after = scenario_estimate(&s);
        ck_assert(scenario_health(&s).faults & DINEKF_FAULT_IMU_GAP);
        ck_assert_uint_eq(scenario_health(&s).imu_gaps, 1);
        ASSERT_AT_LEAST(after.covariance[20], 10 * before.covariance[20]);
        ASSERT_AT_MOST(position_error(&s), 3 * position_sigma(&after));
    }
    scenario_run(&s, 2);
    const score_figures errors = scenario_run(&s, 15);
    ASSERT_AT_MOST(errors.position_rmse, 0.15);
    ASSERT_AT_MOST(errors.position_nees, 6);
    ASSERT_AT_MOST(s.worst_valid_heading, 20 * DEGREE);
    scenario_end(&s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, late_and_shuffled_input_gives_the_same_estimate, 0, 4);
    tcase_add_test(tests, a_tiny_history_loses_nothing_that_comes_in_order);
    tcase_add_loop_test(tests, the_epoch_changes_nothing, 0, 3);
    tcase_add_test(tests, the_pose_is_predicted_to_any_recent_time);
    tcase_add_loop_test(tests, one_wild_stamp_blocks_nothing, 0, 3);
    tcase_add_test(tests, a_rewound_clock_is_reported_and_a_reset_recovers);
    tcase_add_loop_test(tests, repeated_stamps_and_bursts_are_harmless, 0, 2);
    tcase_add_loop_test(tests, a_gap_is_reported_and_widens_the_covariance, 0, 4);
}
