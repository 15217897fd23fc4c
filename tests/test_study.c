/* The Monte Carlo studies, at their full 50 trials, with the default fusion. */
#include "harness.h"
#include "support/study.h"

static score_figures run(const room_scene *room, uint64_t set, double loss, double delay) {
    const study_plan plan = {room, set, 1, 50, loss, delay, NULL};
    score_sums sums = {0};
    failure why;
    REQUIRE(study_run(&plan, STUDY_LINEUP, 1, &sums, &why), "%s", why.message);
    return score_figures_of(&sums);
}

START_TEST(the_papers_study_with_a_perfect_and_a_poor_radio) {
    const score_figures perfect = run(&ROOM_PAPER, (uint64_t)_i, 0, 0),
                        poor = run(&ROOM_PAPER, (uint64_t)_i, 0.3, 0.1);
    ASSERT_AT_MOST(perfect.position_rmse, 0.052);
    ASSERT_AT_MOST(perfect.rotation_rmse_degrees, 0.70);
    ASSERT_BETWEEN(2.5, perfect.position_nees, 3.5);
    ASSERT_BETWEEN(2.5, perfect.rotation_nees, 3.5);
    ASSERT_BETWEEN(1.001, poor.position_rmse / perfect.position_rmse, 1.2);
    ASSERT_AT_MOST(poor.rotation_rmse_degrees / perfect.rotation_rmse_degrees, 1.2);
    ASSERT_BETWEEN(2.5, poor.position_nees, 3.5);
    ASSERT_BETWEEN(2.5, poor.rotation_nees, 3.5);
}
END_TEST

START_TEST(robots_that_hear_no_anchor_or_only_two) {
    const score_figures errors = run(_i ? &ROOM_TWO_ANCHORS : &ROOM_HALF_ANCHORED, 0, 0, 0);
    ASSERT_AT_MOST(errors.position_rmse, _i ? 0.17 : 0.14);
    ASSERT_AT_MOST(errors.rotation_rmse_degrees, _i ? 1.5 : 2);
    ASSERT_AT_MOST(errors.position_nees, 3.5);
    ASSERT_AT_MOST(errors.rotation_nees, 3.5);
}
END_TEST

START_TEST(the_baseline_is_fair_and_ignoring_correlation_is_overconfident) {
    const study_estimator rivals[] = {{"", STUDY_QUATERNION, DINEKF_FUSION_INVERSE},
                                      {"", STUDY_INVARIANT, DINEKF_FUSION_INDEPENDENT},
                                      {"", STUDY_INVARIANT, DINEKF_FUSION_SPLIT}};
    score_sums sums[3] = {0};
    failure why;
    REQUIRE(study_run(&(study_plan){.room = &ROOM_TWO_ANCHORS, .trials = 5}, rivals, 3, sums, &why),
            "%s", why.message);
    ASSERT_AT_MOST(score_figures_of(&sums[0]).position_rmse, 0.13);
    ASSERT_BETWEEN(1.5, score_figures_of(&sums[0]).position_nees, 4);
    ASSERT_AT_LEAST(score_figures_of(&sums[1]).position_nees, 10);
    ASSERT_AT_MOST(score_figures_of(&sums[2]).position_rmse, 0.25);
    ASSERT_AT_MOST(score_figures_of(&sums[2]).position_nees, 3.5);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_papers_study_with_a_perfect_and_a_poor_radio, 1, 4);
    tcase_add_loop_test(tests, robots_that_hear_no_anchor_or_only_two, 0, 2);
    tcase_add_test(tests, the_baseline_is_fair_and_ignoring_correlation_is_overconfident);
}
