#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/command.h"
#include "dinekf/dinekf.h"
#include "support/blas.h"

/* The Python package's dinekf runs these itself, and hands every other command to this program. */
static bool command_in_python(int argc, char **argv, failure *why) {
    (void)argc;
    return FAIL(why, "%s comes with the Python package: in the source, run pip install '.[all]'",
                argv[0]);
}

static const struct {
    const char *name, *help;
    bool (*run)(int argc, char **argv, failure *why);
} COMMANDS[] = {
    {"simulate", "write a simulated recording, with ground truth", command_simulate},
    {"run", "estimate every robot's pose from a recording", command_run},
    {"evaluate", "compare results with a recording's ground truth", command_evaluate},
    {"study", "run Monte Carlo trials of the filter and its rivals", command_study},
    {"import", "turn a bag, a flight log or a data set into a recording", command_in_python},
    {"report", "run a recording, and draw the results in one HTML file", command_in_python},
};
enum { COMMAND_COUNT = sizeof COMMANDS / sizeof *COMMANDS };

static void print_help(FILE *out) {
    fputs("Localizes a team of robots without GPS.\n\nusage: dinekf COMMAND [OPTIONS]\n\n", out);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        fprintf(out, "  %-10s %s\n", COMMANDS[i].name, COMMANDS[i].help);
    fputs("\nSee dinekf COMMAND --help, or dinekf --version.\n", out);
}

static bool dispatch(int argc, char **argv, failure *why) {
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(argv[0], COMMANDS[i].name) == 0)
            return COMMANDS[i].run(argc, argv, why);
    if (strcmp(argv[0], "--version") == 0)
        printf("dinekf %s\n", dinekf_version());
    else if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0 ||
             strcmp(argv[0], "help") == 0)
        print_help(stdout);
    else
        return FAIL(why, "unknown command \"%s\"; see dinekf --help", argv[0]);
    return true;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_FAILURE;
    }
    blas_use_one_thread();
    failure why = {""};
    const bool ok = dispatch(argc - 1, argv + 1, &why) &&
                    (fflush(stdout) == 0 || FAIL(&why, "cannot write to standard output"));
    progress_clear();
    if (!ok)
        fprintf(stderr, "dinekf: %s\n", why.message);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
