/* Simulated scenes that `dinekf simulate` offers by name. */
#ifndef DINEKF_TOOLS_SCENES_H
#define DINEKF_TOOLS_SCENES_H

#include "support/results.h"

typedef struct {
    uint64_t seed;
    uint32_t robots; /* 0 for the scene's own number */
    double duration; /* s; 0 for the scene's own */
} scene_options;

enum { SCENE_MOST_ROBOTS = 10000 };

typedef struct {
    const char *name, *help;
    /* Fills an empty recording, and `truth` with pose_row in any order. */
    bool (*simulate)(const scene_options *options, recording *data, table *truth, failure *why);
} scene;

/* Each list ends with a null name. */
extern const scene ANCHORED_SCENES[];
extern const scene SWARM_SCENES[];
extern const scene *const SCENE_LISTS[]; /* ends with null */

const scene *scene_named(const char *name, failure *why);

/* Checks that the options suit the scene, and simulates it. An IMU rate of 0 Hz keeps its own. */
bool scene_simulate(const scene *chosen, const scene_options *options, uint32_t imu_rate,
                    recording *data, table *truth, failure *why);

#endif
