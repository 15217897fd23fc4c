/* The relative estimator: the network and a floating joint filter, fed alike. */
#include <stdlib.h>

#include "api/joint.h"
#include "api/report.h"
#include "filter/joint/guard.h"
#include "filter/joint/hedge.h"
#include "linalg/arena.h"

struct dinekf_relative {
    void *allocation;
    dinekf_neurio *network;
    dinekf_joint *filter;
    bool refines; /* the team is small enough for the joint filter */
    int64_t time_ns;
};

typedef struct {
    void *network, *filter;
    size_t network_bytes, filter_bytes;
    dinekf_joint_capacity capacity;
} layout;

/* A team that is too large keeps a filter of one, for its settings and its tags. */
static layout lay_out(arena *memory, size_t robots, size_t links) {
    const bool refines = robots <= DINEKF_RELATIVE_MAX_REFINED;
    layout parts = {.network_bytes = dinekf_neurio_size(robots, links)};
    parts.capacity =
        (dinekf_joint_capacity){sizeof parts.capacity, refines ? (uint32_t)robots : 1, 1,
                                robots < 16384 ? 4 * (uint32_t)robots : 65536, refines ? 0 : 1};
    parts.filter_bytes = dinekf_joint_size(&parts.capacity);
    arena_take(memory, 1, sizeof(dinekf_relative));
    parts.network = arena_take(memory, 1, parts.network_bytes);
    parts.filter = arena_take(memory, 1, parts.filter_bytes);
    return parts;
}

size_t dinekf_relative_size(size_t max_robots, size_t max_links) {
    arena counting = {0};
    return lay_out(&counting, max_robots, max_links).network_bytes ? arena_size(&counting) : 0;
}

dinekf_status dinekf_relative_init(void *memory, size_t bytes, const dinekf_neurio_weights *weights,
                                   size_t max_robots, size_t max_links,
                                   dinekf_relative **relative) {
    const size_t needed = dinekf_relative_size(max_robots, max_links);
    if (!needed)
        return DINEKF_OUT_OF_BOUNDS;
    if (!memory || !weights || !relative)
        return DINEKF_NULL_ARGUMENT;
    if (bytes < needed)
        return DINEKF_BUFFER_TOO_SMALL;
    arena block = arena_in(memory);
    dinekf_relative *made = *relative = (dinekf_relative *)block.block;
    const layout parts = lay_out(&block, max_robots, max_links);
    *made = (dinekf_relative){.refines = max_robots <= DINEKF_RELATIVE_MAX_REFINED};
    dinekf_status status = dinekf_neurio_init(parts.network, parts.network_bytes, weights,
                                              max_robots, max_links, &made->network);
    status = status ? status
                    : dinekf_joint_init(parts.filter, parts.filter_bytes, &parts.capacity,
                                        &made->filter);
    for (int i = 0; !status && i < made->filter->team.capacity; i++)
        made->filter->team.members[i].e.is_floating = true;
    return status;
}

dinekf_status dinekf_relative_create(const dinekf_neurio_weights *weights, size_t max_robots,
                                     size_t max_links, dinekf_relative **relative) {
    const size_t bytes = dinekf_relative_size(max_robots, max_links);
    void *memory = bytes ? malloc(bytes) : NULL;
    const dinekf_status status =
        bytes && !memory
            ? DINEKF_NO_MEMORY
            : dinekf_relative_init(memory, bytes, weights, max_robots, max_links, relative);
    if (status)
        free(memory);
    else
        (*relative)->allocation = memory;
    return status;
}

void dinekf_relative_destroy(dinekf_relative *relative) {
    if (relative)
        free(relative->allocation);
}

dinekf_status dinekf_relative_reset(dinekf_relative *relative) {
    if (!relative)
        return DINEKF_NULL_ARGUMENT;
    joint *team = &relative->filter->team;
    for (const joint_member *m = team->members; m < team->members + team->capacity; m++)
        if (m->is_present)
            dinekf_joint_remove_robot(relative->filter, m->id);
    dinekf_joint_reset(relative->filter);
    return dinekf_neurio_reset(relative->network);
}

dinekf_status dinekf_relative_set(dinekf_relative *relative, const char *name, double value) {
    const dinekf_status status = dinekf_joint_set(relative ? relative->filter : NULL, name, value);
    return relative && status == DINEKF_UNKNOWN_SETTING
               ? dinekf_neurio_set(relative->network, name, value)
               : status;
}

