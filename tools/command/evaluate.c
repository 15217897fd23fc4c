#include <stdio.h>

#include "command/command.h"
#include "support/score.h"

static bool print_help(void) {
    puts(
        "Prints each robot's RMSE and NEES against the recording's truth/ID.tum.\n"
        "The NEES of an honest covariance is 3; more means overconfident.\n\n"
        "usage: dinekf evaluate RECORDING RESULTS [OPTIONS]\n\n"
        "  --skip SECONDS   leave out the beginning (default 0)\n"
        "  --reference ID   the results are in this robot's body frame. By default they are taken\n"
        "                   to be if a robot never leaves the origin, and else in the world's");
    return true;
}

static void print_row(const char *name, const score_sums *sums) {
    const score_figures f = score_figures_of(sums);
    if (sums->covered)
        printf("%-10s %12.4f %14.3f %14.2f %14.2f %8.1f%%\n", name, f.position_rmse,
               f.rotation_rmse_degrees, f.position_nees, f.rotation_nees, 100 * f.coverage);
    else
        printf("%-10s %12s %14s %14s %14s %8.1f%%\n", name, "-", "-", "-", "-", 0.0);
}

static bool print_table(const table *robots, failure *why) {
    score_sums all = {0};
    printf("%-10s %12s %14s %14s %14s %9s\n", "robot", "position (m)", "rotation (deg)",
           "position NEES", "rotation NEES", "covered");
    for (size_t i = 0; i < robots->count; i++) {
        const score_sums *sums = (const score_sums *)robots->rows + i;
        char name[16];
        snprintf(name, sizeof name, "%u", sums->robot);
        print_row(name, sums);
        score_merge(&all, sums);
    }
    print_row("all", &all);
    return score_check(&all, why);
}

bool command_evaluate(int argc, char **argv, failure *why) {
    static const struct option OPTIONS[] = {{"help", no_argument, NULL, 'h'},
                                            {"skip", required_argument, NULL, 's'},
                                            {"reference", required_argument, NULL, 'r'},
                                            {0}};
    double skip = 0;
    uint32_t reference = 0;
    bool relative = false;
    for (int key; (key = next_option(argc, argv, OPTIONS, why)) != -1;) {
        if (key == 'h')
            return print_help();
        relative |= key == 'r';
        if (key == '?' || (key == 's' && !option_number("skip", 0, 1e9, &skip, why)) ||
            (key == 'r' && !option_whole("reference", 0, UINT32_MAX, &reference, why)))
            return false;
    }
    table truth = {0}, estimates = {0}, robots = {0};
    bool ok = expect_arguments(argc, argv, 2, 2, "a recording and a folder of results", why) &&
              truth_read(argv[optind], &truth, why) &&
              results_read(argv[optind + 1], &estimates, why);
    if (ok && (relative || results_find_reference(&estimates, &reference))) {
        printf("in the body frame of robot %u\n", reference);
        ok = truth_make_relative(&truth, reference, why);
    }
    ok = ok && score_robots(&truth, &estimates, skip, &robots, why) && print_table(&robots, why);
    table_free(&truth);
    table_free(&estimates);
    table_free(&robots);
    return ok;
}
