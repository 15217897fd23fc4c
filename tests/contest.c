#include "contest.h"

#include "support/geometry.h"
#include "support/replay_neurio.h"

static const int64_t FRAME_NS = 40000000;

static void start_at_truth(contest *c, uint32_t index) {
    const trajectory_pose pose = swarm_pose(c->team, index, 0);
    dinekf_start start = {.size = sizeof start};
    memcpy(start.position, pose.position, sizeof start.position);
    dinekf_so3_to_quaternion(pose.rotation, start.quaternion);
    ASSERT_OK(dinekf_joint_start(c->oracle, SWARM_FIRST_ID + index, &start));
}

contest contest_open(swarm_plan plan, bool with_rivals) {
    failure why;
    contest c = {
        .team = swarm_create(&plan, &why), .robots = plan.robots, .reference = SWARM_FIRST_ID};
    const size_t links = (size_t)plan.robots * plan.robots;
    REQUIRE(c.team, "%s", why.message);
    ASSERT_OK(dinekf_neurio_weights_default(&c.weights));
    ASSERT_OK(dinekf_relative_create(c.weights, plan.robots, links, &c.relative));
    if (!with_rivals)
        return c;
    ASSERT_OK(dinekf_neurio_create(c.weights, plan.robots, links, &c.network));
    ASSERT_OK(dinekf_joint_create(NULL, &c.oracle));
    for (uint32_t i = 0; i < plan.robots; i++)
        start_at_truth(&c, i);
    return c;
}

void contest_close(contest *c) {
    dinekf_relative_destroy(c->relative);
    dinekf_neurio_destroy(c->network);
    dinekf_joint_destroy(c->oracle);
    dinekf_neurio_weights_destroy(c->weights);
    swarm_destroy(c->team);
    recording_free(&c->rows);
}

/* The calls refuse a null handle, which is how absent rivals are left out. */
static void feed(contest *c) {
    for (size_t i = 0; i < c->rows.imu.count; i++) {
        const imu_row *row = (const imu_row *)c->rows.imu.rows + i;
        dinekf_relative_add_imu(c->relative, row->stamp.time_ns, row->robot, row->gyro, row->accel);
        dinekf_joint_add_imu(c->oracle, row->stamp.time_ns, row->robot, row->gyro, row->accel);
    }
    for (size_t i = 0; i < c->rows.ranges.count; i++) {
        const range_row *row = (const range_row *)c->rows.ranges.rows + i;
        dinekf_relative_add_range(c->relative, row->stamp.time_ns, row->from, row->to, row->range,
                                  DINEKF_DEFAULT_SIGMA);
        dinekf_joint_add_range(c->oracle, row->stamp.time_ns, row->from, row->to, row->range,
                               DINEKF_DEFAULT_SIGMA);
    }
    for (size_t i = 0; i < c->rows.bearings.count; i++) {
        const bearing_row *row = (const bearing_row *)c->rows.bearings.rows + i;
        dinekf_relative_add_bearing(c->relative, row->stamp.time_ns, row->from, row->to,
                                    row->direction, DINEKF_DEFAULT_SIGMA);
        dinekf_joint_add_bearing(c->oracle, row->stamp.time_ns, row->from, row->to, row->direction,
                                 DINEKF_DEFAULT_SIGMA);
    }
    swarm_feed(c->network, &c->rows);
    dinekf_relative_step(c->relative, c->time_ns, c->reference);
    dinekf_neurio_step(c->network, c->time_ns, c->reference);
    dinekf_joint_step(c->oracle, c->time_ns);
}

static bool row_of(const contest *c, int contestant, uint32_t robot, estimate_row *row) {
    dinekf_estimate estimate = {.size = sizeof estimate};
    dinekf_neurio_pose pose = {.size = sizeof pose};
    if (contestant == NETWORK) {
        if (dinekf_neurio_estimate(c->network, robot, &pose) ||
            pose.placement == DINEKF_NEURIO_UNPLACED)
            return false;
        *row = row_of_neurio_pose(&pose, robot);
        return true;
    }
    if (contestant == RELATIVE
            ? dinekf_relative_estimate(c->relative, c->reference, robot, &estimate)
            : dinekf_joint_estimate_from(c->oracle, c->reference, robot, &estimate))
        return false;
    *row = row_of_estimate(&estimate, robot);
    return true;
}

static void score(contest *c, uint32_t index) {
    const trajectory_pose pose =
        swarm_relative_pose(c->team, c->reference - SWARM_FIRST_ID, index, c->time_ns);
    pose_row truth;
    memcpy(truth.position, pose.position, sizeof truth.position);
    dinekf_so3_to_quaternion(pose.rotation, truth.quaternion);
    estimate_row rows[CONTESTANTS];
    bool given[CONTESTANTS];
    for (int k = 0; k < CONTESTANTS; k++) {
        c->errors[k].offered++;
        given[k] = row_of(c, k, SWARM_FIRST_ID + index, &rows[k]);
        if (given[k])
            score_add_pose(&c->errors[k], &truth, &rows[k]);
    }
    for (int k = 0; k < 2 && given[RELATIVE] && given[NETWORK]; k++)
        score_add_pose(&c->shared[k], &truth, &rows[k]);
}

score_figures contest_run(contest *c, double seconds) {
    memset(c->errors, 0, sizeof c->errors);
    memset(c->shared, 0, sizeof c->shared);
    for (long frame = 0; frame < lround(seconds * 25); frame++) {
        failure why;
        c->time_ns += FRAME_NS;
        REQUIRE(swarm_next_rows(c->team, c->time_ns, &c->rows, &why), "%s", why.message);
        if (c->tamper)
            c->tamper(c);
        feed(c);
        for (uint32_t i = 0; i < c->robots; i++)
            if (SWARM_FIRST_ID + i != c->reference)
                score(c, i);
    }
    return score_figures_of(&c->errors[RELATIVE]);
}

dinekf_estimate relative_estimate(const contest *c, uint32_t reference, uint32_t robot) {
    dinekf_estimate estimate = {.size = sizeof estimate};
    ASSERT_OK(dinekf_relative_estimate(c->relative, reference, robot, &estimate));
    return estimate;
}
