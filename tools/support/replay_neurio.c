/* The network alone, over the whole team. */
#include "support/replay_neurio.h"

#include <stdlib.h>
#include <string.h>

#include "support/geometry.h"
#include "support/network_replay.h"

typedef struct {
    network_choices chosen;
    dinekf_neurio *stream;
    double forces[]; /* for each robot, the sum of its accelerometer's magnitudes */
} neurio_replay;

static void estimate_of_pose(const dinekf_neurio_pose *pose, dinekf_estimate *out) {
    *out = (dinekf_estimate){sizeof *out, pose->time_ns, .validity = DINEKF_FROM_NETWORK};
    out->validity |=
        pose->placement == DINEKF_NEURIO_PLACED ? DINEKF_POSITION_VALID | DINEKF_HEADING_VALID : 0;
    memcpy(out->position, pose->position, sizeof pose->position);
    memcpy(out->velocity, pose->velocity, sizeof pose->velocity);
    memcpy(out->quaternion, pose->quaternion, sizeof pose->quaternion);
    for (int i = 0; i < 9; i++) {
        out->covariance[i / 3 * 9 + i % 3] = pose->rotation_covariance[i];
        out->covariance[60 + i / 3 * 9 + i % 3] = pose->position_covariance[i];
    }
}

estimate_row row_of_neurio_pose(const dinekf_neurio_pose *pose, uint32_t robot) {
    dinekf_estimate estimate;
    estimate_of_pose(pose, &estimate);
    return row_of_estimate(&estimate, robot);
}

static bool create(team *robots, failure *why) {
    neurio_replay *replay = robots->state =
        calloc(1, sizeof *replay + robots->members.count * sizeof(double));
    if (!replay)
        return FAIL(why, "out of memory");
    return network_prepare(robots, &replay->chosen, why) &&
           network_made(robots, &replay->chosen,
                        dinekf_neurio_create(replay->chosen.weights, robots->members.count,
                                             replay->chosen.links, &replay->stream),
                        why);
}

static void destroy(team *robots) {
    neurio_replay *replay = robots->state;
    dinekf_neurio_destroy(replay->stream);
    dinekf_neurio_weights_destroy(replay->chosen.weights);
    free(replay);
}

static dinekf_status set(team *robots, const char *name, double value) {
    return dinekf_neurio_set(((neurio_replay *)robots->state)->stream, name, value);
}

static dinekf_status add_range(const team *robots, dinekf_neurio *stream, const range_row *row) {
    const tag_row *from = recording_tag(robots->data, row->from),
                  *to = recording_tag(robots->data, row->to);
    const double range = fmax(row->range - (from ? from->offset : 0) - (to ? to->offset : 0), 0);
    return dinekf_neurio_add_range(stream, row->stamp.time_ns, from ? from->robot : row->from,
                                   to ? to->robot : row->to, range, from ? from->lever_arm : NULL,
                                   to ? to->lever_arm : NULL);
}

static bool take(team *robots, const timeline_entry *first, const timeline_entry *end,
                 failure *why) {
    neurio_replay *replay = robots->state;
    (void)why;
    for (const timeline_entry *entry = first; entry < end; entry++) {
        const imu_row *imu = entry->row;
        const bearing_row *bearing = entry->row;
        if (!network_uses(robots, entry, &replay->chosen))
            continue;
        if (entry->kind == ROW_IMU) {
            replay->forces[member_index(robots, team_owner(robots, imu->robot))] +=
                fmin(sqrt(dot3(imu->accel, imu->accel)), 10 * STANDARD_GRAVITY);
            team_note(robots, entry,
                      dinekf_neurio_add_imu(replay->stream, entry_time(entry), imu->robot,
                                            imu->gyro, imu->accel));
        } else if (entry->kind == ROW_BEARING) {
            team_note(robots, entry,
                      dinekf_neurio_add_bearing(replay->stream, entry_time(entry), bearing->from,
                                                bearing->to, bearing->direction));
        } else {
            team_note(robots, entry, add_range(robots, replay->stream, entry->row));
        }
    }
    return true;
}

static void step(team *robots, int64_t time_ns) {
    const neurio_replay *replay = robots->state;
    dinekf_neurio_step(replay->stream, time_ns, replay->chosen.reference);
}

static dinekf_status newest_estimate(const team *robots, const member *m, dinekf_estimate *out) {
    dinekf_neurio_pose pose = {.size = sizeof pose};
    if (dinekf_neurio_estimate(((const neurio_replay *)robots->state)->stream, m->id, &pose) ||
        pose.placement == DINEKF_NEURIO_UNPLACED)
        return DINEKF_NOT_READY;
    estimate_of_pose(&pose, out);
    return DINEKF_OK;
}

static dinekf_status estimate(team *robots, const member *m, int64_t time_ns,
                              dinekf_estimate *out) {
    return newest_estimate(robots, m, out) || out->time_ns != time_ns ? DINEKF_NOT_READY
                                                                      : DINEKF_OK;
}

static dinekf_status health(const team *robots, const member *m, dinekf_health *out) {
    dinekf_estimate last;
    out->validity = newest_estimate(robots, m, &last) ? 0 : last.validity;
    return DINEKF_OK;
}

/* The network would follow an accelerometer in the wrong unit to a wrong place. */
static bool check(const team *robots, failure *why) {
    const neurio_replay *replay = robots->state;
    for (size_t i = 0; i < robots->members.count; i++) {
        const member *m = (const member *)robots->members.rows + i;
        const double mean = replay->forces[i] / (double)m->samples;
        if (mean < STANDARD_GRAVITY / 3 || mean > 5 * STANDARD_GRAVITY)
            return FAIL(why,
                        "robot %u's accelerometer reads %.3g on average; it must be in m/s^2, with "
                        "gravity left in",
                        m->id, mean);
    }
    return network_conclude(robots, &replay->chosen, why);
}

static bool run(const recording *data, const replay_options *options, table *estimates,
                failure *why) {
    static const team_method METHOD = {
        NETWORK_FRAME_RATE, true,   create, destroy, set, NULL, NULL, NULL, take, step,
        estimate,           health, NULL,   check};
    return team_replay(&METHOD, data, options, estimates, why);
}

const replay_method REPLAY_NEURIO = {
    "neurio", "the network alone, with no anchors and no start; the reference robot's frame", true,
    dinekf_neurio_describe_setting, run};
