/* Scenarios for a whole team, with the shipped weights. */
#include "trial.h"

static trial settled(swarm_plan plan, double seconds) {
    trial run = trial_open(plan);
    trial_run(&run, seconds);
    return run;
}

static void expect(swarm_plan plan, double metres, double degrees) {
    trial run = settled(plan, 4);
    const score_figures figures = trial_run(&run, 6);
    ASSERT_ACCURATE(figures, metres, degrees);
    ASSERT_HONEST(figures);
    trial_close(&run);
}

START_TEST(ten_robots_match_the_paper) {
    expect(swarm_plan_clean(1, 10), 0.041, 1.1);
}
END_TEST

START_TEST(ten_robots_ride_through_lasting_faults) {
    expect(swarm_plan_faulty(2, 10), 0.07, 2);
}
END_TEST

START_TEST(two_robots_are_a_team) {
    expect(swarm_plan_clean((uint64_t)_i, 2), 0.1, 2.5);
}
END_TEST

START_TEST(slow_late_sensors_on_fast_hands_with_a_large_gyro_bias) {
    swarm_plan plan = swarm_plan_clean(3, 5);
    plan.platform_shares[HANDHELD] = 1000;
    plan.agility = 1.5;
    plan.gyro_bias = 0.05;
    plan.synchronous = false;
    plan.imu_rate = _i ? 400 : 50;
    plan.camera_rate = plan.radio_rate = 10;
    plan.latency = 0.1;
    expect(plan, 0.1, 2);
}
END_TEST

START_TEST(a_sparse_mesh_is_placed_and_does_not_sway) {
    swarm_plan plan = swarm_plan_clean(4, 70);
    plan.neighbours = 8;
    expect(plan, 0.1, 2);
}
END_TEST

START_TEST(a_chain_of_twenty_is_placed_end_to_end) {
    trial run = settled(swarm_plan_chain((uint64_t)_i, 20), 4);
    ASSERT_HONEST(trial_run(&run, 8));
    for (uint32_t i = 1; i < run.robots; i++)
        ASSERT_ACCURATE(score_figures_of(&run.sums[i]), 0.05 * 2 * i, 5);
    trial_close(&run);
}
END_TEST

START_TEST(the_reference_changes_without_a_restart) {
    trial run = settled(swarm_plan_clean(5, 5), 4);
    for (run.reference = 2; run.reference <= 5; run.reference++) {
        ASSERT_ACCURATE(trial_run(&run, 0.2), 0.06, 1.2);
        const dinekf_neurio_pose own = pose_of(run.stream, run.reference);
        ck_assert(own.reference == run.reference && own.placement == DINEKF_NEURIO_PLACED);
        ASSERT_CLOSE(own.position, ((double[]){0, 0, 0}), 3, 0);
        ASSERT_CLOSE(own.quaternion, ((double[]){0, 0, 0, 1}), 4, 0);
    }
    trial_close(&run);
}
END_TEST

static void unseen_third(trial *run) {
    drop_bearings(run, 3);
}

static void lost_third(trial *run) {
    drop_bearings(run, 3);
    drop_ranges(run, 3);
}

START_TEST(a_robot_that_no_bearing_touches_is_unplaced_until_one_does) {
    trial run = trial_open(swarm_plan_clean(6, 4));
    run.tamper = _i ? unseen_third : lost_third;
    trial_run(&run, 2);
    ck_assert_uint_eq(run.sums[2].covered, 0);
    ck_assert(pose_of(run.stream, 3).position_covariance[0] >= 1e6);
    ck_assert_int_eq(pose_of(run.stream, 2).placement, DINEKF_NEURIO_PLACED);
    run.tamper = NULL;
    trial_run(&run, 1);
    ASSERT_ACCURATE(trial_run(&run, 1), 0.08, 1.5);
    trial_close(&run);
}
END_TEST

