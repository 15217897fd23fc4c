#include "trial.h"

#include <stdlib.h>

trial trial_open(swarm_plan plan) {
    failure why;
    trial run = {.team = swarm_create(&plan, &why),
                 .robots = plan.robots,
                 .reference = SWARM_FIRST_ID,
                 .sums = calloc(plan.robots, sizeof(score_sums))};
    REQUIRE(run.team && run.sums, "no team");
    ASSERT_OK(dinekf_neurio_weights_default(&run.weights));
    ASSERT_OK(dinekf_neurio_create(run.weights, plan.robots, (size_t)plan.robots * plan.robots,
                                   &run.stream));
    return run;
}

void trial_close(trial *run) {
    dinekf_neurio_destroy(run->stream);
    dinekf_neurio_weights_destroy(run->weights);
    swarm_destroy(run->team);
    recording_free(&run->rows);
    free(run->sums);
}

dinekf_neurio_pose pose_of(const dinekf_neurio *stream, uint32_t robot) {
    dinekf_neurio_pose pose = {.size = sizeof pose};
    ASSERT_OK(dinekf_neurio_estimate(stream, robot, &pose));
    return pose;
}

static void score_robot(trial *run, uint32_t index) {
    dinekf_neurio_pose pose = {.size = sizeof pose};
    run->sums[index].offered++;
    if (dinekf_neurio_estimate(run->stream, SWARM_FIRST_ID + index, &pose) ||
        pose.placement == DINEKF_NEURIO_UNPLACED)
        return;
    const trajectory_pose actual =
        swarm_relative_pose(run->team, run->reference - SWARM_FIRST_ID, index, run->time_ns);
    pose_row truth = {0};
    memcpy(truth.position, actual.position, sizeof truth.position);
    dinekf_so3_to_quaternion(actual.rotation, truth.quaternion);
    const estimate_row estimate = row_of_neurio_pose(&pose, SWARM_FIRST_ID + index);
    score_add_pose(&run->sums[index], &truth, &estimate);
}

score_figures trial_run(trial *run, double seconds) {
    memset(run->sums, 0, run->robots * sizeof *run->sums);
    for (long frame = 0; frame < lround(seconds * FRAME_RATE); frame++) {
        failure why;
        run->time_ns += FRAME_NS;
        REQUIRE(swarm_next_rows(run->team, run->time_ns, &run->rows, &why), "%s", why.message);
        if (run->tamper)
            run->tamper(run);
        swarm_feed(run->stream, &run->rows);
        ASSERT_OK(dinekf_neurio_step(run->stream, run->time_ns, run->reference));
        for (uint32_t i = 0; i < run->robots; i++)
            if (SWARM_FIRST_ID + i != run->reference)
                score_robot(run, i);
    }
    score_sums total = {0};
    for (uint32_t i = 0; i < run->robots; i++)
        score_merge(&total, &run->sums[i]);
    return score_figures_of(&total);
}

/* Both kinds of row begin alike. */
static void drop_rows(table *rows, size_t row_size, uint32_t robot) {
    size_t kept = 0;
    for (size_t i = 0; robot && i < rows->count; i++) {
        const char *row = (char *)rows->rows + i * row_size;
        uint32_t ends[2];
        memcpy(ends, row + sizeof(row_stamp), sizeof ends);
        if (ends[0] != robot && ends[1] != robot)
            memmove((char *)rows->rows + kept++ * row_size, row, row_size);
    }
    rows->count = kept;
}

void drop_bearings(trial *run, uint32_t robot) {
    drop_rows(&run->rows.bearings, sizeof(bearing_row), robot);
}

void drop_ranges(trial *run, uint32_t robot) {
    drop_rows(&run->rows.ranges, sizeof(range_row), robot);
}
