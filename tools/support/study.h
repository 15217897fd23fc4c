/* Monte Carlo trials in the simulated room. */
#ifndef DINEKF_TOOLS_STUDY_H
#define DINEKF_TOOLS_STUDY_H

#include "support/replay.h"
#include "support/room.h"
#include "support/score.h"

typedef struct {
    const char *name;
    enum {
        STUDY_INVARIANT,
        STUDY_UNTUNED,
        STUDY_QUATERNION,
        STUDY_JOINT
    } filter; /* untuned: not told the noise */
    int32_t rule;
} study_estimator;

enum { STUDY_ESTIMATORS = 11 };

/* The first is the library's default fusion. */
extern const study_estimator STUDY_LINEUP[STUDY_ESTIMATORS];

typedef struct {
    const room_scene *room;
    uint64_t trajectory_sets; /* 0: new trajectories in each trial */
} study_scene;

enum { STUDY_SCENE_COUNT = 3 };
extern const study_scene STUDY_SCENES[STUDY_SCENE_COUNT];

typedef struct {
    const room_scene *room;
    uint64_t trajectory_set; /* 0 draws new trajectories for each trial */
    uint64_t seed;
    uint32_t trials;
    double packet_loss, packet_delay; /* the baseline has a perfect radio regardless */
    void (*trial_done)(void);         /* may be null */
} study_plan;

/* Runs each estimator on the same trials, and adds to its sums. Where some robots hear no anchor,
 * only they are scored. */
bool study_run(const study_plan *plan, const study_estimator *estimators, size_t count,
               score_sums *sums, failure *why);

#endif
