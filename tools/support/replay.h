/* Runs a recording through one of the library's estimators. */
#ifndef DINEKF_TOOLS_REPLAY_H
#define DINEKF_TOOLS_REPLAY_H

#include <stdio.h>

#include "dinekf/dinekf.h"
#include "support/results.h"

typedef struct {
    const char *name;
    double value;
} setting_choice;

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
    FILE *summary; /* gets warnings and a few closing lines, if not null */
} replay_options;

typedef struct {
    const char *name, *help;
    bool relative; /* results are in the reference robot's body frame */
    dinekf_status (*describe_setting)(size_t index, dinekf_setting *setting);
    /* Appends estimate_row to `estimates`, in any order. */
    bool (*run)(const recording *data, const replay_options *options, table *estimates,
                failure *why);
} replay_method;

extern const replay_method REPLAY_DISTRIBUTED, REPLAY_JOINT, REPLAY_NEURIO, REPLAY_RELATIVE;

#endif
