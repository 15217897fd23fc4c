/* The swarm scenes of `dinekf simulate`. */
#include "support/scenes.h"

#include <math.h>

#include "dinekf/dinekf.h"
#include "support/swarm/swarm.h"

#define TRUTH_PERIOD_NS (NS_PER_S / 25)
#define DEFAULT_DURATION 30.0 /* s */
#define MOST_ROWS 1e8         /* about 6 GB in memory */
#define SPARSE_NEIGHBOURS 49

static double rows_per_second(const swarm_plan *plan) {
    const double targets =
        plan->chain_spacing > 0
            ? 2
            : fmin(plan->robots - 1.0, plan->neighbours ? plan->neighbours : 1e9);
    return plan->robots * (plan->imu_rate + targets * (plan->camera_rate + plan->radio_rate));
}

static bool append_truth(swarm *team, uint32_t robots, int64_t time_ns, table *truth,
                         failure *why) {
    for (uint32_t i = 0; i < robots; i++) {
        const trajectory_pose pose = swarm_pose(team, i, time_ns);
        const double *p = pose.position;
        pose_row row = {time_ns, SWARM_FIRST_ID + i, {p[0], p[1], p[2]}, {0}};
        dinekf_so3_to_quaternion(pose.rotation, row.quaternion);
        if (!TABLE_APPEND(truth, row, why))
            return false;
    }
    return true;
}

static bool simulate(swarm_plan plan, double duration, recording *data, table *truth,
                     failure *why) {
    duration = duration > 0 ? duration : DEFAULT_DURATION;
    if (duration * rows_per_second(&plan) > MOST_ROWS)
        return FAIL(why, "%u robots for %g s would give over %.0f rows; %.3g s would fit",
                    plan.robots, duration, MOST_ROWS, MOST_ROWS / rows_per_second(&plan));
    swarm *team = swarm_create(&plan, why);
    bool done = team;
    const int64_t end_ns = llround(duration * NS_PER_S);
    for (int64_t time_ns = 0; done && time_ns <= end_ns; time_ns += TRUTH_PERIOD_NS)
        done = swarm_advance(team, time_ns, data, why) &&
               append_truth(team, plan.robots, time_ns, truth, why);
    swarm_destroy(team);
    return done;
}

static uint32_t robots_or(const scene_options *options, uint32_t usual) {
    return options->robots ? options->robots : usual;
}

static bool clean(const scene_options *options, recording *data, table *truth, failure *why) {
    return simulate(swarm_plan_clean(options->seed, robots_or(options, 10)), options->duration,
                    data, truth, why);
}

static bool faulty(const scene_options *options, recording *data, table *truth, failure *why) {
    return simulate(swarm_plan_faulty(options->seed, robots_or(options, 10)), options->duration,
                    data, truth, why);
}

static bool sparse(const scene_options *options, recording *data, table *truth, failure *why) {
    swarm_plan plan = swarm_plan_clean(options->seed, robots_or(options, 100));
    plan.neighbours = SPARSE_NEIGHBOURS;
    return simulate(plan, options->duration, data, truth, why);
}

static bool chain(const scene_options *options, recording *data, table *truth, failure *why) {
    return simulate(swarm_plan_chain(options->seed, robots_or(options, 20)), options->duration,
                    data, truth, why);
}

static bool randomised(const scene_options *options, recording *data, table *truth, failure *why) {
    random_source random = random_seeded(options->seed);
    const uint32_t robots = robots_or(options, (uint32_t)random_uniform(&random, 2, 11));
    return simulate(swarm_plan_random(options->seed, robots, false), options->duration, data, truth,
                    why);
}

const scene SWARM_SCENES[] = {
    {"swarm", "ten robots that all see and range each other, with no anchors", clean},
    {"swarm-faulty", "the same, with obstacles, gaps, false detections, swaps and reflections",
     faulty},
    {"swarm-sparse", "a hundred robots that each measure their 49 nearest", sparse},
    {"swarm-chain", "twenty robots in a row, 2 m apart, that see only their neighbours", chain},
    {"swarm-random", "2 to 10 robots with random sensors and faults, as in training", randomised},
    {NULL, NULL, NULL},
};
