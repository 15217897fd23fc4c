/* A joint filter's estimates, health and link counters. */
#include "api/joint.h"
#include "api/report.h"

static dinekf_status find(const dinekf_joint *handle, uint32_t robot, joint_member **m) {
    if (!handle)
        return DINEKF_NULL_ARGUMENT;
    *m = joint_find(handle, robot);
    return *m ? DINEKF_OK : DINEKF_UNKNOWN_ID;
}

static bool summarise(dinekf_joint *handle, const joint_member *m, summary *state,
                      uint32_t *validity) {
    const joint *team = &handle->team;
    if (!is_current(team, m))
        return false;
    dinekf_summarise(&m->e, team->time_ns, team->scratch, state);
    *validity = dinekf_validity_of(&m->e, state, team->time_ns);
    return true;
}

dinekf_status dinekf_joint_estimate(dinekf_joint *handle, uint32_t robot,
                                    dinekf_estimate *estimate) {
    joint_member *m;
    summary state;
    uint32_t validity;
    const dinekf_status status = find(handle, robot, &m);
    if (status || !summarise(handle, m, &state, &validity))
        return status ? status : DINEKF_NOT_READY;
    return dinekf_report_estimate(&handle->site, &state, handle->team.time_ns, validity, estimate);
}

dinekf_status dinekf_joint_estimate_from(dinekf_joint *handle, uint32_t reference, uint32_t robot,
                                         dinekf_estimate *estimate) {
    joint_member *from, *m;
    dinekf_status status = find(handle, reference, &from);
    status = status ? status : find(handle, robot, &m);
    if (status || !is_tied(from) || !is_tied(m))
        return status ? status : DINEKF_NOT_READY;
    summary state;
    dinekf_relative_summary(&handle->team, from, m, &state);
    return dinekf_report_estimate(&(site){0}, &state, handle->team.time_ns,
                                  dinekf_relative_validity(&handle->settings, &state), estimate);
}

dinekf_status dinekf_joint_health(dinekf_joint *handle, uint32_t robot, dinekf_health *health) {
    joint_member *m;
    summary state;
    uint32_t validity = 0;
    const dinekf_status status = find(handle, robot, &m);
    if (status)
        return status;
    const bool is_placed = summarise(handle, m, &state, &validity);
    return dinekf_report_health(&m->e, is_placed ? &state : NULL, validity, 0, health);
}

dinekf_status dinekf_joint_link(dinekf_joint *handle, uint32_t robot, size_t index,
                                dinekf_link *out) {
    joint_member *m;
    const dinekf_status status = find(handle, robot, &m);
    return status ? status : dinekf_report_link(&m->e, index, 0, out);
}
