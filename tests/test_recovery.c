/* Blackouts, kidnappings, wrong starts and mirror images. */
#include "scenario.h"

static scenario settled(uint64_t seed) {
    scenario s = scenario_make(seed);
    scenario_begin(&s);
    scenario_give_start(&s);
    scenario_run(&s, 20);
    return s;
}

START_TEST(a_blackout_is_reported_and_ends_within_two_seconds) {
    const double lengths[] = {120, 120, 60, 30, 15, 8};
    scenario s = settled((uint64_t)_i);
    s.ranges_silent = true;
    scenario_run(&s, 1.5);
    ck_assert(scenario_health(&s).validity & DINEKF_DEAD_RECKONING);
    ck_assert(scenario_health(&s).validity & DINEKF_POSITION_VALID);
    ASSERT_AT_MOST(scenario_run(&s, lengths[_i % 6] - 1.5).position_nees, 12);
    ck_assert(lengths[_i % 6] < 30 || !(scenario_health(&s).validity & DINEKF_POSITION_VALID));
    s.ranges_silent = false;
    scenario_run(&s, 2);
    ck_assert(scenario_health(&s).validity & DINEKF_POSITION_VALID);
    ck_assert(!(scenario_health(&s).validity & DINEKF_DEAD_RECKONING));
    const score_figures after = scenario_run(&s, 5);
    ASSERT_AT_MOST(after.position_rmse, 0.15);
    ASSERT_AT_MOST(after.position_nees, 8);
    scenario_end(&s);
}
END_TEST

START_TEST(a_carried_robot_restarts_from_the_anchors) {
    scenario s = settled((uint64_t)_i + 20);
    double direction[3] = {0};
    random_direction(&s.random, 2, direction);
    for (int i = 0; i < 3; i++)
        s.carried[i] = (_i < 8 ? 3 : 1) * direction[i];
    scenario_run(&s, 3);
    const score_figures after = scenario_run(&s, 10);
    ASSERT_AT_MOST(after.position_rmse, 0.2);
    ASSERT_AT_MOST(after.position_nees, 8);
    ASSERT_AT_MOST(s.worst_valid_heading, 20 * DEGREE);
    scenario_end(&s);
}
END_TEST

START_TEST(one_lying_anchor_never_causes_a_restart) {
    scenario s = scenario_make((uint64_t)_i + 40);
    const int counts[] = {4, 5, 8};
    memcpy(s.anchors[1], s.anchors[5], sizeof s.anchors[1]);
    memcpy(s.anchors[2], s.anchors[6], sizeof s.anchors[2]);
    memcpy(s.anchors[5], (double[]){10, 0, 0}, sizeof s.anchors[5]);
    memcpy(s.anchors[6], (double[]){0, 6, 0}, sizeof s.anchors[6]);
    s.anchor_count = counts[_i % 3];
    scenario_begin(&s);
    scenario_give_start(&s);
    scenario_run(&s, 20);
    s.range_errors[0] = _i < 3 ? 3 : -2;
    ASSERT_AT_MOST(scenario_run(&s, 30).position_rmse, 0.3);
    ck_assert_uint_eq(scenario_health(&s).resets, 0);
    ck_assert(scenario_link(&s, 0).suspect);
    scenario_end(&s);
}
END_TEST

START_TEST(two_restarts_between_reads_add_up) {
    scenario s = settled(50);
    s.carried[0] = 3;
    scenario_run(&s, 4);
    s.carried[1] = -3;
    scenario_run(&s, 4);
    const dinekf_health health = scenario_health(&s);
    ck_assert_uint_ge(health.resets, 2);
    ASSERT_CLOSE(health.position_jump, s.carried, 3, 1);

    const dinekf_estimate now = scenario_estimate(&s);
    dinekf_start turned = {.size = sizeof turned};
    double turn[9], rotation[9];
    dinekf_so3_exp((double[]){0, 0, 0.5}, turn);
    dinekf_so3_from_quaternion(now.quaternion, rotation);
    dinekf_so3_compose(turn, rotation, rotation);
    dinekf_so3_to_quaternion(rotation, turned.quaternion);
    ASSERT_OK(dinekf_filter_start(s.filter, &turned));
    ck_assert_uint_eq(scenario_health(&s).resets, health.resets + 1);
    ck_assert_double_eq_tol(scenario_health(&s).heading_jump - health.heading_jump, 0.5, 1e-6);
    scenario_end(&s);
}
END_TEST

