/* The choice of a method, for the command and for Python alike. */
#include <string.h>

#include "support/replay.h"

const replay_method *const REPLAY_METHODS[] = {&REPLAY_DISTRIBUTED, &REPLAY_JOINT, &REPLAY_NEURIO,
                                               &REPLAY_RELATIVE, NULL};

const replay_method *replay_method_named(const char *name, failure *why) {
    for (const replay_method *const *method = REPLAY_METHODS; *method; method++)
        if (strcmp((*method)->name, name) == 0)
            return *method;
    failure_set(why, "unknown method \"%s\"; choose distributed, joint, neurio or relative", name);
    return NULL;
}

/* With nothing to tie the team to the world, only a relative method can place it. */
const replay_method *replay_fitting_method(const recording *data) {
    return !data->anchors.count && data->bearings.count ? &REPLAY_RELATIVE : &REPLAY_DISTRIBUTED;
}

bool replay_run(const replay_method *method, const recording *data, const replay_options *options,
                table *estimates, failure *why) {
    const double rate = options->output_rate;
    if (!method->relative && (options->has_reference || options->weights))
        return FAIL(why, "a reference and weights do not apply to the method %s", method->name);
    if (rate != 0 && !(rate >= REPLAY_LEAST_RATE && rate <= REPLAY_GREATEST_RATE))
        return FAIL(why, "the rate must be from %d to %d Hz, not %g", REPLAY_LEAST_RATE,
                    REPLAY_GREATEST_RATE, rate);
    return method->run(data, options, estimates, why);
}
