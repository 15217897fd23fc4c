/* Large teams and long streams. This takes minutes, so CTest runs it only with `-C long`. */
#include <stdio.h>

#include "trial.h"

enum { SMALL_TEAM_SEEDS = 10 };

static score_figures settled(swarm_plan plan, double seconds) {
    trial run = trial_open(plan);
    trial_run(&run, 4);
    const score_figures figures = trial_run(&run, seconds);
    trial_close(&run);
    return figures;
}

static void show(const char *what, score_figures figures) {
    printf("%s: %.2f cm, %.2f degrees, NEES %.1f and %.1f\n", what, 100 * figures.position_rmse,
           figures.rotation_rmse_degrees, figures.position_nees, figures.rotation_nees);
    (void)fflush(stdout);
}

START_TEST(large_teams_are_no_worse_than_ten) {
    static const struct {
        const char *name;
        uint32_t robots, neighbours;
    } CASES[] = {{"100 robots, complete", 100, 0},
                 {"100 robots, 49 neighbours", 100, 49},
                 {"400 robots, 49 neighbours", 400, 49},
                 {"400 robots, complete", 400, 0}};
    double squares = 0;
    for (uint64_t seed = 0; seed < SMALL_TEAM_SEEDS; seed++)
        squares += pow(settled(swarm_plan_clean(seed, 10), 6).position_rmse, 2);
    const double of_ten = sqrt(squares / SMALL_TEAM_SEEDS);
    printf("10 robots: %.2f cm\n", 100 * of_ten);

    swarm_plan plan = swarm_plan_clean(0, CASES[_i].robots);
    plan.neighbours = CASES[_i].neighbours;
    const score_figures figures = settled(plan, 6);
    show(CASES[_i].name, figures);
    ASSERT_ACCURATE(figures, of_ten, 1.1);
    ASSERT_HONEST(figures);
}
END_TEST

/* The motion differs from minute to minute, so the end is held against a new stream that starts
 * just before the last minute, as well as against the first minute. */
START_TEST(half_an_hour_ends_as_it_began) {
    const swarm_plan plan = _i == 0 ? swarm_plan_clean(0, 10) : swarm_plan_faulty(0, 10);
    trial run = trial_open(plan), late = trial_open(plan);
    trial_run(&run, 10);
    const score_figures first = trial_run(&run, 60);
    trial_run(&run, 1670);
    const score_figures last = trial_run(&run, 60);

    failure why;
    for (; late.time_ns < 1730 * (int64_t)NS_PER_S; late.time_ns += NS_PER_S)
        ck_assert(swarm_next_rows(late.team, late.time_ns + NS_PER_S, &late.rows, &why));
    trial_run(&late, 10);
    const score_figures anew = trial_run(&late, 60);
    show(_i == 0 ? "clean, first minute" : "faulty, first minute", first);
    show("last minute", last);
    show("last minute, by a new stream", anew);
    ASSERT_ACCURATE(last, 1.1 * anew.position_rmse, 1.1 * anew.rotation_rmse_degrees);
    ASSERT_ACCURATE(last, 1.25 * first.position_rmse, 1.25 * first.rotation_rmse_degrees);
    ASSERT_HONEST(last);
    trial_close(&run);
    trial_close(&late);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_set_timeout(tests, 1800);
    tcase_add_loop_test(tests, half_an_hour_ends_as_it_began, 0, 2);
    tcase_add_loop_test(tests, large_teams_are_no_worse_than_ten, 0, 4);
}
