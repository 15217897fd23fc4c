/* Simulated scenes that `dinekf simulate` offers by name. */
#ifndef DINEKF_TOOLS_SCENES_H
#define DINEKF_TOOLS_SCENES_H

#include "support/results.h"

typedef struct {
    uint64_t seed;
    uint32_t robots; /* 0 for the scene's own number */
    double duration; /* s; 0 for the scene's own */
} scene_options;

typedef struct {
    const char *name, *help;
    /* Fills an empty recording, and `truth` with pose_row in any order. */
    bool (*simulate)(const scene_options *options, recording *data, table *truth, failure *why);
} scene;

/* Each list ends with a null name. */
extern const scene ANCHORED_SCENES[];
extern const scene SWARM_SCENES[];

#endif