dinekf_status dinekf_relative_get(const dinekf_relative *relative, const char *name,
                                  double *value) {
    const dinekf_status status = dinekf_joint_get(relative ? relative->filter : NULL, name, value);
    return relative && status == DINEKF_UNKNOWN_SETTING
               ? dinekf_neurio_get(relative->network, name, value)
               : status;
}

dinekf_status dinekf_relative_set_tag(dinekf_relative *relative, uint32_t tag, uint32_t robot,
                                      const double lever_arm[3]) {
    return dinekf_joint_set_tag(relative ? relative->filter : NULL, tag, robot, lever_arm);
}

dinekf_status dinekf_relative_set_offset(dinekf_relative *relative, uint32_t radio_id,
                                         double offset) {
    return dinekf_joint_set_offset(relative ? relative->filter : NULL, radio_id, offset);
}

dinekf_status dinekf_relative_remove_robot(dinekf_relative *relative, uint32_t robot) {
    if (!relative)
        return DINEKF_NULL_ARGUMENT;
    dinekf_joint_remove_robot(relative->filter, robot);
    return dinekf_neurio_remove_robot(relative->network, robot);
}

/* The network keeps only each link's newest measurement, so the filter may take what it refuses. */
static dinekf_status either(dinekf_status network, dinekf_status filter) {
    return network == DINEKF_OK || filter == DINEKF_OK ? DINEKF_OK : network;
}

dinekf_status dinekf_relative_add_imu(dinekf_relative *relative, int64_t time_ns, uint32_t robot,
                                      const double gyro[3], const double accel[3]) {
    const radio *known = relative ? radios_find(&relative->filter->site.tags, robot) : NULL;
    if (!relative || (known && known->robot != robot))
        return relative ? DINEKF_DUPLICATE_ID : DINEKF_NULL_ARGUMENT;
    const dinekf_status status =
        dinekf_neurio_add_imu(relative->network, time_ns, robot, gyro, accel);
    const bool is_about_time =
        status == DINEKF_OK || status == DINEKF_TOO_OLD || status == DINEKF_TOO_NEW;
    return relative->refines && is_about_time
               ? either(status, dinekf_joint_add_imu(relative->filter, time_ns, robot, gyro, accel))
               : status;
}

dinekf_status dinekf_relative_add_bearing(dinekf_relative *relative, int64_t time_ns, uint32_t from,
                                          uint32_t to, const double direction[3], double sigma) {
    dinekf_status status = relative ? set_event_sigma(&(event){.kind = EVENT_PEER_BEARING}, sigma)
                                    : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    status = dinekf_neurio_add_bearing(relative->network, time_ns, from, to, direction);
    return relative->refines ? either(status, dinekf_joint_add_bearing(relative->filter, time_ns,
                                                                       from, to, direction, sigma))
                             : status;
}

static radio radio_named(const dinekf_relative *relative, uint32_t id) {
    const radio *known = radios_find(&relative->filter->site.tags, id);
    return known ? *known : (radio){.id = id, .robot = id};
}

dinekf_status dinekf_relative_add_range(dinekf_relative *relative, int64_t time_ns, uint32_t from,
                                        uint32_t to, double range, double sigma) {
    dinekf_status status = relative ? set_event_sigma(&(event){.kind = EVENT_PEER_RANGE}, sigma)
                                    : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    const radio near = radio_named(relative, from), far = radio_named(relative, to);
    double near_arm[3], far_arm[3];
    vec3_store(near.place, near_arm);
    vec3_store(far.place, far_arm);
    const double corrected =
        range >= 0 ? fmax(range - (double)(near.offset + far.offset), 0) : range;
    status = dinekf_neurio_add_range(relative->network, time_ns, near.robot, far.robot, corrected,
                                     near.id == near.robot ? NULL : near_arm,
                                     far.id == far.robot ? NULL : far_arm);
    return relative->refines ? either(status, dinekf_joint_add_range(relative->filter, time_ns,
                                                                     from, to, range, sigma))
                             : status;
}