START_TEST(a_robot_that_is_cut_off_grows_unsure_then_unplaced_then_returns) {
    trial run = settled(swarm_plan_clean(7, 4), 4);
    const double before = pose_of(run.stream, 3).position_covariance[0];
    run.tamper = lost_third;
    trial_run(&run, 9);
    ASSERT_HONEST(score_figures_of(&run.sums[2]));
    ck_assert(pose_of(run.stream, 3).position_covariance[0] > 100 * before);
    ck_assert_int_eq(pose_of(run.stream, 3).placement, DINEKF_NEURIO_ROUGH);
    ASSERT_OK(dinekf_neurio_set(run.stream, "placed_position_sigma", 1000));
    ASSERT_OK(dinekf_neurio_set(run.stream, "placed_rotation_sigma", 1));
    ck_assert_int_eq(pose_of(run.stream, 3).placement, DINEKF_NEURIO_PLACED);
    trial_run(&run, 2);
    ck_assert_int_eq(pose_of(run.stream, 3).placement, DINEKF_NEURIO_UNPLACED);
    run.tamper = NULL;
    trial_run(&run, 1);
    ASSERT_ACCURATE(trial_run(&run, 1), 0.08, 1.5);
    trial_close(&run);
}
END_TEST

static void blind_third(trial *run) {
    bearing_row *rows = run->rows.bearings.rows;
    size_t kept = 0;
    for (size_t i = 0; i < run->rows.bearings.count; i++)
        if (rows[i].from != 3)
            rows[kept++] = rows[i];
    run->rows.bearings.count = kept;
}

START_TEST(a_still_robot_with_no_camera_has_a_position_but_no_sure_heading) {
    swarm_plan plan = swarm_plan_clean(8 + (uint64_t)_i, 4);
    plan.platform_shares[STATIC] = 1e6;
    trial run = trial_open(plan);
    run.tamper = blind_third;
    trial_run(&run, 3);
    trial_run(&run, 7);
    ASSERT_ACCURATE(score_figures_of(&run.sums[2]), 0.2, 180);
    ck_assert_int_eq(pose_of(run.stream, 3).placement, DINEKF_NEURIO_ROUGH);
    trial_close(&run);
}
END_TEST

static void deaf_third(trial *run) {
    drop_ranges(run, 3);
}

START_TEST(bearings_alone_place_a_robot_among_others) {
    trial run = trial_open(swarm_plan_clean(9, 5));
    run.tamper = deaf_third;
    trial_run(&run, 4);
    trial_run(&run, 2);
    ASSERT_ACCURATE(score_figures_of(&run.sums[2]), 0.1, 1.5);
    trial_close(&run);
}
END_TEST

static void all_blind(trial *run) {
    drop_bearings(run, 0);
}

START_TEST(ranges_and_imus_bridge_three_seconds_without_bearings) {
    trial run = settled(swarm_plan_clean(10, 6), 6);
    run.tamper = all_blind;
    const score_figures blind = trial_run(&run, 3);
    ASSERT_ACCURATE(blind, 0.25, 2.5);
    ASSERT_HONEST(blind);
    trial_close(&run);
}
END_TEST

START_TEST(a_rebooted_robot_or_reference_is_back_within_a_second) {
    trial run = settled(swarm_plan_clean(11, 5), 3);
    ASSERT_OK(dinekf_neurio_remove_robot(run.stream, _i ? run.reference : 3));
    trial_run(&run, 1);
    ASSERT_ACCURATE(trial_run(&run, 1), 0.08, 1.5);
    trial_close(&run);
}
END_TEST

static uint32_t swapped(uint32_t id) {
    return id == 2 || id == 3 ? 5 - id : id;
}

