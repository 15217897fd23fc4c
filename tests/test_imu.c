/* Faulty IMUs, sample rates and numerics. */
#include "scenario.h"

START_TEST(wrong_units_are_named) {
    const struct {
        double gyro_scale, accel_scale;
        uint32_t fault;
    } cases[] = {{1, 1 / 9.81, DINEKF_FAULT_ACCEL_IN_G},
                 {1, 0, DINEKF_FAULT_ACCEL_ZERO},
                 {1, 1000 / 9.81, DINEKF_FAULT_ACCEL_SCALE},
                 {1 / DEGREE, 1, DINEKF_FAULT_GYRO_IN_DEGREES}};
    scenario s = scenario_make((uint64_t)_i);
    s.gyro_scale = cases[_i % 4].gyro_scale;
    s.accel_scale = cases[_i % 4].accel_scale;
    scenario_begin(&s);
    if (_i & 4)
        scenario_give_start(&s);
    for (int second = 0; second < 20; second++) {
        scenario_run(&s, 1);
        ck_assert(scenario_health(&s).faults & cases[_i % 4].fault);
        ck_assert(!(scenario_health(&s).validity & DINEKF_POSITION_VALID));
    }
    scenario_end(&s);
}
END_TEST

START_TEST(fast_tumbling_is_not_taken_for_degrees) {
    scenario s = scenario_make((uint64_t)_i + 10);
    s.imu_rate = 400;
    s.path.axes[AXIS_HEADING + _i].drift = 7;
    scenario_begin(&s);
    for (int second = 0; second < 20; second++) {
        scenario_run(&s, 1);
        ck_assert_uint_eq(scenario_health(&s).faults, 0);
    }
    ASSERT_AT_MOST(position_error(&s), 0.2);
    scenario_end(&s);
}
END_TEST

START_TEST(clipping_raises_the_noise_and_pauses_bias_learning) {
    scenario s = scenario_make(20);
    s.path = circle(1, 5, 0, 0);
    s.path.axes[AXIS_HEADING].drift = 5;
    scenario_begin(&s);
    scenario_set(&s, "typical_speed", 5);
    scenario_give_start(&s);
    scenario_run(&s, 20);
    const dinekf_estimate unclipped = scenario_estimate(&s);
    s.accel_limit = 2 * 9.81;
    scenario_run(&s, 0.05);
    const dinekf_estimate before = scenario_estimate(&s);
    const score_figures errors = scenario_run(&s, 2);
    const dinekf_estimate after = scenario_estimate(&s);
    ck_assert(scenario_health(&s).faults & DINEKF_FAULT_ACCEL_CLIPPED);
    ASSERT_CLOSE(after.accel_bias, before.accel_bias, 3, 0);
    ASSERT_CLOSE(after.gyro_bias, before.gyro_bias, 3, 0);
    ASSERT_AT_LEAST(after.covariance[30], 20 * unclipped.covariance[30]);
    ASSERT_AT_MOST(errors.position_rmse, 0.4);
    ASSERT_AT_MOST(errors.position_nees, 9);
    s.accel_limit = 1e3;
    scenario_run(&s, 2);
    ck_assert_uint_eq(scenario_health(&s).faults, 0);
    scenario_end(&s);
}
END_TEST

START_TEST(vibration_is_measured) {
    scenario s = scenario_make(21);
    s.accel_noise = 0.2;
    s.gyro_noise = 0.01;
    scenario_begin(&s);
    scenario_run(&s, 20);
    const score_figures errors = scenario_run(&s, 60);
    ASSERT_BETWEEN(1.5, errors.position_nees, 4.5);
    ASSERT_BETWEEN(1, errors.rotation_nees, 6);
    ASSERT_BETWEEN(0.14, scenario_health(&s).accelerometer_noise_density, 0.32);
    ASSERT_BETWEEN(0.007, scenario_health(&s).gyroscope_noise_density, 0.014);
    scenario_end(&s);
}
END_TEST

