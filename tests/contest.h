/* A simulated team without anchors, followed at once by the relative estimator, by the network
 * alone, and by a joint filter that was started at the truth. */
#ifndef DINEKF_TESTS_CONTEST_H
#define DINEKF_TESTS_CONTEST_H

#include "harness.h"
#include "support/score.h"
#include "support/swarm/feed.h"

enum { RELATIVE, NETWORK, ORACLE, CONTESTANTS };

typedef struct contest {
    swarm *team;
    uint32_t robots, reference;
    dinekf_neurio_weights *weights;
    dinekf_relative *relative;
    dinekf_neurio *network; /* these two are null without rivals */
    dinekf_joint *oracle;
    recording rows; /* of the last frame */
    int64_t time_ns;
    void (*tamper)(struct contest *); /* may edit `rows` before they are fed */
    /* Since the last contest_run began. `shared` counts only poses that both of the first two gave.
     */
    score_sums errors[CONTESTANTS], shared[2];
} contest;

contest contest_open(swarm_plan plan, bool with_rivals);
void contest_close(contest *c);

/* Runs 25 frames a second, and returns the relative estimator's errors over that time. */
score_figures contest_run(contest *c, double seconds);

dinekf_estimate relative_estimate(const contest *c, uint32_t reference, uint32_t robot);

#endif
