#include "support/study.h"

#include <string.h>

#include "command/command.h"

static double trials_done, trials_planned;

static void trial_done(void) {
    progress_show(++trials_done / trials_planned);
}

static bool print_help(void) {
    puts(
        "Runs the filter and its rivals on the same simulated trials, and prints RMSE and NEES.\n\n"
        "usage: dinekf study [SCENE] [OPTIONS]\n\n"
        "  SCENE                   paper, half-anchored or two-anchors (default: all three)\n"
        "  --trials N              for each table (default 50)\n"
        "  --seed N                draws the trajectories and the noise (default 1)\n"
        "  --estimators N          run only the first N rows of each table\n"
        "  --packet-loss SHARE     of the peer packets, from 0 to 1\n"
        "  --packet-delay SECONDS  of the peer packets, up to 0.2. The quaternion filters\n"
        "                          always have a perfect radio");
    return true;
}

static void print_table(const char *title, const score_sums *sums, uint32_t count) {
    progress_clear();
    printf("%-44s %12s %14s %14s %14s\n", title, "position (m)", "rotation (deg)", "position NEES",
           "rotation NEES");
    for (uint32_t i = 0; i < count; i++) {
        const score_figures f = score_figures_of(&sums[i]);
        printf("  %-42s %12.4f %14.3f %14.2f %14.2f\n", STUDY_LINEUP[i].name, f.position_rmse,
               f.rotation_rmse_degrees, f.position_nees, f.rotation_nees);
    }
    putchar('\n');
    fflush(stdout);
}

static bool run_scene(study_plan plan, uint64_t sets, uint32_t estimators, failure *why) {
    score_sums total[STUDY_ESTIMATORS] = {0};
    char title[128];
    for (plan.trajectory_set = 1; plan.trajectory_set <= sets; plan.trajectory_set++) {
        score_sums sums[STUDY_ESTIMATORS] = {0};
        if (!study_run(&plan, STUDY_LINEUP, estimators, sums, why))
            return false;
        snprintf(title, sizeof title, "%s, trajectory set %u", plan.room->name,
                 (unsigned)plan.trajectory_set);
        print_table(title, sums, estimators);
        for (uint32_t i = 0; i < estimators; i++)
            score_merge(&total[i], &sums[i]);
    }
    plan.trajectory_set = 0;
    if (!sets && !study_run(&plan, STUDY_LINEUP, estimators, total, why))
        return false;
    snprintf(title, sizeof title, "%s%s%s", plan.room->name, sets ? ", all sets" : "",
             plan.room->hearing == HEAR_HALF ? ", robots with no anchor" : "");
    print_table(title, total, estimators);
    return true;
}

bool command_study(int argc, char **argv, failure *why) {
    static const struct option OPTIONS[] = {{"help", no_argument, NULL, 'h'},
                                            {"trials", required_argument, NULL, 't'},
                                            {"seed", required_argument, NULL, 's'},
                                            {"estimators", required_argument, NULL, 'e'},
                                            {"packet-loss", required_argument, NULL, 'l'},
                                            {"packet-delay", required_argument, NULL, 'd'},
                                            {0}};
    study_plan plan = {.trials = 50, .trial_done = trial_done};
    uint32_t seed = 1, estimators = STUDY_ESTIMATORS;
    for (int key; (key = next_option(argc, argv, OPTIONS, why)) != -1;) {
        if (key == 'h')
            return print_help();
        if (key == '?' || (key == 't' && !option_whole("trials", 1, 1000000, &plan.trials, why)) ||
            (key == 's' && !option_whole("seed", 0, UINT32_MAX, &seed, why)) ||
            (key == 'e' && !option_whole("estimators", 1, STUDY_ESTIMATORS, &estimators, why)) ||
            (key == 'l' && !option_number("packet-loss", 0, 1, &plan.packet_loss, why)) ||
            (key == 'd' && !option_number("packet-delay", 0, 0.2, &plan.packet_delay, why)))
            return false;
    }
    plan.seed = seed;
    if (!expect_arguments(argc, argv, 0, 1, "", why))
        return false;
    bool chosen[STUDY_SCENE_COUNT];
    for (size_t i = 0; i < STUDY_SCENE_COUNT; i++) {
        chosen[i] = optind == argc || strcmp(argv[optind], STUDY_SCENES[i].room->name) == 0;
        trials_planned +=
            chosen[i] * (double)plan.trials *
            (double)(STUDY_SCENES[i].trajectory_sets ? STUDY_SCENES[i].trajectory_sets : 1);
    }
    bool ok = trials_planned > 0 ||
              FAIL(why, "unknown scene \"%s\"; see dinekf study --help", argv[optind]);
    for (size_t i = 0; ok && i < STUDY_SCENE_COUNT; i++) {
        plan.room = STUDY_SCENES[i].room;
        ok = !chosen[i] || run_scene(plan, STUDY_SCENES[i].trajectory_sets, estimators, why);
    }
    return ok;
}
