/* `dinekf run --method neurio`, on simulated recordings and on outside ones where they are. */
#include <stdio.h>
#include <unistd.h>

#include "support/recording_files.h"
#include "support/scenes.h"
#include "trial.h"

typedef struct {
    recording data;
    table truth, estimates;
    failure why;
} replayed;

static replayed simulated(uint32_t robots, double duration) {
    replayed run = {0};
    ck_assert(SWARM_SCENES->simulate(&(scene_options){1, robots, duration}, &run.data, &run.truth,
                                     &run.why));
    return run;
}

static bool replay(replayed *run, replay_options options) {
    run->estimates.count = 0;
    return REPLAY_NEURIO.run(&run->data, &options, &run->estimates, &run->why);
}

static void release(replayed *run) {
    recording_free(&run->data);
    table_free(&run->truth);
    table_free(&run->estimates);
}

static score_figures score_and_release(replayed *run, uint32_t reference, double settling) {
    table sums = {0};
    ck_assert(truth_make_relative(&run->truth, reference, &run->why));
    ck_assert(score_robots(&run->truth, &run->estimates, settling, &sums, &run->why));
    score_sums total = {0};
    for (size_t i = 0; i < sums.count; i++)
        score_merge(&total, (const score_sums *)sums.rows + i);
    table_free(&sums);
    release(run);
    return score_figures_of(&total);
}

START_TEST(any_reference_and_rate_serves) {
    replayed run = simulated(4, 6);
    const double rates[] = {0, 10, 50};
    ck_assert(replay(
        &run, (replay_options){.has_reference = true, .reference = 3, .output_rate = rates[_i]}));
    ck_assert_uint_eq(run.estimates.count, 4 * (size_t)(1 + 6 * (_i ? rates[_i] : 25)));
    ASSERT_ACCURATE(score_and_release(&run, 3, 3), 0.06, 1.5);
}
END_TEST

START_TEST(what_it_cannot_do_is_said) {
    replayed run = simulated(3, 1);
    ck_assert(!replay(&run, (replay_options){.has_reference = true, .reference = 9}));
    ck_assert_ptr_nonnull(strstr(run.why.message, "reference, 9, is no robot"));
    ck_assert(!replay(&run, (replay_options){.output_rate = 200}));
    ck_assert_ptr_nonnull(strstr(run.why.message, "10 to 50 Hz"));
    ck_assert(replay(&run, (replay_options){.weights = "models/neurio.safetensors"}));
    ck_assert(!replay(&run, (replay_options){.weights = "LICENSE"}));
    ck_assert_ptr_nonnull(strstr(run.why.message, "no safetensors file"));

    trial rows = {.rows = run.data};
    drop_bearings(&rows, 1);
    run.data = rows.rows;
    ck_assert(!replay(&run, (replay_options){0}));
    ck_assert_ptr_nonnull(strstr(run.why.message, "no bearing ties any robot"));

    for (size_t i = 0; i < run.data.imu.count; i++)
        for (int axis = 0; axis < 3; axis++)
            ((imu_row *)run.data.imu.rows)[i].accel[axis] /= STANDARD_GRAVITY;
    ck_assert(!replay(&run, (replay_options){0}));
    ck_assert_ptr_nonnull(strstr(run.why.message, "must be in m/s^2"));

    run.data.bearings.count = 0;
    ck_assert(!replay(&run, (replay_options){0}));
    ck_assert_ptr_nonnull(strstr(run.why.message, "bearings between them"));
    release(&run);
}
END_TEST

START_TEST(a_stamp_years_ahead_costs_no_time_and_no_accuracy) {
    replayed run = simulated(3, 4);
    imu_row stray = *(const imu_row *)run.data.imu.rows;
    stray.stamp.time_ns = 100000000LL * NS_PER_S;
    ck_assert(TABLE_APPEND(&run.data.imu, stray, &run.why));
    ck_assert(replay(&run, (replay_options){0}));
    ASSERT_ACCURATE(score_and_release(&run, 1, 2), 0.08, 1.5);
}
END_TEST

START_TEST(outside_recordings_meet_the_papers_figures) {
    static const struct {
        const char *folder;
        double metres, degrees;
    } CASES[] = {{"../shared/recordings/swarm-10-clean", 0.041, 1.1},
                 {"../shared/recordings/swarm-10-faulty", 0.07, 2},
                 {"../shared/recordings/tumvi-anchor-free", 0.141, 3.9}};
    if (access(CASES[_i].folder, R_OK) != 0) {
        printf("skipped: there is no %s\n", CASES[_i].folder);
        return;
    }
    replayed run = {0};
    ck_assert(recording_read(CASES[_i].folder, &run.data, stderr, &run.why));
    ck_assert(truth_read(CASES[_i].folder, &run.truth, &run.why));
    ck_assert(replay(&run, (replay_options){0}));
    const score_figures figures = score_and_release(&run, 101, 10);
    ck_assert_double_le(figures.position_rmse, CASES[_i].metres);
    ck_assert_double_le(figures.rotation_rmse_degrees, CASES[_i].degrees);
    ck_assert_double_ge(figures.coverage, 0.99);
    ASSERT_HONEST(figures);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, any_reference_and_rate_serves, 0, 3);
    tcase_add_test(tests, what_it_cannot_do_is_said);
    tcase_add_test(tests, a_stamp_years_ahead_costs_no_time_and_no_accuracy);
    tcase_add_loop_test(tests, outside_recordings_meet_the_papers_figures, 0, 3);
}