START_TEST(a_wrong_start_is_outgrown) {
    scenario s = scenario_make((uint64_t)_i + 60);
    scenario_begin(&s);
    const double turns[] = {45, 90, 180, -120};
    s.path.axes[AXIS_HEADING].centre += turns[_i % 4] * DEGREE;
    s.carried[0] = _i < 8 ? 0 : 4;
    scenario_give_start(&s);
    s.path.axes[AXIS_HEADING].centre -= turns[_i % 4] * DEGREE;
    s.carried[0] = 0;
    scenario_run(&s, 20);
    const score_figures after = scenario_run(&s, 20);
    ASSERT_AT_MOST(after.position_rmse, 0.1);
    ASSERT_AT_MOST(after.rotation_rmse_degrees, 4);
    ASSERT_AT_MOST(after.rotation_nees, 12);
    scenario_end(&s);
}
END_TEST

static scenario under_flat_anchors(uint64_t seed, double height, double swing) {
    scenario s = scenario_make(seed);
    s.anchor_count = 4;
    for (int i = 0; i < 4; i++)
        s.anchors[i][2] = 2.5;
    s.path.axes[AXIS_Z] = (motion_axis){height, 0, {{swing, 0.5, -PI / 2}}};
    return s;
}

START_TEST(with_nothing_to_choose_by_the_covariance_spans_both_sides) {
    scenario s = under_flat_anchors((uint64_t)_i + 80, _i % 2 ? 0.5 : 4.5, 0);
    s.path.rest = _i < 4 ? 100 : 0;
    scenario_begin(&s);
    const score_figures errors = scenario_run(&s, 60);
    ASSERT_AT_LEAST(errors.coverage, 0.98);
    ASSERT_AT_MOST(errors.position_nees, 9);
    const dinekf_estimate last = scenario_estimate(&s);
    ASSERT_AT_MOST(position_error(&s), 4 * position_sigma(&last));
    scenario_end(&s);
}
END_TEST

START_TEST(a_start_a_height_or_the_motion_chooses_the_side) {
    enum { BY_START, BY_HEIGHT, BY_MOTION };
    scenario s =
        under_flat_anchors((uint64_t)_i + 90, _i % 2 ? 0.5 : 4.5, _i % 3 == BY_MOTION ? 0.8 : 0);
    scenario_begin(&s);
    if (_i % 3 == BY_START)
        scenario_give_start(&s);
    for (int second = 0; second < 30; second++) {
        scenario_run(&s, 1);
        if (_i % 3 == BY_HEIGHT && second > 2)
            ASSERT_OK(dinekf_filter_add_height(s.filter, scenario_now(&s),
                                               scenario_truth(&s).position[2], 0.1, NULL));
    }
    const score_figures errors = scenario_run(&s, 20);
    ASSERT_AT_MOST(errors.position_rmse, 0.2);
    ASSERT_AT_MOST(errors.position_nees, 6);
    scenario_end(&s);
}
END_TEST

START_TEST(a_robot_that_crosses_the_plane_is_followed) {
    scenario s = under_flat_anchors((uint64_t)_i + 110, 2.5, 1.5);
    s.path.axes[AXIS_Z].waves[0].frequency = _i < 4 ? 0.5 : 0.1;
    scenario_begin(&s);
    scenario_give_start(&s);
    const score_figures errors = scenario_run(&s, 130);
    ASSERT_AT_MOST(errors.position_rmse, _i < 4 ? 0.3 : 1.5);
    ASSERT_AT_MOST(errors.position_nees, 9);
    scenario_end(&s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_blackout_is_reported_and_ends_within_two_seconds, 0, 12);
    tcase_add_loop_test(tests, a_carried_robot_restarts_from_the_anchors, 0, 12);
    tcase_add_loop_test(tests, one_lying_anchor_never_causes_a_restart, 0, 6);
    tcase_add_test(tests, two_restarts_between_reads_add_up);
    tcase_add_loop_test(tests, a_wrong_start_is_outgrown, 0, 12);
    tcase_add_loop_test(tests, with_nothing_to_choose_by_the_covariance_spans_both_sides, 0, 12);
    tcase_add_loop_test(tests, a_start_a_height_or_the_motion_chooses_the_side, 0, 12);
    tcase_add_loop_test(tests, a_robot_that_crosses_the_plane_is_followed, 0, 12);
}
