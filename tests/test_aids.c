/* Each aid other than a range, on its own. */
#include "scenario.h"

typedef dinekf_status aid_function(scenario *s, const motion_state *truth);

static void perturb(scenario *s, double v[3], double sigma) {
    for (int i = 0; i < 3; i++)
        v[i] += random_normal(&s->random, sigma);
}

static dinekf_status give_position(scenario *s, const motion_state *truth) {
    double antenna[3];
    rotate3(truth->rotation, s->lever_arm, antenna);
    for (int i = 0; i < 3; i++)
        antenna[i] += truth->position[i];
    perturb(s, antenna, 0.05);
    return dinekf_filter_add_position(s->filter, scenario_now(s), TAG, antenna, 0.05, NULL);
}

static dinekf_status give_world_velocity(scenario *s, const motion_state *truth) {
    double velocity[3] = {truth->velocity[0], truth->velocity[1], truth->velocity[2]};
    perturb(s, velocity, 0.05);
    return dinekf_filter_add_world_velocity(s->filter, scenario_now(s), velocity, 0.05, NULL);
}

static dinekf_status give_body_velocity_and_heading(scenario *s, const motion_state *truth) {
    double velocity[3];
    unrotate3(truth->rotation, truth->velocity, velocity);
    perturb(s, velocity, 0.05);
    ASSERT_OK(dinekf_filter_add_body_velocity(s->filter, scenario_now(s), velocity, 0.05, NULL));
    const double heading =
        atan2(truth->rotation[3], truth->rotation[0]) + random_normal(&s->random, 0.05);
    return dinekf_filter_add_heading(s->filter, scenario_now(s), heading + 4 * PI, 0.05, NULL);
}

static dinekf_status give_standstill(scenario *s, const motion_state *truth) {
    (void)truth;
    return dinekf_filter_add_standstill(s->filter, scenario_now(s), NULL);
}

static score_figures run_with(scenario *s, aid_function *give, int seconds) {
    score_sums sums = {0};
    for (int step = 0; step < 10 * seconds; step++) {
        scenario_run(s, 0.1);
        score_merge(&sums, &s->errors);
        const motion_state truth = scenario_truth(s);
        ASSERT_OK(give(s, &truth));
    }
    return score_figures_of(&sums);
}

START_TEST(an_outcome_describes_the_component_that_fitted_least) {
    scenario s = scenario_make(1);
    dinekf_outcome outcome = {.size = sizeof outcome};
    scenario_begin(&s);
    scenario_run(&s, 20);
    dinekf_estimate now = scenario_estimate(&s);
    now.position[_i] += 0.05;
    ASSERT_OK(
        dinekf_filter_add_position(s.filter, now.time_ns, ROBOT, now.position, 0.1, &outcome));
    ASSERT_BETWEEN(0.049, outcome.innovation, 0.051);
    scenario_end(&s);
}
END_TEST

START_TEST(time_differences_start_and_track) {
    scenario s = scenario_make((uint64_t)_i);
    s.time_differences = true;
    s.spike_share = 0.005;
    s.range_errors[4] = _i % 2 ? 0.5 : 0;
    scenario_begin(&s);
    scenario_run(&s, 15);
    const score_figures errors = scenario_run(&s, 45);
    ASSERT_AT_MOST(errors.position_rmse, _i % 2 == 0 ? 0.1 : OFFSETS_ARE_STATES ? 0.2 : 0.4);
    ASSERT_AT_MOST(errors.rotation_rmse_degrees, 3);
    ASSERT_AT_MOST(errors.position_nees, _i % 2 ? 9 : 5);
    scenario_end(&s);
}
END_TEST

START_TEST(positions_start_track_and_recover) {
    scenario s = scenario_make(10);
    s.anchor_count = 0;
    s.lever_arm[1] = 0.3;
    scenario_begin(&s);
    run_with(&s, give_position, 15);
    const score_figures errors = run_with(&s, give_position, 30);
    ASSERT_AT_MOST(errors.position_rmse, 0.05);
    ASSERT_AT_MOST(errors.position_nees, 5);
    s.carried[0] = 5;
    run_with(&s, give_position, 5);
    ASSERT_AT_MOST(position_error(&s), 0.3);
    scenario_end(&s);
}
END_TEST

START_TEST(velocities_bound_the_drift) {
    scenario s = scenario_make(11);
    s.anchor_count = 0;
    scenario_begin(&s);
    scenario_give_start(&s);
    const score_figures errors =
        run_with(&s, _i ? give_body_velocity_and_heading : give_world_velocity, 60);
    ASSERT_AT_MOST(errors.position_rmse, 0.4);
    ASSERT_AT_MOST(errors.rotation_rmse_degrees, 2);
    ASSERT_AT_MOST(errors.position_nees, 6);
    scenario_end(&s);
}
END_TEST

START_TEST(a_heading_settles_the_start_at_rest) {
    scenario s = scenario_make((uint64_t)_i + 12);
    s.path.rest = 100;
    scenario_begin(&s);
    run_with(&s, give_body_velocity_and_heading, 4);
    ck_assert(scenario_health(&s).validity & DINEKF_HEADING_VALID);
    ASSERT_AT_MOST(heading_error(&s), 4 * DEGREE);
    scenario_end(&s);
}
END_TEST

START_TEST(standstill_holds_the_pose_and_finds_the_gyro_bias) {
    scenario s = scenario_make(20);
    s.path.rest = 100;
    s.anchor_count = 0;
    s.gyro_bias[2] = 0.07;
    scenario_begin(&s);
    scenario_give_start(&s);
    ASSERT_AT_MOST(run_with(&s, give_standstill, 60).position_rmse, 0.1);
    ASSERT_CLOSE(scenario_estimate(&s).gyro_bias, s.gyro_bias, 3, 2e-3);
    ASSERT_AT_MOST(heading_error(&s), 5 * DEGREE);
    scenario_end(&s);
}
END_TEST

START_TEST(a_slow_steady_turn_is_not_taken_for_gyro_bias) {
    scenario s = scenario_make(21);
    s.path = circle(0, 0, 0, 0);
    s.path.axes[AXIS_HEADING].drift = 0.02;
    s.gyro_noise = 1e-4;
    s.accel_noise = 2e-3;
    scenario_begin(&s);
    scenario_give_start(&s);
    ASSERT_AT_MOST(scenario_run(&s, 30).rotation_nees, 6);
    scenario_end(&s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, an_outcome_describes_the_component_that_fitted_least, 0, 3);
    tcase_add_loop_test(tests, time_differences_start_and_track, 0, 8);
    tcase_add_test(tests, positions_start_track_and_recover);
    tcase_add_loop_test(tests, velocities_bound_the_drift, 0, 2);
    tcase_add_loop_test(tests, a_heading_settles_the_start_at_rest, 0, 4);
    tcase_add_test(tests, standstill_holds_the_pose_and_finds_the_gyro_bias);
    tcase_add_test(tests, a_slow_steady_turn_is_not_taken_for_gyro_bias);
}
