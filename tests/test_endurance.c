/* A day without rest, and a site far from the origin. CI runs these in both precisions. */
#include "scenario.h"

START_TEST(a_day_keeps_the_covariance_positive_and_honest) {
    scenario s = scenario_make(1);
    s.epoch_ns = INT64_C(1798900000123456789);
    scenario_begin(&s);
    scenario_run(&s, 60);
    for (int hour = 0; hour < 24; hour++) {
        score_sums sums = {0};
        for (int minute = 0; minute < 60; minute++) {
            scenario_run(&s, 60);
            score_merge(&sums, &s.errors);
            const dinekf_estimate estimate = scenario_estimate(&s);
            ASSERT_AT_LEAST(least_correlation_eigenvalue(&estimate), 1e-3);
        }
        const score_figures errors = score_figures_of(&sums);
        ASSERT_AT_MOST(errors.position_rmse, 0.1);
        ASSERT_BETWEEN(1, errors.position_nees, 4);
        ASSERT_BETWEEN(0.5, errors.rotation_nees, 4);
    }
    scenario_end(&s);
}
END_TEST

START_TEST(five_thousand_kilometres_from_the_origin_change_nothing) {
    const double far[3] = {3e6, -4e6, 1500};
    scenario near = scenario_make((uint64_t)_i), moved = near;
    for (int axis = 0; axis < 3; axis++) {
        moved.carried[axis] = far[axis];
        for (int i = 0; i < moved.anchor_count; i++)
            moved.anchors[i][axis] += far[axis];
    }
    scenario_begin(&near);
    scenario_begin(&moved);
    scenario_run(&near, 20);
    scenario_run(&moved, 20);
    const score_figures expected = scenario_run(&near, 40), got = scenario_run(&moved, 40);
    ASSERT_BETWEEN(0.99, got.position_rmse / expected.position_rmse, 1.01);
    ASSERT_BETWEEN(0.98, got.position_nees / expected.position_nees, 1.02);
    scenario_end(&near);
    scenario_end(&moved);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_day_keeps_the_covariance_positive_and_honest);
    tcase_add_loop_test(tests, five_thousand_kilometres_from_the_origin_change_nothing, 0, 3);
}
