/* The relative estimator against its rivals in 200 faulty scenes. CTest runs it with `-C long`. */
#include <stdio.h>

#include "contest.h"

enum { SCENES = 200 };

static bool is_within_ten_centimetres(const score_sums *errors) {
    const score_figures figures = score_figures_of(errors);
    return figures.coverage == 1 && figures.position_rmse <= 0.1;
}

START_TEST(it_starts_quickly_and_mostly_beats_the_network) {
    int startable = 0, late = 0, worse = 0;
    double log_ratios = 0;
    for (uint64_t seed = 0; seed < SCENES; seed++) {
        contest c = contest_open(swarm_plan_faulty(seed, 2 + (uint32_t)seed % 9), true);
        contest_run(&c, 1.8);
        contest_run(&c, 0.2);
        startable += is_within_ten_centimetres(&c.errors[ORACLE]);
        late += is_within_ten_centimetres(&c.errors[ORACLE]) &&
                !is_within_ten_centimetres(&c.errors[RELATIVE]);
        contest_run(&c, 18);
        const double ratio = score_figures_of(&c.shared[RELATIVE]).position_rmse /
                             score_figures_of(&c.shared[NETWORK]).position_rmse;
        worse += ratio > 1;
        log_ratios += isfinite(ratio) ? log(ratio) : 0;
        contest_close(&c);
    }
    printf(
        "not within 10 cm at 2 s: %d of the %d in which a filter started at the truth is\n"
        "worse than the network from 2 to 20 s: %d of %d; geometric mean of the RMSE ratio %.2f\n",
        late, startable, worse, SCENES, exp(log_ratios / SCENES));
    (void)fflush(stdout);
    /* These guard today's figures. docs/performance.md says why the aims, 0 and 2, are not met. */
    ASSERT_AT_MOST(late, 2);
    ASSERT_AT_MOST(worse, 13);
    ASSERT_AT_MOST(exp(log_ratios / SCENES), 0.85);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, it_starts_quickly_and_mostly_beats_the_network);
}