/* As if the two had been picked up and exchanged while their IMUs showed nothing. */
static void exchange_two(trial *run) {
    bearing_row *bearings = run->rows.bearings.rows;
    range_row *ranges = run->rows.ranges.rows;
    for (size_t i = 0; i < run->rows.bearings.count; i++) {
        bearings[i].from = swapped(bearings[i].from);
        bearings[i].to = swapped(bearings[i].to);
    }
    for (size_t i = 0; i < run->rows.ranges.count; i++) {
        ranges[i].from = swapped(ranges[i].from);
        ranges[i].to = swapped(ranges[i].to);
    }
    for (size_t i = 0; i < run->rows.imu.count; i++)
        ((imu_row *)run->rows.imu.rows)[i].robot =
            swapped(((imu_row *)run->rows.imu.rows)[i].robot);
}

START_TEST(a_wrong_memory_gives_way_to_the_votes) {
    trial run = trial_open(swarm_plan_clean(12 + (uint64_t)_i, 6));
    run.tamper = exchange_two;
    trial_run(&run, 3);
    run.tamper = NULL;
    trial_run(&run, 5);
    ASSERT_ACCURATE(trial_run(&run, 1), 0.1, 2);
    trial_close(&run);
}
END_TEST

static void jolt_second_gyro(trial *run) {
    imu_row *rows = run->rows.imu.rows;
    for (size_t i = 0; i < run->rows.imu.count; i++)
        rows[i].gyro[0] += rows[i].robot == 2 ? 8 : 0;
}

START_TEST(a_robot_whose_gyro_missed_a_tumble_is_found_again) {
    trial run = settled(swarm_plan_clean(20 + (uint64_t)_i, 5), 4);
    run.tamper = jolt_second_gyro;
    trial_run(&run, 0.24);
    run.tamper = NULL;
    trial_run(&run, 4);
    ASSERT_ACCURATE(trial_run(&run, 1), 0.1, 2);
    trial_close(&run);
}
END_TEST

START_TEST(lever_arms_are_taken_out_of_the_ranges) {
    static const double ARM[3] = {0.3, -0.2, 0.1};
    trial run = trial_open(swarm_plan_clean(13, 3));
    double squares = 0;
    for (int frame = 1; frame <= 150; frame++) {
        failure why;
        const int64_t now = frame * FRAME_NS;
        ck_assert(swarm_next_rows(run.team, now, &run.rows, &why));
        drop_ranges(&run, 0);
        swarm_feed(run.stream, &run.rows);
        for (uint32_t i = 0; i < 3; i++) {
            const uint32_t j = (i + 1) % 3;
            const trajectory_pose other = swarm_relative_pose(run.team, i, j, now);
            double radio[3], own[3];
            rotate3(other.rotation, ARM, radio);
            subtract3(ARM, other.position, own);
            ASSERT_OK(dinekf_neurio_add_range(run.stream, now, i + 1, j + 1, distance3(radio, own),
                                              ARM, ARM));
        }
        ASSERT_OK(dinekf_neurio_step(run.stream, now, 1));
        const dinekf_neurio_pose pose = pose_of(run.stream, 2);
        const trajectory_pose truth = swarm_relative_pose(run.team, 0, 1, now);
        if (frame > 100)
            squares += pow(sqrt(dot3(pose.position, pose.position)) -
                               sqrt(dot3(truth.position, truth.position)),
                           2);
    }
    ck_assert_double_lt(sqrt(squares / 50), 0.02);
    trial_close(&run);
}
END_TEST

#define UNIX_TIME_NS 1700000000123456789

static uint32_t renumbered(uint32_t id) {
    return 4000000000U - 977 * id;
}

