/* What real radios do to ranges. */
#include "scenario.h"

START_TEST(an_estimate_on_an_anchor_skips_that_update) {
    scenario s = scenario_make(1);
    dinekf_outcome outcome = {.size = sizeof outcome};
    scenario_begin(&s);
    scenario_run(&s, 20);
    const dinekf_estimate before = scenario_estimate(&s);
    ASSERT_OK(dinekf_filter_set_anchor(s.filter, 50, before.position));
    ASSERT_OK(dinekf_filter_add_range(s.filter, before.time_ns, ROBOT, 50, 0.2, 0.1, &outcome));
    ck_assert_int_eq(outcome.verdict, DINEKF_DEGENERATE);
    ASSERT_CLOSE(scenario_estimate(&s).position, before.position, 3, ROUNDING);
    ASSERT_AT_MOST(scenario_run(&s, 5).position_rmse, 0.15);
    scenario_end(&s);
}
END_TEST

START_TEST(each_range_gets_a_verdict_and_an_innovation) {
    const double errors[] = {0.02, 0.6, 8, -2};
    const int32_t verdicts[] = {DINEKF_USED, DINEKF_REFLECTED, DINEKF_REJECTED, DINEKF_REJECTED};
    scenario s = scenario_make(2);
    dinekf_outcome outcome = {.size = sizeof outcome};
    scenario_begin(&s);
    scenario_run(&s, 20);
    const dinekf_estimate before = scenario_estimate(&s);
    const double range = distance3(before.position, s.anchors[3]) + errors[_i];
    ASSERT_OK(dinekf_filter_add_range(s.filter, before.time_ns, 3, ROBOT, range,
                                      DINEKF_DEFAULT_SIGMA, &outcome));
    ck_assert_int_eq(outcome.verdict, verdicts[_i]);
    ck_assert_double_eq_tol(outcome.innovation, errors[_i], ROUNDING);
    ASSERT_BETWEEN(0.08, outcome.innovation_sigma, 0.13);
    ck_assert_double_eq_tol(outcome.test_ratio, pow(errors[_i] / outcome.innovation_sigma, 2),
                            1000 * ROUNDING);
    ASSERT_CLOSE(scenario_estimate(&s).position, before.position, 3, 0.005);
    scenario_end(&s);
}
END_TEST

static score_figures run_with_faults(scenario *s, double rate, bool faulty) {
    score_sums sums = {0};
    s->range_rate = rate;
    s->spike_share = faulty ? 0.01 : 0;
    scenario_begin(s);
    scenario_run(s, 20);
    for (int second = 0; second < 14; second++) {
        s->range_errors[2] = faulty && second < 10 ? 0.5 : 0;
        s->range_errors[5] = faulty && second >= 4 && second < 6 ? 4 : 0;
        scenario_run(s, 1);
        score_merge(&sums, &s->errors);
    }
    return score_figures_of(&sums);
}

START_TEST(reflections_and_spikes_cost_less_than_double) {
    const double rate = _i % 2 ? 200 : 2;
    scenario clean = scenario_make((uint64_t)_i + 10), faulty = clean;
    const score_figures usual = run_with_faults(&clean, rate, false),
                        errors = run_with_faults(&faulty, rate, true);
    ASSERT_AT_MOST(errors.position_rmse, 2 * usual.position_rmse);
    ASSERT_AT_MOST(errors.position_nees, 9);
    ASSERT_AT_LEAST(scenario_link(&faulty, 2).reflected, 7 * rate);
    ASSERT_AT_LEAST(scenario_link(&faulty, 5).rejected, 1.9 * rate);
    ASSERT_AT_MOST(scenario_link(&faulty, 0).reflected, rate + 2);
    ck_assert_uint_eq(scenario_health(&faulty).faults, 0);
    scenario_end(&clean);
    scenario_end(&faulty);
}
END_TEST

START_TEST(constant_offsets_do_not_average_away) {
    scenario s = scenario_make((uint64_t)_i + 30);
    s.path.rest = 100;
    s.range_rate = 100;
    for (int i = 0; i < 8; i++)
        s.range_errors[i] = random_uniform(&s.random, _i % 2 ? 0 : -0.3, 0.3);
    scenario_begin(&s);
    scenario_run(&s, 50);
    const score_figures errors = scenario_run(&s, 10);
    const dinekf_estimate last = scenario_estimate(&s);
    ASSERT_AT_LEAST(position_sigma(&last), errors.position_rmse / 3);
    ASSERT_AT_MOST(errors.position_nees, 16);
    scenario_end(&s);
}
END_TEST

