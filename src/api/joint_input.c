/* A joint filter's radios, starts, measurements and steps. */
#include "api/joint.h"
#include "filter/startup.h"

/* What was learned of the radio held for how it was before. */
static dinekf_status forget_if(bool changed, dinekf_joint *handle, uint32_t id,
                               dinekf_status status) {
    for (int i = 0; changed && !status && i < handle->team.capacity; i++)
        if (handle->team.members[i].is_present)
            dinekf_apply_aid(&handle->team.members[i].e,
                             &(event){.kind = EVENT_ANCHOR_CHANGE, .far_id = id}, NULL);
    return status;
}

dinekf_status dinekf_joint_set_anchor(dinekf_joint *handle, uint32_t anchor,
                                      const double position[3]) {
    bool changed = false;
    const dinekf_status status =
        handle ? dinekf_site_set_anchor(&handle->site, anchor, position, &changed)
               : DINEKF_NULL_ARGUMENT;
    return forget_if(changed, handle, anchor, status);
}

dinekf_status dinekf_joint_remove_anchor(dinekf_joint *handle, uint32_t anchor) {
    return handle
               ? forget_if(true, handle, anchor, dinekf_site_remove_anchor(&handle->site, anchor))
               : DINEKF_NULL_ARGUMENT;
}

dinekf_status dinekf_joint_set_tag(dinekf_joint *handle, uint32_t tag, uint32_t robot,
                                   const double lever_arm[3]) {
    return handle ? dinekf_site_set_tag(&handle->site, tag, robot, lever_arm)
                  : DINEKF_NULL_ARGUMENT;
}

dinekf_status dinekf_joint_set_offset(dinekf_joint *handle, uint32_t radio_id, double offset) {
    bool changed = false;
    const dinekf_status status =
        handle ? dinekf_site_set_offset(&handle->site, radio_id, offset, &changed)
               : DINEKF_NULL_ARGUMENT;
    return forget_if(changed, handle, radio_id, status);
}

dinekf_status dinekf_joint_start(dinekf_joint *handle, uint32_t robot, const dinekf_start *start) {
    given_start given;
    joint_member *m = NULL;
    dinekf_status status =
        handle ? dinekf_site_start(&handle->site, start, &given) : DINEKF_NULL_ARGUMENT;
    status = status ? status : dinekf_joint_admit(handle, robot, &m);
    if (status)
        return status;
    dinekf_untie(&handle->team, m);
    dinekf_take_start(&m->e, &given);
    return DINEKF_OK;
}

static dinekf_status check_stamp(const dinekf_joint *handle, int64_t time_ns) {
    const int64_t window_ns = (int64_t)(handle->settings.late_window * REAL(1e9));
    if (!handle->clock.running)
        return DINEKF_NOT_READY;
    if (time_ns < (handle->team.has_stepped ? handle->team.time_ns - window_ns
                                            : handle->clock.newest_ns - 60 * FARTHEST_AHEAD_NS))
        return DINEKF_TOO_OLD;
    return time_ns > handle->clock.newest_ns + FARTHEST_AHEAD_NS ? DINEKF_TOO_NEW : DINEKF_OK;
}

/* A stamp far ahead is taken only when a second one follows on from it. */
static dinekf_status check_imu_stamp(dinekf_joint *handle, int64_t time_ns) {
    team_clock *clock = &handle->clock;
    const dinekf_status status = clock->running ? check_stamp(handle, time_ns) : DINEKF_OK;
    if (status != DINEKF_TOO_NEW)
        return status;
    if (clock->has_jumped && time_ns > clock->jumped_ns &&
        time_ns - clock->jumped_ns <= FARTHEST_AHEAD_NS)
        return DINEKF_OK;
    clock->has_jumped = true;
    clock->jumped_ns = time_ns;
    return status;
}

dinekf_status dinekf_joint_add_imu(dinekf_joint *handle, int64_t time_ns, uint32_t robot,
                                   const double gyro[3], const double accel[3]) {
    joint_member *m = NULL;
    dinekf_status status = handle ? check_imu(time_ns, gyro, accel) : DINEKF_NULL_ARGUMENT;
    status = status ? status : check_imu_stamp(handle, time_ns);
    status = status ? status : dinekf_joint_admit(handle, robot, &m);
    if (status)
        return status;
    if (m->trail.added && time_ns < trail_newest(&m->trail)->time_ns)
        return DINEKF_TOO_OLD;
    if (!dinekf_trail_add(&m->trail, time_ns, (imu_sample){vec3_load(gyro), vec3_load(accel)}))
        return DINEKF_CAPACITY_EXCEEDED;
    const team_clock *clock = &handle->clock;
    handle->clock = (team_clock){
        .running = true,
        .newest_ns = clock->running && clock->newest_ns > time_ns ? clock->newest_ns : time_ns};
    return DINEKF_OK;
}

