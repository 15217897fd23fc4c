/* One simulated episode as arrays, for training. python/dinekf/training/simulator.py repeats these
 * declarations for cffi. */
#ifndef DINEKF_TOOLS_SWARM_EPISODE_H
#define DINEKF_TOOLS_SWARM_EPISODE_H

#include <stddef.h>
#include <stdint.h>

enum { EPISODE_RANDOM, EPISODE_RANDOM_CHAIN, EPISODE_CLEAN, EPISODE_FAULTY, EPISODE_CHAIN };

typedef struct {
    uint64_t seed;
    uint32_t kind, robots, frames;
    uint32_t brief_faults; /* nonzero to draw every link's faults anew for each measurement */
    const char *weights;   /* a file for the C network to run, or null */

    /* The caller's arrays, zeroed. Each has a block for each frame. A pose is a rotation and a
     * position, in the reference's body frame. Factors are indexed by observer, then observed. */
    float *nodes;     /* a row for each robot */
    float *factors;   /* a row for each ordered pair; left zero if nothing was measured */
    float *errors;    /* for each ordered pair: of its bearing (rad) and its range (m) */
    float *truth;     /* a pose for each robot */
    float *estimates; /* with `weights`: a pose and two variances for each robot */
} episode;

const char *episode_node_layout(void);
const char *episode_factor_layout(void);

/* Fills the arrays. Returns zero on failure, with the cause in `message`. */
int episode_simulate(const episode *request, char *message, size_t message_size);

#endif
