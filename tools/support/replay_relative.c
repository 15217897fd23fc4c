/* The network, refined by the joint filter. */
#include <stdlib.h>

#include "support/network_replay.h"

typedef struct {
    network_choices chosen;
    dinekf_relative *handle;
} relative_replay;

static dinekf_relative *handle_of(const team *robots) {
    return ((relative_replay *)robots->state)->handle;
}

static bool create(team *robots, failure *why) {
    relative_replay *replay = robots->state = calloc(1, sizeof *replay);
    if (!replay)
        return FAIL(why, "out of memory");
    return network_prepare(robots, &replay->chosen, why) &&
           network_made(robots, &replay->chosen,
                        dinekf_relative_create(replay->chosen.weights, robots->members.count,
                                               replay->chosen.links, &replay->handle),
                        why);
}

static void destroy(team *robots) {
    relative_replay *replay = robots->state;
    dinekf_relative_destroy(replay->handle);
    dinekf_neurio_weights_destroy(replay->chosen.weights);
    free(replay);
}

static dinekf_status set(team *robots, const char *name, double value) {
    return dinekf_relative_set(handle_of(robots), name, value);
}

static dinekf_status set_tag(team *robots, const tag_row *row) {
    const dinekf_status status =
        dinekf_relative_set_tag(handle_of(robots), row->tag, row->robot, row->lever_arm);
    return status ? status : dinekf_relative_set_offset(handle_of(robots), row->tag, row->offset);
}

static bool take(team *robots, const timeline_entry *first, const timeline_entry *end,
                 failure *why) {
    relative_replay *replay = robots->state;
    (void)why;
    for (const timeline_entry *entry = first; entry < end; entry++) {
        const int64_t time_ns = entry_time(entry);
        const imu_row *imu = entry->row;
        const range_row *range = entry->row;
        const bearing_row *bearing = entry->row;
        if (!network_uses(robots, entry, &replay->chosen))
            continue;
        dinekf_status status;
        if (entry->kind == ROW_IMU)
            status =
                dinekf_relative_add_imu(replay->handle, time_ns, imu->robot, imu->gyro, imu->accel);
        else if (entry->kind == ROW_BEARING)
            status =
                dinekf_relative_add_bearing(replay->handle, time_ns, bearing->from, bearing->to,
                                            bearing->direction, sigma_or_default(bearing->sigma));
        else
            status = dinekf_relative_add_range(replay->handle, time_ns, range->from, range->to,
                                               range->range, sigma_or_default(range->sigma));
        team_note(robots, entry, status);
    }
    return true;
}

static void step(team *robots, int64_t time_ns) {
    const relative_replay *replay = robots->state;
    dinekf_relative_step(replay->handle, time_ns, replay->chosen.reference);
}

static dinekf_status estimate(team *robots, const member *m, int64_t time_ns,
                              dinekf_estimate *out) {
    const relative_replay *replay = robots->state;
    const dinekf_status status =
        dinekf_relative_estimate(replay->handle, replay->chosen.reference, m->id, out);
    return status || out->time_ns == time_ns ? status : DINEKF_NOT_READY;
}

static dinekf_status health(const team *robots, const member *m, dinekf_health *out) {
    const relative_replay *replay = robots->state;
    dinekf_estimate last = {.size = sizeof last};
    const dinekf_status status = dinekf_relative_health(replay->handle, m->id, out);
    out->validity = dinekf_relative_estimate(replay->handle, replay->chosen.reference, m->id, &last)
                        ? 0
                        : last.validity;
    return status;
}

static dinekf_status link_of(const team *robots, const member *m, size_t index, dinekf_link *out) {
    return dinekf_relative_link(handle_of(robots), m->id, index, out);
}

static bool check(const team *robots, failure *why) {
    const relative_replay *replay = robots->state;
    if (robots->options->summary && robots->members.count > DINEKF_RELATIVE_MAX_REFINED)
        fprintf(robots->options->summary,
                "warning: with over %d robots, these results are the network's alone\n",
                DINEKF_RELATIVE_MAX_REFINED);
    return network_conclude(robots, &replay->chosen, why);
}

static bool run(const recording *data, const replay_options *options, table *estimates,
                failure *why) {
    static const team_method METHOD = {
        NETWORK_FRAME_RATE, true,   create,  destroy, set, NULL, set_tag, NULL, take, step,
        estimate,           health, link_of, check};
    return team_replay(&METHOD, data, options, estimates, why);
}

const replay_method REPLAY_RELATIVE = {
    "relative", "the network, refined by the joint filter; the reference robot's frame", true,
    dinekf_filter_describe_setting, run};
