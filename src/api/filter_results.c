/* Estimates, health and link counters. */
#include "api/filter.h"
#include "api/report.h"

enum { REWOUND_SAMPLES = 3 };

estimator *dinekf_filter_present(dinekf_filter *filter) {
    if (filter->clock.running)
        dinekf_history_seek(&filter->history, filter->clock.present_ns);
    return &filter->history.live.state;
}

dinekf_status dinekf_filter_summarise(dinekf_filter *filter, int64_t time_ns, summary *out) {
    const dinekf_status status = dinekf_filter_check_stamp(filter, time_ns);
    return status ? status
                  : dinekf_history_summarise(&filter->history, time_ns, filter->scratch, out);
}

static bool has_rewound(const dinekf_filter *filter) {
    return filter->clock.too_old_in_a_row >= REWOUND_SAMPLES;
}

static uint32_t validity_of(const dinekf_filter *filter, const summary *s, int64_t time_ns) {
    return has_rewound(filter) ? 0 : dinekf_validity_of(&filter->history.live.state, s, time_ns);
}

dinekf_status dinekf_filter_estimate_at(dinekf_filter *filter, int64_t time_ns,
                                        dinekf_estimate *estimate) {
    summary s;
    const dinekf_status status =
        filter ? dinekf_filter_summarise(filter, time_ns, &s) : DINEKF_NULL_ARGUMENT;
    return status ? status
                  : dinekf_report_estimate(&filter->site, &s, time_ns,
                                           validity_of(filter, &s, time_ns), estimate);
}

dinekf_status dinekf_filter_estimate(dinekf_filter *filter, dinekf_estimate *estimate) {
    return dinekf_filter_estimate_at(filter, filter ? filter->clock.present_ns : 0, estimate);
}

dinekf_status dinekf_filter_invariant_covariance(dinekf_filter *filter, double covariance_out[81]) {
    summary s;
    const dinekf_status status = filter && covariance_out
                                     ? dinekf_filter_summarise(filter, filter->clock.present_ns, &s)
                                     : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    double position[3];
    belief *about_world = filter->scratch;
    dinekf_world_position(&filter->site, &s.nav, position);
    about_world->nav.pose = (se23){s.nav.pose.rotation, s.nav.pose.velocity, vec3_load(position)};
    about_world->p.size = POSE_STATES;
    for (int i = 0; i < POSE_STATES; i++)
        memcpy(about_world->p.row[i].at, s.covariance.at[i], sizeof s.covariance.at[i]);
    dinekf_belief_to_invariant(about_world);
    for (size_t i = 0; i < POSE_STATES; i++)
        reals_to_doubles(about_world->p.row[i].at, POSE_STATES, covariance_out + POSE_STATES * i);
    return DINEKF_OK;
}

dinekf_status dinekf_filter_health(dinekf_filter *filter, dinekf_health *health) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    summary s;
    const int64_t now_ns = filter->clock.present_ns;
    const bool is_placed = dinekf_filter_summarise(filter, now_ns, &s) == DINEKF_OK;
    return dinekf_report_health(dinekf_filter_present(filter), is_placed ? &s : NULL,
                                is_placed ? validity_of(filter, &s, now_ns) : 0,
                                has_rewound(filter) ? DINEKF_FAULT_CLOCK_REWOUND : 0, health);
}

dinekf_status dinekf_filter_link(dinekf_filter *filter, size_t index, dinekf_link *out) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    const estimator *e = dinekf_filter_present(filter);
    const event *last = index < e->links.count ? &e->links.entries[index].last : NULL;
    const peer *known =
        last && is_from_peer(last->kind) ? dinekf_peers_find(&filter->peers, last->far_id) : NULL;
    return dinekf_report_link(e, index, known ? known->reboots : 0, out);
}
