/* The network and the joint filter together. */
#include "contest.h"
#include "support/geometry.h"

static contest settled(swarm_plan plan) {
    contest c = contest_open(plan, false);
    contest_run(&c, 6);
    return c;
}

static void assert_recovered(contest *c) {
    const score_figures errors = contest_run(c, 1);
    ASSERT_AT_LEAST(errors.coverage, 1);
    ASSERT_AT_MOST(errors.position_rmse, 0.1);
    ASSERT_AT_MOST(errors.rotation_rmse_degrees, 2);
    ASSERT_AT_MOST(errors.position_nees, 6);
}

START_TEST(it_starts_by_itself_and_beats_the_network) {
    contest c = contest_open(
        (_i % 2 ? swarm_plan_faulty : swarm_plan_clean)((uint64_t)_i, 4 + 2 * (uint32_t)_i), true);
    contest_run(&c, 1.8);
    ASSERT_AT_MOST(contest_run(&c, 0.2).position_rmse, 0.1);
    const score_figures errors = contest_run(&c, 10),
                        network = score_figures_of(&c.errors[NETWORK]);
    ASSERT_AT_MOST(errors.position_rmse, network.position_rmse);
    ASSERT_AT_MOST(errors.rotation_rmse_degrees, network.rotation_rmse_degrees);
    ASSERT_BETWEEN(0.5, errors.position_nees, 5);
    ck_assert_uint_eq(relative_estimate(&c, 1, 2).validity,
                      DINEKF_POSITION_VALID | DINEKF_VELOCITY_VALID | DINEKF_HEADING_VALID);
    contest_close(&c);
}
END_TEST

static void drop_bearings(contest *c) {
    c->rows.bearings.count = 0;
}

START_TEST(it_rides_through_three_seconds_without_bearings) {
    contest c = settled(swarm_plan_clean(10 + (uint64_t)_i, 6));
    c.tamper = drop_bearings;
    const score_figures errors = contest_run(&c, 3);
    ASSERT_AT_LEAST(errors.coverage, 1);
    ASSERT_AT_MOST(errors.position_rmse, 0.1);
    ASSERT_AT_MOST(errors.position_nees, 6);
    c.tamper = NULL;
    assert_recovered(&c);
    contest_close(&c);
}
END_TEST

static uint32_t swapped(uint32_t id) {
    return id == 2 || id == 3 ? 5 - id : id;
}

/* Every other robot's camera takes robots 2 and 3 for each other. */
static void swap_in_cameras(contest *c) {
    bearing_row *rows = c->rows.bearings.rows;
    for (size_t i = 0; i < c->rows.bearings.count; i++)
        rows[i].to = swapped(rows[i].from) == rows[i].from ? swapped(rows[i].to) : rows[i].to;
}

static void swap_in_radios_too(contest *c) {
    range_row *rows = c->rows.ranges.rows;
    swap_in_cameras(c);
    for (size_t i = 0; i < c->rows.ranges.count; i++) {
        rows[i].from = swapped(rows[i].from);
        rows[i].to = swapped(rows[i].to);
    }
}

START_TEST(it_recovers_from_a_five_second_identity_swap) {
    contest c = settled(swarm_plan_clean(20 + (uint64_t)_i, 4 + (uint32_t)_i / 2));
    c.tamper = _i % 2 ? swap_in_radios_too : swap_in_cameras;
    contest_run(&c, 5);
    c.tamper = NULL;
    contest_run(&c, 2);
    assert_recovered(&c);
    contest_close(&c);
}
END_TEST

static void silence_robot_two(contest *c) {
    imu_row *rows = c->rows.imu.rows;
    size_t kept = 0;
    for (size_t i = 0; i < c->rows.imu.count; i++)
        if (rows[i].robot != 2)
            rows[kept++] = rows[i];
    c->rows.imu.count = kept;
}

