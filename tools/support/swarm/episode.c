#include "support/swarm/episode.h"

#include <stdio.h>
#include <string.h>

#include "support/swarm/feed.h"

enum { POSE_WIDTH = 12, ESTIMATE_WIDTH = POSE_WIDTH + 2 };

static dinekf_neurio_inputs empty_inputs(void) {
    dinekf_neurio_inputs inputs = {.size = sizeof inputs};
    dinekf_neurio *stream = NULL;
    if (dinekf_neurio_create(NULL, 1, 0, &stream) == DINEKF_OK)
        dinekf_neurio_last_inputs(stream, &inputs);
    dinekf_neurio_destroy(stream);
    return inputs;
}

const char *episode_node_layout(void) {
    return empty_inputs().node_layout;
}

const char *episode_factor_layout(void) {
    return empty_inputs().factor_layout;
}

static swarm_plan plan_of(const episode *request) {
    if (request->kind == EPISODE_CLEAN)
        return swarm_plan_clean(request->seed, request->robots);
    if (request->kind == EPISODE_FAULTY)
        return swarm_plan_faulty(request->seed, request->robots);
    if (request->kind == EPISODE_CHAIN)
        return swarm_plan_chain(request->seed, request->robots);
    return swarm_plan_random(request->seed, request->robots, request->kind == EPISODE_RANDOM_CHAIN);
}

static size_t pair_index(const episode *request, size_t frame, uint32_t from, uint32_t to) {
    return (frame * request->robots + from - SWARM_FIRST_ID) * request->robots + to -
           SWARM_FIRST_ID;
}

static void write_inputs(const episode *request, size_t frame, const dinekf_neurio *stream) {
    dinekf_neurio_inputs in = {.size = sizeof in};
    dinekf_neurio_last_inputs(stream, &in);
    for (size_t i = 0; i < in.node_count; i++) {
        const size_t row = frame * request->robots + in.robots[i] - SWARM_FIRST_ID;
        memcpy(request->nodes + row * in.node_width, in.nodes + i * in.node_width,
               in.node_width * sizeof(float));
    }
    for (size_t i = 0; i < in.factor_count; i++) {
        const size_t row =
            pair_index(request, frame, in.robots[in.ends[2 * i]], in.robots[in.ends[2 * i + 1]]);
        memcpy(request->factors + row * in.factor_width, in.factors + i * in.factor_width,
               in.factor_width * sizeof(float));
    }
}

static void write_errors(const episode *request, size_t frame, swarm *team, const recording *rows) {
    for (size_t i = 0; i < rows->bearings.count; i++) {
        const bearing_row *row = (const bearing_row *)rows->bearings.rows + i;
        request->errors[2 * pair_index(request, frame, row->from, row->to)] =
            (float)swarm_bearing_error(team, row);
    }
    for (size_t i = 0; i < rows->ranges.count; i++) {
        const range_row *row = (const range_row *)rows->ranges.rows + i;
        request->errors[2 * pair_index(request, frame, row->from, row->to) + 1] =
            (float)swarm_range_error(team, row);
    }
}

static void write_pose(float *row, const double rotation[9], const double position[3]) {
    for (int i = 0; i < POSE_WIDTH; i++)
        row[i] = (float)(i < 9 ? rotation[i] : position[i - 9]);
}

static void write_estimate(float *row, const dinekf_neurio *stream, uint32_t robot) {
    dinekf_neurio_pose pose = {.size = sizeof pose};
    if (dinekf_neurio_estimate(stream, robot, &pose) || pose.placement == DINEKF_NEURIO_UNPLACED)
        return;
    double rotation[9];
    dinekf_so3_from_quaternion(pose.quaternion, rotation);
    write_pose(row, rotation, pose.position);
    row[POSE_WIDTH] = (float)pose.position_covariance[0];
    row[POSE_WIDTH + 1] = (float)pose.rotation_covariance[0];
}

/* Random episodes also vary the frame rate, and now and then change the reference. */
static bool run(const episode *request, swarm *team, dinekf_neurio *stream, failure *why) {
    static const int64_t RATES[] = {10, 15, 20, 50, 50};
    const bool varied = request->kind <= EPISODE_RANDOM_CHAIN;
    random_source random = random_seeded(request->seed + 1);
    const int64_t rate =
        varied && random_chance(&random, 0.2) ? RATES[random_bits(&random) % 5] : 25;
    uint32_t reference = 0;
    recording rows = {0};
    bool done = true;
    for (size_t frame = 0; done && frame < request->frames; frame++) {
        const int64_t time_ns = (int64_t)(frame + 1) * (NS_PER_S / rate);
        if (varied && random_chance(&random, 1e-3))
            reference = (uint32_t)random_uniform(&random, 0, request->robots);
        done = swarm_next_rows(team, time_ns, &rows, why);
        swarm_feed(stream, &rows);
        if (dinekf_neurio_step(stream, time_ns, SWARM_FIRST_ID + reference))
            continue; /* the reference is switched off */
        write_inputs(request, frame, stream);
        write_errors(request, frame, team, &rows);
        for (uint32_t i = 0; i < request->robots; i++) {
            const size_t row = frame * request->robots + i;
            const trajectory_pose pose = swarm_relative_pose(team, reference, i, time_ns);
            write_pose(request->truth + row * POSE_WIDTH, pose.rotation, pose.position);
            if (request->weights)
                write_estimate(request->estimates + row * ESTIMATE_WIDTH, stream,
                               SWARM_FIRST_ID + i);
        }
    }
    recording_free(&rows);
    return done;
}

int episode_simulate(const episode *request, char *message, size_t message_size) {
    dinekf_neurio_weights *weights = NULL;
    if (request->weights &&
        dinekf_neurio_weights_from_file(request->weights, &weights, message, message_size))
        return 0;
    swarm_plan plan = plan_of(request);
    for (int kind = 0; request->brief_faults && kind < IMU_GAP; kind++)
        plan.faults[kind].duration = 0;
    failure why = {"out of memory"};
    dinekf_neurio *stream = NULL;
    swarm *team = swarm_create(&plan, &why);
    const size_t robots = request->robots;
    const bool done = team && !dinekf_neurio_create(weights, robots, robots * robots, &stream) &&
                      !dinekf_neurio_set(stream, "bfloat16", 0) && run(request, team, stream, &why);
    if (!done)
        (void)snprintf(message, message_size, "%s", why.message);
    dinekf_neurio_destroy(stream);
    swarm_destroy(team);
    dinekf_neurio_weights_destroy(weights);
    return done;
}
