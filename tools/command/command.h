/* What the subcommands share. */
#ifndef DINEKF_COMMAND_H
#define DINEKF_COMMAND_H

#include <getopt.h>
#include <stdint.h>

#include "support/failure.h"

/* Each takes its own name as argv[0]. */
bool command_simulate(int argc, char **argv, failure *why);
bool command_run(int argc, char **argv, failure *why);
bool command_evaluate(int argc, char **argv, failure *why);
bool command_study(int argc, char **argv, failure *why);

/* getopt_long, with --help as 'h' and -o as 'o'. Returns '?' and the cause for a bad option. */
int next_option(int argc, char **argv, const struct option *options, failure *why);

/* These read `optarg`, the value of the option `name`. */
bool option_number(const char *name, double least, double most, double *value, failure *why);
bool option_whole(const char *name, uint32_t least, uint32_t most, uint32_t *value, failure *why);

/* Fails unless `least` to `most` arguments are left after the options. */
bool expect_arguments(int argc, char **argv, int least, int most, const char *wanted, failure *why);

/* Shows how far work has come, on standard error, once it has taken a second. */
void progress_show(double share);
void progress_clear(void);

#endif