START_TEST(it_recovers_from_a_reboot_even_of_the_reference) {
    contest c = settled(swarm_plan_clean(30 + (uint64_t)_i, 5));
    c.reference = _i & 1 ? 2 : 1;
    c.tamper = silence_robot_two;
    if (_i & 2)
        ASSERT_OK(dinekf_relative_remove_robot(c.relative, 2));
    contest_run(&c, 2);
    if (c.reference == 1)
        ASSERT_AT_MOST(score_figures_of(&c.errors[RELATIVE]).position_nees, 6);
    c.tamper = NULL;
    contest_run(&c, 2);
    assert_recovered(&c);
    contest_close(&c);
}
END_TEST

START_TEST(any_robot_can_be_the_frame) {
    contest c = settled(swarm_plan_clean(40, 5));
    const dinekf_estimate estimate = relative_estimate(&c, 4, 2),
                          itself = relative_estimate(&c, 4, 4);
    const trajectory_pose truth = swarm_relative_pose(c.team, 3, 1, c.time_ns);
    ASSERT_CLOSE(estimate.position, truth.position, 3, 0.08);
    ck_assert(itself.position[0] == 0 && itself.quaternion[3] == 1 && itself.covariance[0] == 0);

    double velocity[3], moved[2][3];
    for (uint32_t k = 0; k < 2; k++)
        subtract3(swarm_pose(c.team, 1, c.time_ns + k * 1000000).position,
                  swarm_pose(c.team, 3, c.time_ns + k * 1000000).position, moved[k]);
    for (int i = 0; i < 3; i++)
        velocity[i] = (moved[1][i] - moved[0][i]) * 1000;
    unrotate3(swarm_pose(c.team, 3, c.time_ns).rotation, velocity, velocity);
    ASSERT_CLOSE(estimate.velocity, velocity, 3, 0.1);
    c.reference = 3;
    assert_recovered(&c);
    contest_close(&c);
}
END_TEST

START_TEST(late_and_unsynchronised_sensors_keep_their_accuracy) {
    swarm_plan plan = swarm_plan_clean(50, 6);
    plan.synchronous = false;
    plan.latency = 0.15;
    plan.camera_rate = 15;
    contest c = settled(plan);
    const score_figures errors = contest_run(&c, 10);
    ASSERT_AT_MOST(errors.position_rmse, 0.04);
    ASSERT_AT_MOST(errors.position_nees, 5);
    contest_close(&c);
}
END_TEST

/* The length comes from the loop index, in minutes. */
#ifndef __SANITIZE_ADDRESS__
START_TEST(an_hour_keeps_its_accuracy_and_its_honesty) {
    contest c = settled(swarm_plan_clean(60, 3));
    const score_figures first = contest_run(&c, 120);
    contest_run(&c, 3600 - 240);
    const score_figures last = contest_run(&c, 120);
    ASSERT_AT_MOST(last.position_rmse, 1.3 * first.position_rmse);
    ASSERT_AT_MOST(last.rotation_rmse_degrees, 1.3 * first.rotation_rmse_degrees);
    ASSERT_BETWEEN(1, last.position_nees, 5);
    ASSERT_BETWEEN(1, last.rotation_nees, 5);
    contest_close(&c);
}
END_TEST
#endif

START_TEST(a_team_beyond_the_limit_gets_the_network_and_is_told) {
    swarm_plan plan = swarm_plan_clean(70, DINEKF_RELATIVE_MAX_REFINED + 1);
    plan.neighbours = 8;
    contest c = contest_open(plan, false);
    contest_run(&c, 1.5);
    ASSERT_AT_MOST(contest_run(&c, 0.2).position_rmse, 0.3);
    ck_assert(relative_estimate(&c, 1, 40).validity & DINEKF_FROM_NETWORK);
    contest_close(&c);
}
END_TEST

