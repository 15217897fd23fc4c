/* The swarm simulator gives what its plan says. */
#include "support/scenes.h"
#include "trial.h"

typedef struct {
    double bearings, false_bearings, ranges, long_ranges; /* shares of those possible, and given */
    double bearing_sigma, range_sigma;                    /* of the sound ones */
    double lasting; /* the share of false bearings whose link's last one was false too */
} link_figures;

static link_figures survey(swarm_plan plan) {
    enum { ROBOTS = 6, FRAMES = 1500 };
    failure why;
    plan.robots = ROBOTS;
    swarm *team = swarm_create(&plan, &why);
    recording rows = {0};
    ck_assert(team && swarm_advance(team, (FRAMES - 1LL) * FRAME_NS, &rows, &why));
    link_figures sums = {(double)rows.bearings.count, 0, (double)rows.ranges.count, 0, 0, 0, 0};
    bool was_false[ROBOTS + 1][ROBOTS + 1] = {{false}};
    for (size_t i = 0; i < rows.bearings.count; i++) {
        const bearing_row *row = (const bearing_row *)rows.bearings.rows + i;
        const double error = swarm_bearing_error(team, row);
        const bool is_false = error > 0.1;
        sums.false_bearings += is_false;
        sums.lasting += is_false && was_false[row->from][row->to];
        sums.bearing_sigma += is_false ? 0 : error * error / 2;
        was_false[row->from][row->to] = is_false;
    }
    for (size_t i = 0; i < rows.ranges.count; i++) {
        const double error = swarm_range_error(team, (const range_row *)rows.ranges.rows + i);
        sums.long_ranges += error > 0.4;
        sums.range_sigma += error > 0.4 ? 0 : error * error;
    }
    recording_free(&rows);
    swarm_destroy(team);
    const double possible = FRAMES * ROBOTS * (ROBOTS - 1);
    return (link_figures){sums.bearings / possible,
                          sums.false_bearings / sums.bearings,
                          sums.ranges / possible,
                          sums.long_ranges / sums.ranges,
                          sqrt(sums.bearing_sigma / sums.bearings),
                          sqrt(sums.range_sigma / sums.ranges),
                          sums.lasting / fmax(sums.false_bearings, 1)};
}

START_TEST(a_clean_scene_has_noise_and_nothing_else) {
    const link_figures got = survey(swarm_plan_clean(1, 0));
    ck_assert(got.bearings == 1 && got.ranges == 1);
    ck_assert(got.false_bearings < 1e-3 && got.long_ranges == 0);
    ck_assert_double_eq_tol(got.bearing_sigma, DEGREE, 0.3 * DEGREE);
    ck_assert_double_eq_tol(got.range_sigma, 0.05, 0.015);
}
END_TEST

START_TEST(faults_take_their_share_and_last_unless_told_not_to) {
    const double duration = _i ? 0.5 : 0;
    swarm_plan plan = swarm_plan_clean(2, 0);
    plan.faults[CAMERA_GAP] = (fault_rate){0.3, duration};
    plan.faults[RADIO_GAP] = (fault_rate){0.2, duration};
    plan.faults[FALSE_DETECTION] = (fault_rate){0.1, duration};
    plan.faults[REFLECTION] = (fault_rate){0.05, duration};
    const link_figures got = survey(plan);
    ck_assert_double_eq_tol(got.bearings, 0.7, 0.03);
    ck_assert_double_eq_tol(got.ranges, 0.8, 0.03);
    ck_assert_double_eq_tol(got.false_bearings, 0.1, 0.025);
    ck_assert_double_eq_tol(got.long_ranges, 0.066, 0.02); /* two thirds of them exceed 0.4 m */
    ck_assert_double_eq_tol(got.lasting, _i ? 0.9 : 0.1, 0.07);
}
END_TEST

START_TEST(obstacles_block_cameras_and_lengthen_ranges) {
    swarm_plan plan = swarm_plan_clean(3, 0);
    plan.obstacles = SWARM_MAX_OBSTACLES;
    plan.half_extent = 8;
    const link_figures got = survey(plan);
    ck_assert(got.bearings < 0.99 && got.ranges == 1 && got.long_ranges > 0.005);
}
END_TEST

START_TEST(rows_do_not_depend_on_how_time_is_divided) {
    const swarm_plan plan = swarm_plan_random((uint64_t)_i, 6, false);
    double sums[2][3] = {{0}};
    for (int parts = 0; parts < 2; parts++) {
        failure why;
        swarm *team = swarm_create(&plan, &why);
        recording rows = {0};
        for (int64_t now_ns = parts ? 0 : 2 * NS_PER_S; now_ns <= 2 * NS_PER_S; now_ns += FRAME_NS)
            ck_assert(swarm_advance(team, now_ns, &rows, &why));
        for (size_t i = 0; i < rows.imu.count; i++)
            sums[parts][0] += ((const imu_row *)rows.imu.rows)[i].gyro[0];
        for (size_t i = 0; i < rows.bearings.count; i++)
            sums[parts][1] += ((const bearing_row *)rows.bearings.rows)[i].direction[0];
        for (size_t i = 0; i < rows.ranges.count; i++)
            sums[parts][2] += ((const range_row *)rows.ranges.rows)[i].range;
        recording_free(&rows);
        swarm_destroy(team);
    }
    ck_assert(sums[0][0] != 0);
    ASSERT_CLOSE(sums[0], sums[1], 3, 1e-7);
}
END_TEST

START_TEST(every_scene_simulates_and_refuses_what_cannot_fit) {
    for (const scene *one = SWARM_SCENES; one->name; one++) {
        failure why;
        recording data = {0};
        table truth = {0};
        ck_assert(!one->simulate(&(scene_options){1, 1, 1}, &data, &truth, &why));
        ck_assert_ptr_nonnull(strstr(why.message, "2 to 10000 robots"));
        ck_assert(!one->simulate(&(scene_options){1, 5000, 1e6}, &data, &truth, &why));
        ck_assert_ptr_nonnull(strstr(why.message, "would fit"));
        ck_assert(one->simulate(&(scene_options){1, 4, 1}, &data, &truth, &why));
        ck_assert(truth.count == 4 * 26 && data.imu.count >= 200 && data.bearings.count > 0);
        recording_free(&data);
        table_free(&truth);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_clean_scene_has_noise_and_nothing_else);
    tcase_add_loop_test(tests, faults_take_their_share_and_last_unless_told_not_to, 0, 2);
    tcase_add_test(tests, obstacles_block_cameras_and_lengthen_ranges);
    tcase_add_loop_test(tests, rows_do_not_depend_on_how_time_is_divided, 0, 8);
    tcase_add_test(tests, every_scene_simulates_and_refuses_what_cannot_fit);
}
