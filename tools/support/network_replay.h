/* What the two methods that run the network share. */
#ifndef DINEKF_TOOLS_NETWORK_REPLAY_H
#define DINEKF_TOOLS_NETWORK_REPLAY_H

#include "dinekf/dinekf.h"
#include "support/team.h"

#define NETWORK_FRAME_RATE 25.0 /* Hz */

typedef struct {
    dinekf_neurio_weights *weights;
    uint32_t reference;
    size_t links, unused_rows;
} network_choices;

/* Checks that the recording and the options suit the network, and loads its weights. */
bool network_prepare(const team *robots, network_choices *chosen, failure *why);

/* Turns the status of making a handle into a message. */
bool network_made(const team *robots, const network_choices *chosen, dinekf_status status,
                  failure *why);

/* True for IMU samples and for measurements between robots. It counts the other rows. */
bool network_uses(const team *robots, const timeline_entry *entry, network_choices *chosen);

/* Closes the summary. Fails if no robot but the reference was placed. */
bool network_conclude(const team *robots, const network_choices *chosen, failure *why);

#endif