START_TEST(offsets_are_learned_in_motion_or_can_be_set) {
    const bool is_set = _i == 0;
    scenario s = scenario_make((uint64_t)_i + 50);
    scenario_begin(&s);
    for (uint32_t i = 0; i < 8; i++) {
        s.range_errors[i] = random_uniform(&s.random, -0.3, 0.3) + (_i > 4 ? 0.35 : 0);
        if (is_set)
            ASSERT_OK(dinekf_filter_set_offset(s.filter, i, s.range_errors[i]));
    }
    scenario_run(&s, 90);
    const score_figures errors = scenario_run(&s, 30);
    ASSERT_AT_MOST(errors.position_rmse, is_set ? 0.08 : OFFSETS_ARE_STATES ? 0.12 : 0.2);
    ASSERT_AT_MOST(errors.position_nees, 9);
    for (uint32_t i = 0; OFFSETS_ARE_STATES && i < 8; i++)
        ck_assert_double_eq_tol(scenario_link(&s, i).offset, is_set ? 0 : s.range_errors[i], 0.08);
    scenario_end(&s);
}
END_TEST

START_TEST(a_spinning_robot_with_a_lever_arm_stays_put) {
    scenario s = scenario_make((uint64_t)_i + 60);
    s.path = circle(0, 0, _i, 0);
    s.path.axes[AXIS_HEADING].drift = 2;
    s.lever_arm[0] = 0.22;
    scenario_begin(&s);
    scenario_run(&s, 15);
    const score_figures errors = scenario_run(&s, 20);
    ASSERT_AT_MOST(errors.position_rmse, 0.12);
    ASSERT_AT_MOST(errors.position_nees, 9);
    scenario_end(&s);
}
END_TEST

START_TEST(swapped_anchors_are_named) {
    scenario s = scenario_make((uint64_t)_i + 70);
    scenario_begin(&s);
    ASSERT_OK(dinekf_filter_set_anchor(s.filter, 0, s.anchors[3]));
    ASSERT_OK(dinekf_filter_set_anchor(s.filter, 3, s.anchors[0]));
    int unhealthy = 0;
    for (int second = 0; second < 60; second++) {
        scenario_run(&s, 1);
        unhealthy += (scenario_health(&s).faults & DINEKF_FAULT_SUSPECT_LINK) != 0;
    }
    ASSERT_AT_LEAST(unhealthy, 52);
    for (uint32_t i = 0; i < 8; i++)
        ck_assert((scenario_link(&s, i).rejected > scenario_link(&s, i).used) ==
                  (i == 0 || i == 3));
    ASSERT_AT_MOST(scenario_run(&s, 10).position_rmse, 0.2);
    scenario_end(&s);
}
END_TEST

START_TEST(anchors_in_millimetres_are_never_healthy) {
    scenario s = scenario_make(80);
    scenario_begin(&s);
    for (uint32_t i = 0; i < 8; i++)
        ASSERT_OK(dinekf_filter_set_anchor(
            s.filter, i,
            (double[]){1000 * s.anchors[i][0], 1000 * s.anchors[i][1], 1000 * s.anchors[i][2]}));
    if (_i)
        scenario_give_start(&s);
    scenario_run(&s, 10);
    const dinekf_health health = scenario_health(&s);
    ck_assert(health.faults & DINEKF_FAULT_SUSPECT_LINK);
    ck_assert(!(health.validity & DINEKF_POSITION_VALID));
    ck_assert(_i || health.waiting == DINEKF_WAITING_FOR_AGREEMENT);
    ASSERT_AT_LEAST(fabs(scenario_link(&s, 7).mean_residual), 100);
    scenario_end(&s);
}
END_TEST

START_TEST(the_noise_is_learned_at_any_rate) {
    const double totals[] = {1, 8, 80, 800}, noises[] = {0.02, 0.1, 0.3};
    scenario s = scenario_make((uint64_t)_i + 90);
    s.range_rate = totals[_i % 4] / 8;
    s.range_noise = noises[_i / 4];
    s.path.rest = 8;
    scenario_begin(&s);
    scenario_give_start(&s);
    scenario_run(&s, 60);
    const score_figures errors = scenario_run(&s, 120);
    ASSERT_BETWEEN(_i % 4 ? 1 : 0.3, errors.position_nees, 6);
    ASSERT_AT_MOST(errors.position_rmse,
                   _i % 4 ? 0.05 + 5 * s.range_noise / sqrt(totals[_i % 4]) : 2);
    if (_i % 4 > 1)
        ASSERT_BETWEEN(0.75, scenario_health(&s).range_sigma / s.range_noise, 1.3);
    scenario_end(&s);
}
END_TEST

