/* A simulated team that runs through a stream, and is scored against the truth. */
#ifndef DINEKF_TESTS_NEURIO_TRIAL_H
#define DINEKF_TESTS_NEURIO_TRIAL_H

#include "harness.h"
#include "support/replay_neurio.h"
#include "support/score.h"
#include "support/swarm/feed.h"

#define FRAME_RATE 25
#define FRAME_NS ((int64_t)NS_PER_S / FRAME_RATE)

typedef struct trial {
    swarm *team;
    uint32_t robots;
    uint32_t reference; /* an id */
    dinekf_neurio_weights *weights;
    dinekf_neurio *stream;
    recording rows; /* of the last frame */
    int64_t time_ns;
    void (*tamper)(struct trial *); /* may edit `rows` before the stream gets them */
    score_sums *sums;               /* for each robot, since the last trial_run began */
} trial;

trial trial_open(swarm_plan plan);
void trial_close(trial *run);

/* Runs frames for this long, and returns the figures of all robots but the reference. */
score_figures trial_run(trial *run, double seconds);

dinekf_neurio_pose pose_of(const dinekf_neurio *stream, uint32_t robot);

/* Removes the bearings or ranges that have `robot` at either end; all of them if it is 0. */
void drop_bearings(trial *run, uint32_t robot);
void drop_ranges(trial *run, uint32_t robot);

#define ASSERT_ACCURATE(figures, metres, degrees)                                                  \
    do {                                                                                           \
        const score_figures got = (figures);                                                       \
        REQUIRE(got.position_rmse <= (metres) && got.rotation_rmse_degrees <= (degrees) &&         \
                    got.coverage == 1,                                                             \
                "%.3f m, %.2f degrees, %.3f covered", got.position_rmse,                           \
                got.rotation_rmse_degrees, got.coverage);                                          \
    } while (0)

#define ASSERT_HONEST(figures)                                                                     \
    do {                                                                                           \
        const score_figures got = (figures);                                                       \
        REQUIRE(got.position_nees <= 6 && got.rotation_nees <= 6, "NEES %.1f and %.1f",            \
                got.position_nees, got.rotation_nees);                                             \
    } while (0)

#endif
