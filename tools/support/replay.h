/* Runs a recording through one of the library's estimators. */
#ifndef DINEKF_TOOLS_REPLAY_H
#define DINEKF_TOOLS_REPLAY_H

#include <stdio.h>

#include "dinekf/dinekf.h"
#include "support/results.h"
#include "support/results_writer.h"

typedef struct {
    const char *name;
    double value;
} setting_choice;

typedef struct {
    double residual; /* the range less its radios' offsets and the results' distance; or NaN */
    int32_t verdict; /* DINEKF_USED, DINEKF_REFLECTED or DINEKF_REJECTED; 0 if no filter judged */
} range_fit;

/* How a robot ended. Its links follow those of the robots before it. */
typedef struct {
    uint32_t robot;
    size_t link_count;
    dinekf_health health;
} robot_ending;

/* What a run can tell besides the poses. */
typedef struct {
    bool wants_fits;
    uint32_t reference;
    table endings, links; /* of robot_ending, of dinekf_link */
    table fits;           /* a range_fit for each range of the recording */
} replay_details;

void replay_details_free(replay_details *details);

enum { REPLAY_LEAST_RATE = 1, REPLAY_GREATEST_RATE = 1000 }; /* Hz */

/* A zeroed struct asks for the defaults. */
typedef struct {
    const setting_choice *settings;
    size_t setting_count;
    bool has_reference;
    uint32_t reference;
    double output_rate;             /* Hz; 0 for the method's own */
    void (*progress)(double share); /* called now and then, if not null */
    const char *weights;            /* a safetensors file, or null for the built-in network */
    unsigned threads;    /* for the network, unless a setting says otherwise; 0 for one */
    double packet_loss;  /* the chance that a simulated radio drops a peer packet */
    double packet_delay; /* s */
    uint64_t packet_seed;
    FILE *summary;           /* gets warnings and a few closing lines, if not null */
    results_writer *writer;  /* if not null, it gets the rows in place of the table */
    replay_details *details; /* may be null */
} replay_options;

typedef struct {
    const char *name, *help;
    bool relative; /* results are in the reference robot's body frame */
    dinekf_status (*describe_setting)(size_t index, dinekf_setting *setting);
    /* Appends estimate_row to `estimates`, by robot and then by time. */
    bool (*run)(const recording *data, const replay_options *options, table *estimates,
                failure *why);
} replay_method;

extern const replay_method REPLAY_DISTRIBUTED, REPLAY_JOINT, REPLAY_NEURIO, REPLAY_RELATIVE;
extern const replay_method *const REPLAY_METHODS[]; /* ends with null */

const replay_method *replay_method_named(const char *name, failure *why);
const replay_method *replay_fitting_method(const recording *data);

/* Checks that the options suit the method, and runs it. */
bool replay_run(const replay_method *method, const recording *data, const replay_options *options,
                table *estimates, failure *why);

#endif