/* Reverses the order of every table too, so that no slot or sum keeps its place. */
static void feed_renumbered(dinekf_neurio *stream, const trial *run) {
    const imu_row *imu = run->rows.imu.rows;
    for (uint32_t robot = run->robots; robot > 0; robot--)
        for (const imu_row *row = imu; row < imu + run->rows.imu.count; row++)
            if (row->robot == robot)
                ASSERT_OK(dinekf_neurio_add_imu(stream, row->stamp.time_ns + UNIX_TIME_NS,
                                                renumbered(robot), row->gyro, row->accel));
    for (size_t i = run->rows.ranges.count; i-- > 0;) {
        const range_row *row = (const range_row *)run->rows.ranges.rows + i;
        dinekf_neurio_add_range(stream, row->stamp.time_ns + UNIX_TIME_NS, renumbered(row->from),
                                renumbered(row->to), row->range, NULL, NULL);
    }
    for (size_t i = run->rows.bearings.count; i-- > 0;) {
        const bearing_row *row = (const bearing_row *)run->rows.bearings.rows + i;
        dinekf_neurio_add_bearing(stream, row->stamp.time_ns + UNIX_TIME_NS, renumbered(row->from),
                                  renumbered(row->to), row->direction);
    }
}

START_TEST(renumbering_and_another_epoch_change_only_rounding) {
    swarm_plan plan = swarm_plan_faulty(14, 7);
    plan.neighbours = _i % 2 ? 3 : 0;
    trial run = trial_open(plan);
    dinekf_neurio *twin;
    ASSERT_OK(dinekf_neurio_create(run.weights, 7, 42, &twin));
    ASSERT_OK(dinekf_neurio_set(twin, "bfloat16", _i >= 2));
    ASSERT_OK(dinekf_neurio_set(run.stream, "bfloat16", _i >= 2));
    const double rounding = _i >= 2 ? 1e-2 : 5e-4; /* bfloat16 has three digits */
    for (int frame = 0; frame < 100; frame++) {
        trial_run(&run, 0.04);
        feed_renumbered(twin, &run);
        ASSERT_OK(dinekf_neurio_step(twin, run.time_ns + UNIX_TIME_NS, renumbered(1)));
        for (uint32_t id = 1; id <= 7; id++) {
            const dinekf_neurio_pose a = pose_of(run.stream, id), b = pose_of(twin, renumbered(id));
            REQUIRE(a.placement == b.placement, "robot %u, frame %d", id, frame);
            ASSERT_CLOSE(a.position, b.position, 3, rounding);
            ASSERT_CLOSE(a.quaternion, b.quaternion, 4, rounding / 5);
        }
    }
    dinekf_neurio_destroy(twin);
    trial_close(&run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, ten_robots_match_the_paper);
    tcase_add_test(tests, ten_robots_ride_through_lasting_faults);
    tcase_add_loop_test(tests, two_robots_are_a_team, 0, 4);
    tcase_add_loop_test(tests, slow_late_sensors_on_fast_hands_with_a_large_gyro_bias, 0, 2);
    tcase_add_test(tests, a_sparse_mesh_is_placed_and_does_not_sway);
    tcase_add_loop_test(tests, a_chain_of_twenty_is_placed_end_to_end, 0, 3);
    tcase_add_test(tests, the_reference_changes_without_a_restart);
    tcase_add_loop_test(tests, a_robot_that_no_bearing_touches_is_unplaced_until_one_does, 0, 2);
    tcase_add_test(tests, a_robot_that_is_cut_off_grows_unsure_then_unplaced_then_returns);
    tcase_add_loop_test(tests, a_still_robot_with_no_camera_has_a_position_but_no_sure_heading, 0,
                        3);
    tcase_add_test(tests, bearings_alone_place_a_robot_among_others);
    tcase_add_test(tests, ranges_and_imus_bridge_three_seconds_without_bearings);
    tcase_add_loop_test(tests, a_rebooted_robot_or_reference_is_back_within_a_second, 0, 2);
    tcase_add_loop_test(tests, a_wrong_memory_gives_way_to_the_votes, 0, 3);
    tcase_add_loop_test(tests, a_robot_whose_gyro_missed_a_tumble_is_found_again, 0, 3);
    tcase_add_test(tests, lever_arms_are_taken_out_of_the_ranges);
    tcase_add_loop_test(tests, renumbering_and_another_epoch_change_only_rounding, 0, 4);
}