START_TEST(settings_of_both_parts_outlast_a_reset) {
    contest c = settled(swarm_plan_clean(90, 3));
    dinekf_estimate estimate = {.size = sizeof estimate};
    double sigma, cap;
    ASSERT_OK(dinekf_relative_set(c.relative, "bearing_sigma", 0.02));
    ASSERT_OK(dinekf_relative_set(c.relative, "max_neighbours", 2));
    ASSERT_STATUS(dinekf_relative_set(c.relative, "colour", 1), DINEKF_UNKNOWN_SETTING);
    ASSERT_OK(dinekf_relative_reset(c.relative));
    ASSERT_STATUS(dinekf_relative_estimate(c.relative, 1, 2, &estimate), DINEKF_UNKNOWN_ID);
    ASSERT_OK(dinekf_relative_get(c.relative, "bearing_sigma", &sigma));
    ASSERT_OK(dinekf_relative_get(c.relative, "max_neighbours", &cap));
    ck_assert(sigma == 0.02 && cap == 2);
    contest_run(&c, 3);
    assert_recovered(&c);
    ASSERT_OK(dinekf_relative_remove_robot(c.relative, 3));
    ASSERT_STATUS(dinekf_relative_estimate(c.relative, 1, 3, &estimate), DINEKF_UNKNOWN_ID);
    contest_close(&c);
}
END_TEST

START_TEST(bad_input_is_refused_and_changes_nothing) {
    contest c = settled(swarm_plan_clean(80, 3)), undisturbed = settled(swarm_plan_clean(80, 3));
    const double ahead[3] = {1, 0, 0};
    dinekf_estimate estimate = {.size = sizeof estimate};
    ASSERT_STATUS(dinekf_relative_add_range(c.relative, c.time_ns, 1, 2, -1, 0.1),
                  DINEKF_BAD_RANGE);
    ASSERT_STATUS(dinekf_relative_add_range(c.relative, c.time_ns, 1, 2, NAN, 0.1),
                  DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_relative_add_range(c.relative, c.time_ns, 1, 2, 3, 0), DINEKF_BAD_SIGMA);
    ASSERT_STATUS(dinekf_relative_add_range(c.relative, c.time_ns, 1, 9, 3, 0.1),
                  DINEKF_UNKNOWN_ID);
    ASSERT_STATUS(
        dinekf_relative_add_bearing(c.relative, c.time_ns, 1, 2, (double[]){0.5, 0, 0}, 0.1),
        DINEKF_BAD_DIRECTION);
    ASSERT_STATUS(dinekf_relative_add_bearing(c.relative, 0, 1, 2, ahead, 0.1), DINEKF_TOO_OLD);
    ASSERT_STATUS(dinekf_relative_add_imu(c.relative, c.time_ns, 4, ahead, ahead),
                  DINEKF_CAPACITY_EXCEEDED);
    ASSERT_STATUS(dinekf_relative_step(c.relative, c.time_ns, 1), DINEKF_TOO_OLD);
    ASSERT_STATUS(dinekf_relative_estimate(c.relative, 1, 9, &estimate), DINEKF_UNKNOWN_ID);
    ck_assert(contest_run(&c, 1).position_rmse == contest_run(&undisturbed, 1).position_rmse);
    contest_close(&c);
    contest_close(&undisturbed);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, it_starts_by_itself_and_beats_the_network, 0, 4);
    tcase_add_loop_test(tests, it_rides_through_three_seconds_without_bearings, 0, 3);
    tcase_add_loop_test(tests, it_recovers_from_a_five_second_identity_swap, 0, 8);
    tcase_add_loop_test(tests, it_recovers_from_a_reboot_even_of_the_reference, 0, 4);
    tcase_add_test(tests, any_robot_can_be_the_frame);
    tcase_add_test(tests, late_and_unsynchronised_sensors_keep_their_accuracy);
#ifndef __SANITIZE_ADDRESS__ /* which would make the hour take minutes */
    tcase_add_test(tests, an_hour_keeps_its_accuracy_and_its_honesty);
#endif
    tcase_add_test(tests, a_team_beyond_the_limit_gets_the_network_and_is_told);
    tcase_add_test(tests, settings_of_both_parts_outlast_a_reset);
    tcase_add_test(tests, bad_input_is_refused_and_changes_nothing);
}