/* DINEKF_NOT_READY if the network cannot place the robot. */
static dinekf_status ask_network(const dinekf_relative *relative, uint32_t robot,
                                 rough_pose *rough) {
    dinekf_neurio_pose pose = {.size = sizeof pose};
    const dinekf_status status = dinekf_neurio_estimate(relative->network, robot, &pose);
    if (status || pose.placement == DINEKF_NEURIO_UNPLACED)
        return status ? status : DINEKF_NOT_READY;
    const mat3 rotation =
        dinekf_rotation_from_quat((quat){vec3_load(pose.quaternion), (real)pose.quaternion[3]});
    *rough = (rough_pose){{{rotation, vec3_load(pose.velocity), vec3_load(pose.position)},
                           .gyro_bias = vec3_load(pose.gyro_bias),
                           .accel_bias = vec3_load(pose.accel_bias)},
                          (real)pose.position_covariance[0],
                          (real)pose.rotation_covariance[0]};
    return DINEKF_OK;
}

dinekf_status dinekf_relative_step(dinekf_relative *relative, int64_t time_ns, uint32_t reference) {
    const dinekf_status status =
        relative ? dinekf_neurio_step(relative->network, time_ns, reference) : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    joint *team = &relative->filter->team;
    const real elapsed = team->has_stepped ? seconds_between(team->time_ns, time_ns) : 0;
    relative->time_ns = time_ns;
    joint_member *base = joint_find(relative->filter, reference),
                 *end = team->members + team->capacity;
    if (!relative->refines || !base)
        return DINEKF_OK;
    for (joint_member *m = team->members; m < end; m++)
        m->has_rough = m->is_present && ask_network(relative, m->id, &m->rough) == DINEKF_OK;
    if (dinekf_joint_step(relative->filter, time_ns) || !base->has_rough ||
        !dinekf_guard_reference(team, base, &base->rough))
        return DINEKF_OK;
    for (joint_member *m = team->members; m < end; m++)
        if (m->is_present && m != base)
            dinekf_guard_member(team, base, m, m->has_rough ? &m->rough : NULL, elapsed);
    return DINEKF_OK;
}

dinekf_status dinekf_relative_estimate(dinekf_relative *relative, uint32_t reference,
                                       uint32_t robot, dinekf_estimate *estimate) {
    if (!relative)
        return DINEKF_NULL_ARGUMENT;
    const joint *team = &relative->filter->team;
    const filter_settings *settings = &relative->filter->settings;
    const joint_member *base = joint_find(relative->filter, reference),
                       *m = joint_find(relative->filter, robot);
    const bool is_refined =
        base && m && is_tied(base) && is_tied(m) && team->time_ns == relative->time_ns;
    rough_pose from, own;
    dinekf_status status = ask_network(relative, reference, &from);
    status = status ? status : ask_network(relative, robot, &own);
    if (status && !is_refined)
        return status;
    summary rough, refined, *state = is_refined ? &refined : &rough;
    if (!status)
        dinekf_rough_summary(&from, robot == reference ? &from : &own, settings->typical_speed,
                             &rough);
    if (is_refined)
        dinekf_relative_summary(team, base, m, &refined);
    if (is_refined && !status && m != base)
        dinekf_hedge(&refined, &rough, seconds_between(team->sighted_ns, team->time_ns));
    const bool has_wrong_units = (base && unit_faults(&base->e)) || (m && unit_faults(&m->e));
    const uint32_t validity = has_wrong_units ? 0 : dinekf_relative_validity(settings, state);
    return dinekf_report_estimate(&(site){0}, state, relative->time_ns,
                                  validity | (is_refined ? 0 : DINEKF_FROM_NETWORK), estimate);
}

dinekf_status dinekf_relative_health(dinekf_relative *relative, uint32_t robot,
                                     dinekf_health *health) {
    const joint_member *m = relative ? joint_find(relative->filter, robot) : NULL;
    if (!m)
        return !relative           ? DINEKF_NULL_ARGUMENT
               : relative->refines ? DINEKF_UNKNOWN_ID
                                   : DINEKF_NOT_READY;
    return dinekf_report_health(&m->e, NULL, 0, 0, health);
}

dinekf_status dinekf_relative_link(dinekf_relative *relative, uint32_t robot, size_t index,
                                   dinekf_link *out) {
    return dinekf_joint_link(relative ? relative->filter : NULL, robot, index, out);
}
