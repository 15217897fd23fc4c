/* One filter over the whole team. It steps once for each row. */
#include "support/team.h"

static bool create(team *robots, failure *why) {
    const size_t count = robots->members.count;
    if (count > DINEKF_JOINT_MAX_ROBOTS)
        return FAIL(why,
                    "the joint filter takes at most %d robots, not %zu; try --method distributed",
                    DINEKF_JOINT_MAX_ROBOTS, count);
    const dinekf_joint_capacity capacity = {
        sizeof capacity, (uint32_t)count, (uint32_t)robots->data->anchors.count,
        (uint32_t)robots->data->tags.count, (uint32_t)(100000 + 20 * count * count)};
    dinekf_joint *joint = NULL;
    const dinekf_status status = dinekf_joint_create(&capacity, &joint);
    robots->state = joint;
    return !status || FAIL(why, "cannot make the filter: %s", dinekf_status_message(status));
}

static void destroy(team *robots) {
    dinekf_joint_destroy(robots->state);
}

static dinekf_status set(team *robots, const char *name, double value) {
    return dinekf_joint_set(robots->state, name, value);
}

static dinekf_status set_anchor(team *robots, const anchor_row *row) {
    const dinekf_status status = dinekf_joint_set_anchor(robots->state, row->anchor, row->position);
    return status ? status : dinekf_joint_set_offset(robots->state, row->anchor, row->offset);
}

static dinekf_status set_tag(team *robots, const tag_row *row) {
    const dinekf_status status =
        dinekf_joint_set_tag(robots->state, row->tag, row->robot, row->lever_arm);
    return status ? status : dinekf_joint_set_offset(robots->state, row->tag, row->offset);
}

static dinekf_status start(team *robots, uint32_t robot, const dinekf_start *given) {
    return dinekf_joint_start(robots->state, robot, given);
}

static dinekf_status add(dinekf_joint *joint, const timeline_entry *entry) {
    const int64_t time_ns = entry_time(entry);
    const imu_row *imu = entry->row;
    const height_row *height = entry->row;
    const range_row *range = entry->row;
    const tdoa_row *tdoa = entry->row;
    const bearing_row *bearing = entry->row;
    switch (entry->kind) {
    case ROW_IMU:
        return dinekf_joint_add_imu(joint, time_ns, imu->robot, imu->gyro, imu->accel);
    case ROW_HEIGHT:
        return dinekf_joint_add_height(joint, time_ns, height->robot, height->height,
                                       sigma_or_default(height->sigma));
    case ROW_RANGE:
        return dinekf_joint_add_range(joint, time_ns, range->from, range->to, range->range,
                                      sigma_or_default(range->sigma));
    case ROW_TDOA:
        return dinekf_joint_add_tdoa(joint, time_ns, tdoa->tag, tdoa->anchor_a, tdoa->anchor_b,
                                     tdoa->difference, sigma_or_default(tdoa->sigma));
    default:
        return dinekf_joint_add_bearing(joint, time_ns, bearing->from, bearing->to,
                                        bearing->direction, sigma_or_default(bearing->sigma));
    }
}

static bool take(team *robots, const timeline_entry *first, const timeline_entry *end,
                 failure *why) {
    (void)why;
    for (const timeline_entry *entry = first; entry < end; entry++)
        team_note(robots, entry, add(robots->state, entry));
    return true;
}

static void step(team *robots, int64_t time_ns) {
    dinekf_joint_step(robots->state, time_ns);
}

static dinekf_status estimate(team *robots, const member *m, int64_t time_ns,
                              dinekf_estimate *out) {
    const dinekf_status status = dinekf_joint_estimate(robots->state, m->id, out);
    return status || out->time_ns == time_ns ? status : DINEKF_NOT_READY;
}

static dinekf_status health(const team *robots, const member *m, dinekf_health *out) {
    return dinekf_joint_health(robots->state, m->id, out);
}

static dinekf_status link_of(const team *robots, const member *m, size_t index, dinekf_link *out) {
    return dinekf_joint_link(robots->state, m->id, index, out);
}

static bool run(const recording *data, const replay_options *options, table *estimates,
                failure *why) {
    static const team_method METHOD = {
        50,    false, create, destroy,  set,    set_anchor, set_tag,
        start, take,  step,   estimate, health, link_of,    team_check_placed};
    if (options->output_rate > 0 && options->output_rate < 10)
        return FAIL(why, "the joint filter steps once a row, and needs 10 or more a second");
    return team_replay(&METHOD, data, options, estimates, why);
}

const replay_method REPLAY_JOINT = {"joint", "one filter over the whole team; world frame", false,
                                    dinekf_filter_describe_setting, run};