static scenario unaided_with_a_perfect_imu(double rate) {
    scenario s = scenario_make(22);
    s.imu_rate = rate;
    s.anchor_count = 0;
    s.gyro_noise = s.accel_noise = 0;
    memset(s.gyro_bias, 0, sizeof s.gyro_bias);
    memset(s.accel_bias, 0, sizeof s.accel_bias);
    scenario_begin(&s);
    const motion_state truth = scenario_truth(&s);
    dinekf_start start = start_at(&truth);
    start.position_sigma = start.velocity_sigma = 1e-3;
    start.rotation_sigma = 1e-4;
    ASSERT_OK(dinekf_filter_start(s.filter, &start));
    return s;
}

START_TEST(the_covariance_does_not_depend_on_the_sample_rate) {
    scenario slow = unaided_with_a_perfect_imu(100), fast = unaided_with_a_perfect_imu(1000);
    scenario_set(&slow, "bias_states", _i);
    scenario_set(&fast, "bias_states", _i);
    scenario_run(&slow, 10);
    scenario_run(&fast, 10);
    const dinekf_estimate a = scenario_estimate(&slow), b = scenario_estimate(&fast);
    for (int i = 0; i < 9; i++)
        for (int j = 0; j < 9; j++)
            ASSERT_AT_MOST(fabs(a.covariance[9 * i + j] - b.covariance[9 * i + j]),
                           0.01 * sqrt(b.covariance[10 * i] * b.covariance[10 * j]));
    scenario_end(&slow);
    scenario_end(&fast);
}
END_TEST

START_TEST(integration_is_of_second_order) {
    scenario slow = unaided_with_a_perfect_imu(50), fast = unaided_with_a_perfect_imu(200);
    scenario_set(&slow, "bias_states", 0);
    scenario_set(&fast, "bias_states", 0);
    scenario_run(&slow, 4);
    scenario_run(&fast, 4);
    ASSERT_BETWEEN(14, position_error(&slow) / position_error(&fast), ROUNDING < 1e-6 ? 18 : 24);
    ASSERT_AT_MOST(position_error(&fast), 1e-3);
    scenario_end(&slow);
    scenario_end(&fast);
}
END_TEST

START_TEST(a_distant_origin_changes_nothing) {
    const double shift[3] = {500000, 5000000, 0};
    scenario near = scenario_make(23), far = near;
    memcpy(far.carried, shift, sizeof shift);
    for (int i = 0; i < 8; i++)
        for (int axis = 0; axis < 3; axis++)
            far.anchors[i][axis] += shift[axis];
    scenario_begin(&near);
    scenario_begin(&far);
    ck_assert_double_eq_tol(scenario_run(&near, 30).position_rmse,
                            scenario_run(&far, 30).position_rmse, 1e-6);
    ASSERT_CLOSE(scenario_estimate(&near).covariance, scenario_estimate(&far).covariance, 81, 1e-9);
    scenario_end(&near);
    scenario_end(&far);
}
END_TEST

START_TEST(an_hour_keeps_its_accuracy_and_its_honesty) {
    scenario s = scenario_make(24);
    scenario_begin(&s);
    scenario_run(&s, 3300);
    const score_figures errors = scenario_run(&s, 300);
    ASSERT_AT_MOST(errors.position_rmse, 0.07);
    ASSERT_BETWEEN(1.5, errors.position_nees, 4);
    ASSERT_BETWEEN(0.5, errors.rotation_nees, 4);
    scenario_end(&s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, wrong_units_are_named, 0, 8);
    tcase_add_loop_test(tests, fast_tumbling_is_not_taken_for_degrees, 0, 3);
    tcase_add_test(tests, clipping_raises_the_noise_and_pauses_bias_learning);
    tcase_add_test(tests, vibration_is_measured);
    tcase_add_loop_test(tests, the_covariance_does_not_depend_on_the_sample_rate, 0, 2);
    tcase_add_test(tests, integration_is_of_second_order);
    tcase_add_test(tests, a_distant_origin_changes_nothing);
    tcase_add_test(tests, an_hour_keeps_its_accuracy_and_its_honesty);
}