START_TEST(errors_that_last_do_not_make_it_overconfident) {
    const double rates[] = {5, 20, 100};
    scenario s = scenario_make((uint64_t)_i + 110);
    score_sums sums = {0};
    s.range_rate = rates[_i];
    s.range_noise = 0.03;
    scenario_begin(&s);
    for (int step = 0; step < 1200; step++) {
        for (int i = 0; i < 8; i++)
            s.range_errors[i] =
                0.9 * s.range_errors[i] + random_normal(&s.random, 0.08 * sqrt(1 - 0.9 * 0.9));
        scenario_run(&s, 0.1);
        if (step > 100)
            score_merge(&sums, &s.errors);
    }
    ASSERT_BETWEEN(1, score_figures_of(&sums).position_nees, 6);
    ASSERT_BETWEEN(0.05, scenario_health(&s).range_lasting_sigma, 0.12);
    scenario_end(&s);
}
END_TEST

START_TEST(anchors_can_be_added_moved_and_removed_while_running) {
    scenario s = scenario_make(120);
    s.anchor_count = 5;
    s.range_rate = 16;
    scenario_begin(&s);
    scenario_run(&s, 20);
    s.anchor_count = 8;
    s.range_rate = 10;
    s.anchors[0][0] -= 2;
    for (uint32_t i = 0; i < 8; i++)
        ASSERT_OK(dinekf_filter_set_anchor(s.filter, i, s.anchors[i]));
    ASSERT_OK(dinekf_filter_remove_anchor(s.filter, 1));
    ASSERT_STATUS(dinekf_filter_add_range(s.filter, scenario_now(&s), ROBOT, 1, 3, 0.1, NULL),
                  DINEKF_UNKNOWN_ID);
    ASSERT_AT_MOST(scenario_run(&s, 10).position_rmse, 0.1);
    ck_assert_uint_eq(scenario_health(&s).links, 7);
    ASSERT_BETWEEN(95, scenario_link(&s, 0).used, 100);
    scenario_end(&s);
}
END_TEST

START_TEST(a_long_hall_has_more_anchors_than_offset_states) {
    scenario s = scenario_make(130);
    s.anchor_count = 32;
    s.reach = 12;
    for (int i = 0; i < s.anchor_count; i++) {
        memcpy(s.anchors[i], (double[]){4.0 * (i >> 1), 6.0 * (i & 1), 3.0 * ((i + (i >> 1)) & 1)},
               sizeof s.anchors[i]);
        s.range_errors[i] = random_uniform(&s.random, -0.2, 0.2);
    }
    s.path.axes[AXIS_X].drift = 0.4;
    scenario_begin(&s);
    scenario_run(&s, 15);
    const score_figures errors = scenario_run(&s, 110);
    ASSERT_AT_MOST(errors.position_rmse, 0.25);
    ASSERT_AT_MOST(errors.position_nees, 9);
    scenario_end(&s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_estimate_on_an_anchor_skips_that_update);
    tcase_add_loop_test(tests, each_range_gets_a_verdict_and_an_innovation, 0, 4);
    tcase_add_loop_test(tests, reflections_and_spikes_cost_less_than_double, 0, 8);
    tcase_add_loop_test(tests, constant_offsets_do_not_average_away, 0, 10);
    tcase_add_loop_test(tests, offsets_are_learned_in_motion_or_can_be_set, 0, 8);
    tcase_add_loop_test(tests, a_spinning_robot_with_a_lever_arm_stays_put, 0, 4);
    tcase_add_loop_test(tests, swapped_anchors_are_named, 0, 4);
    tcase_add_loop_test(tests, anchors_in_millimetres_are_never_healthy, 0, 2);
    tcase_add_loop_test(tests, the_noise_is_learned_at_any_rate, 0, 12);
    tcase_add_loop_test(tests, errors_that_last_do_not_make_it_overconfident, 0, 3);
    tcase_add_test(tests, anchors_can_be_added_moved_and_removed_while_running);
    tcase_add_test(tests, a_long_hall_has_more_anchors_than_offset_states);
}