/* Completes the event from the radios at its ends, and queues it. `far` is null unless it is a
 * peer's. */
static dinekf_status submit(dinekf_joint *handle, event *measured, const radio *far, double sigma) {
    joint *team = &handle->team;
    dinekf_status status = set_event_sigma(measured, sigma);
    status = status ? status : check_stamp(handle, measured->time_ns);
    if (status)
        return status;
    joint_member *own =
        joint_find(handle, radios_find(&handle->site.tags, measured->own_id)->robot);
    joint_member *peer = far ? joint_find(handle, far->robot) : NULL;
    if (!own || (is_from_peer(measured->kind) && !peer))
        return DINEKF_UNKNOWN_ID;
    if (own == peer)
        return DINEKF_BAD_LINK;
    if (team->event_count == team->event_capacity)
        return DINEKF_CAPACITY_EXCEEDED;
    measured->aid.value -= far ? far->offset : 0;
    team->events[team->event_count++] =
        (joint_event){*measured, own, peer, far ? far->place : (vec3){0}};
    return DINEKF_OK;
}

dinekf_status dinekf_joint_add_range(dinekf_joint *handle, int64_t time_ns, uint32_t from,
                                     uint32_t to, double range, double sigma) {
    if (!handle)
        return DINEKF_NULL_ARGUMENT;
    const site *s = &handle->site;
    const radio *at_from = radios_find(&s->tags, from), *at_to = radios_find(&s->tags, to);
    if (!at_from && !at_to)
        return radios_find(&s->anchors, from) && radios_find(&s->anchors, to) ? DINEKF_BAD_LINK
                                                                              : DINEKF_UNKNOWN_ID;
    event measured;
    const dinekf_status status =
        range_event(s, time_ns, at_from ? at_from : at_to, at_from ? to : from, range, &measured);
    return status ? status : submit(handle, &measured, at_from ? at_to : NULL, sigma);
}

dinekf_status dinekf_joint_add_tdoa(dinekf_joint *handle, int64_t time_ns, uint32_t radio_id,
                                    uint32_t anchor_a, uint32_t anchor_b, double difference,
                                    double sigma) {
    event measured;
    const dinekf_status status = handle
                                     ? dinekf_tdoa_event(&handle->site, time_ns, radio_id, anchor_a,
                                                         anchor_b, difference, &measured)
                                     : DINEKF_NULL_ARGUMENT;
    return status ? status : submit(handle, &measured, NULL, sigma);
}

dinekf_status dinekf_joint_add_bearing(dinekf_joint *handle, int64_t time_ns, uint32_t from,
                                       uint32_t to, const double direction[3], double sigma) {
    event measured;
    const dinekf_status status =
        handle ? dinekf_bearing_event(&handle->site, time_ns, from, to, direction, &measured)
               : DINEKF_NULL_ARGUMENT;
    return status ? status : submit(handle, &measured, radios_find(&handle->site.tags, to), sigma);
}

dinekf_status dinekf_joint_add_height(dinekf_joint *handle, int64_t time_ns, uint32_t robot,
                                      double height, double sigma) {
    event measured;
    const dinekf_status status =
        handle ? dinekf_vector_event(&handle->site, EVENT_HEIGHT, time_ns, robot,
                                     (double[]){0, 0, height}, FARTHEST_COORDINATE, &measured)
               : DINEKF_NULL_ARGUMENT;
    return status ? status : submit(handle, &measured, NULL, sigma);
}

dinekf_status dinekf_joint_step(dinekf_joint *handle, int64_t time_ns) {
    const dinekf_status status = handle ? check_stamp(handle, time_ns) : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    if (handle->team.has_stepped && time_ns <= handle->team.time_ns)
        return DINEKF_TOO_OLD;
    dinekf_joint_frame(&handle->team, time_ns);
    return DINEKF_OK;
}
