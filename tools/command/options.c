#include <math.h>
#include <string.h>

#include "command/command.h"
#include "support/decimal.h"

int next_option(int argc, char **argv, const struct option *options, failure *why) {
    opterr = 0;
    const int key = getopt_long(argc, argv, ":ho:", options, NULL);
    bool known = key == -1;
    for (; options->name; options++)
        known |= options->val == key;
    if (known)
        return key;
    failure_set(why, "%s %s; see dinekf %s --help",
                key == ':' ? "no value after" : "unknown option",
                key == 'o' ? "-o" : argv[optind - 1], argv[0]);
    return '?';
}

bool option_number(const char *name, double least, double most, double *value, failure *why) {
    decimal number;
    const bool is_number = decimal_parse(optarg, strlen(optarg), &number) && number.mark != ',';
    *value = decimal_value(number);
    return (is_number && *value >= least && *value <= most) ||
           FAIL(why, "--%s takes a number from %.10g to %.10g, not \"%s\"", name, least, most,
                optarg);
}

bool option_whole(const char *name, uint32_t least, uint32_t most, uint32_t *value, failure *why) {
    double number;
    if (!option_number(name, least, most, &number, why) || number != floor(number))
        return FAIL(why, "--%s takes a whole number from %u to %u, not \"%s\"", name, least, most,
                    optarg);
    *value = (uint32_t)number;
    return true;
}

bool expect_arguments(int argc, char **argv, int least, int most, const char *wanted,
                      failure *why) {
    if (argc - optind > most)
        return FAIL(why, "unexpected argument \"%s\"; see dinekf %s --help", argv[optind + most],
                    argv[0]);
    return argc - optind >= least ||
           FAIL(why, "%s needs %s; see dinekf %s --help", argv[0], wanted, argv[0]);
}
