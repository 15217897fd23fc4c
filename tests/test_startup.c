/* Starting with no pose. */
#include "scenario.h"

static const uint32_t ALL_VALID =
    DINEKF_POSITION_VALID | DINEKF_VELOCITY_VALID | DINEKF_HEADING_VALID;

START_TEST(position_comes_at_rest_and_heading_with_motion) {
    const double headings[] = {30, 90, 180, -135};
    scenario s = scenario_make((uint64_t)_i);
    s.path = circle(1, 1, headings[_i % 4] * DEGREE, 5);
    scenario_begin(&s);
    scenario_run(&s, 1);
    ck_assert(scenario_health(&s).validity & DINEKF_POSITION_VALID);
    ASSERT_AT_MOST(position_error(&s), 0.4);
    scenario_run(&s, 4);
    ck_assert(s.worst_valid_heading == 0);
    ck_assert_uint_eq(scenario_health(&s).waiting, DINEKF_WAITING_FOR_MOTION);
    scenario_run(&s, 15);
    ck_assert_uint_eq(scenario_health(&s).validity, ALL_VALID);
    ck_assert_uint_eq(scenario_health(&s).waiting, 0);
    ASSERT_AT_MOST(heading_error(&s), 10 * DEGREE);
    ASSERT_AT_MOST(s.worst_valid_heading, 20 * DEGREE);
    scenario_end(&s);
}
END_TEST

START_TEST(ten_minutes_at_rest_give_no_heading_and_do_no_harm) {
    scenario s = scenario_make((uint64_t)_i + 20);
    s.path.rest = 600;
    s.gyro_bias[2] = 0.02 * _i;
    scenario_begin(&s);
    ASSERT_AT_MOST(scenario_run(&s, 600).position_rmse, 0.1);
    ck_assert(s.worst_valid_heading == 0);
    scenario_run(&s, 15);
    ck_assert_uint_eq(scenario_health(&s).validity, ALL_VALID);
    ASSERT_AT_MOST(s.worst_valid_heading, 20 * DEGREE);
    scenario_end(&s);
}
END_TEST

START_TEST(starts_in_flight_upside_down_or_with_a_large_gyro_bias) {
    scenario s = scenario_make((uint64_t)_i + 30);
    s.path.mounting[0] = _i & 1 ? PI : 0;
    for (int axis = 0; _i & 2 && axis < 3; axis++)
        s.gyro_bias[axis] = axis == 1 ? -0.08 : 0.08;
    scenario_begin(&s);
    scenario_run(&s, 15);
    ck_assert_uint_eq(scenario_health(&s).validity, ALL_VALID);
    const score_figures errors = scenario_run(&s, 30);
    ASSERT_AT_MOST(errors.position_rmse, 0.1);
    ASSERT_AT_MOST(errors.rotation_rmse_degrees, 3);
    ASSERT_AT_MOST(errors.position_nees, 5);
    ASSERT_CLOSE(scenario_estimate(&s).gyro_bias, s.gyro_bias, 3, 2e-3);
    scenario_end(&s);
}
END_TEST

START_TEST(health_names_what_is_missing) {
    scenario s = scenario_make(1);
    dinekf_estimate estimate = {.size = sizeof estimate};
    s.ranges_silent = true;
    scenario_begin(&s);
    ck_assert_uint_eq(scenario_health(&s).waiting, DINEKF_WAITING_FOR_IMU);
    scenario_run(&s, 2);
    ck_assert_uint_eq(scenario_health(&s).waiting, DINEKF_WAITING_FOR_POSITION);
    ASSERT_STATUS(dinekf_filter_estimate(s.filter, &estimate), DINEKF_NOT_READY);
    s.ranges_silent = false;
    scenario_run(&s, 0.5);
    ck_assert_uint_eq(scenario_health(&s).waiting, DINEKF_WAITING_FOR_MOTION);
    ASSERT_AT_MOST(position_error(&s), 0.5);
    scenario_end(&s);
}
END_TEST

START_TEST(anchors_in_a_line_place_nobody) {
    scenario s = scenario_make(2);
    for (int i = 0; i < s.anchor_count; i++)
        memcpy(s.anchors[i], (double[]){i, -3, 0}, sizeof s.anchors[i]);
    scenario_begin(&s);
    ck_assert(scenario_run(&s, 10).coverage == 0);
    ck_assert_uint_eq(scenario_health(&s).waiting, DINEKF_WAITING_FOR_POSITION);
    scenario_end(&s);
}
END_TEST

START_TEST(a_start_without_attitude_needs_only_two_anchors) {
    scenario s = scenario_make(3);
    s.anchor_count = 2;
    scenario_begin(&s);
    dinekf_start start = {.size = sizeof start};
    memcpy(start.position, scenario_truth(&s).position, sizeof start.position);
    ASSERT_OK(dinekf_filter_start(s.filter, &start));
    scenario_run(&s, 0.3);
    ASSERT_AT_MOST(position_error(&s), 1);
    ck_assert(!(scenario_health(&s).validity & DINEKF_HEADING_VALID));
    scenario_end(&s);
}
END_TEST

/* Any mounting, at rest or in flight, with a gyro bias of up to 0.1 rad/s. The motion is at least
 * as lively as a 1 m circle at 1 m/s. */
START_TEST(two_hundred_cold_starts) {
    int good = 0;
    for (uint64_t seed = 1000, tried = 0; tried < 200; seed++) {
        scenario s = scenario_make(seed);
        double mounting[4], rotation[9];
        random_direction(&s.random, 4, mounting);
        dinekf_so3_from_quaternion(mounting, rotation);
        dinekf_so3_log(rotation, s.path.mounting);
        s.path.rest = seed % 2 ? random_uniform(&s.random, 1, 5) : 0;
        if (liveliness(&s.path) < 1)
            continue;
        tried++;
        const double bias = random_uniform(&s.random, 0, 0.1);
        random_direction(&s.random, 3, s.gyro_bias);
        for (int axis = 0; axis < 3; axis++)
            s.gyro_bias[axis] *= bias;
        scenario_begin(&s);
        scenario_run(&s, s.path.rest + 10);
        good += scenario_health(&s).validity == ALL_VALID && position_error(&s) < 0.3 &&
                heading_error(&s) < 10 * DEGREE;
        scenario_run(&s, 5);
        ASSERT_AT_MOST(s.worst_valid_heading, 20 * DEGREE);
        scenario_end(&s);
    }
    ASSERT_AT_LEAST(good, 198);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, position_comes_at_rest_and_heading_with_motion, 0, 12);
    tcase_add_loop_test(tests, ten_minutes_at_rest_give_no_heading_and_do_no_harm, 0, 3);
    tcase_add_loop_test(tests, starts_in_flight_upside_down_or_with_a_large_gyro_bias, 0, 8);
    tcase_add_test(tests, health_names_what_is_missing);
    tcase_add_test(tests, anchors_in_a_line_place_nobody);
    tcase_add_test(tests, a_start_without_attitude_needs_only_two_anchors);
    tcase_add_test(tests, two_hundred_cold_starts);
}
