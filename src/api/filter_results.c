/* Estimates, health and link counters. */
#include "api/filter.h"
#include "api/sized.h"
#include "filter/offsets.h"

enum { REWOUND_SAMPLES = 3 };

estimator *dinekf_filter_present(dinekf_filter *filter) {
    if (filter->clock.running)
        dinekf_history_seek(&filter->history, filter->clock.present_ns);
    return &filter->history.live.state;
}

dinekf_status dinekf_filter_summarise(dinekf_filter *filter, int64_t time_ns, summary *out) {
    const dinekf_status status = dinekf_filter_check_stamp(filter, time_ns);
    if (status)
        return status;
    const estimator *e = dinekf_history_seek(&filter->history, time_ns);
    if (!e || !e->belief_count)
        return e ? DINEKF_NOT_READY : DINEKF_TOO_OLD;
    dinekf_summarise(e, time_ns, filter->scratch, out);
    return DINEKF_OK;
}

static uint32_t validity_of(const dinekf_filter *filter, const summary *s, int64_t time_ns) {
    const filter_settings *settings = &filter->settings;
    const estimator *e = &filter->history.live.state;
    uint32_t flags = seconds_between(e->aided_ns, time_ns) > 1 ? DINEKF_DEAD_RECKONING : 0;
    if (filter_unit_faults(filter) || filter->clock.too_old_in_a_row >= REWOUND_SAMPLES ||
        e->recovery.disagreements > 0)
        return flags;
    if (mat3_trace(summary_block(s, STATE_POSITION, STATE_POSITION)) <=
        square(settings->valid_position_sigma))
        flags |= DINEKF_POSITION_VALID;
    if (mat3_trace(summary_block(s, STATE_VELOCITY, STATE_VELOCITY)) <=
        square(settings->valid_velocity_sigma))
        flags |= DINEKF_VELOCITY_VALID;
    if (s->covariance.at[STATE_HEADING][STATE_HEADING] <= valid_heading_variance(e))
        flags |= DINEKF_HEADING_VALID;
    return flags;
}

static void world_position(const dinekf_filter *filter, const navigation *nav, double position[3]) {
    vec3_store(nav->pose.position, position);
    for (int i = 0; i < 3; i++)
        position[i] += nav->origin[i] + filter->datum[i];
}

dinekf_status dinekf_filter_estimate_at(dinekf_filter *filter, int64_t time_ns,
                                        dinekf_estimate *estimate) {
    summary s;
    dinekf_status status = filter ? sized_check(estimate, SIZE_THROUGH(dinekf_estimate, validity))
                                  : DINEKF_NULL_ARGUMENT;
    status = status ? status : dinekf_filter_summarise(filter, time_ns, &s);
    if (status)
        return status;
    const quat q = dinekf_rotation_to_quat(&s.nav.pose.rotation);
    estimate->time_ns = time_ns;
    world_position(filter, &s.nav, estimate->position);
    vec3_store(s.nav.pose.velocity, estimate->velocity);
    vec3_store(q.axis, estimate->quaternion);
    estimate->quaternion[3] = (double)q.w;
    vec3_store(s.nav.gyro_bias, estimate->gyro_bias);
    vec3_store(s.nav.accel_bias, estimate->accel_bias);
    for (size_t i = 0; i < POSE_STATES; i++)
        reals_to_doubles(s.covariance.at[i], POSE_STATES, estimate->covariance + POSE_STATES * i);
    estimate->validity = validity_of(filter, &s, time_ns);
    return DINEKF_OK;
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
    world_position(filter, &s.nav, position);
    about_world->nav.pose = (se23){s.nav.pose.rotation, s.nav.pose.velocity, vec3_load(position)};
    about_world->p.size = POSE_STATES;
    for (int i = 0; i < POSE_STATES; i++)
        memcpy(about_world->p.row[i].at, s.covariance.at[i], sizeof s.covariance.at[i]);
    dinekf_belief_to_invariant(about_world);
    for (size_t i = 0; i < POSE_STATES; i++)
        reals_to_doubles(about_world->p.row[i].at, POSE_STATES, covariance_out + POSE_STATES * i);
    return DINEKF_OK;
}

static bool is_suspect_now(const estimator *e, const link *l) {
    return dinekf_link_is_suspect(l) && link_age(l, e->time_ns) < 3;
}

static uint32_t faults_of(const dinekf_filter *filter, const estimator *e) {
    if (!e->has_imu)
        return 0;
    uint32_t faults = filter_unit_faults(filter);
    faults |= imu_is_clipped(&e->imu) ? DINEKF_FAULT_ACCEL_CLIPPED : 0;
    faults |= e->time_ns < e->imu.gap_until_ns ? DINEKF_FAULT_IMU_GAP : 0;
    faults |= filter->clock.too_old_in_a_row >= REWOUND_SAMPLES ? DINEKF_FAULT_CLOCK_REWOUND : 0;
    for (const link *l = e->links.entries; l < e->links.entries + e->links.count; l++)
        faults |= is_suspect_now(e, l) ? DINEKF_FAULT_SUSPECT_LINK : 0;
    return faults;
}

dinekf_status dinekf_filter_health(dinekf_filter *filter, dinekf_health *health) {
    const dinekf_status status =
        filter ? sized_check(health, SIZE_THROUGH(dinekf_health, links)) : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    const estimator *e = dinekf_filter_present(filter);
    const vec3 shaking = e->imu.accel_variance;
    dinekf_health h = {.size = sizeof h,
                       .heading_jump = (double)e->resets.heading_jump,
                       .range_sigma = (double)real_sqrt(e->noise.white),
                       .range_lasting_sigma = (double)real_sqrt(e->noise.lasting),
                       .gyroscope_noise_density =
                           (double)real_sqrt(e->imu.gyro_variance * e->imu.interval),
                       .accelerometer_noise_density = (double)real_sqrt(
                           real_max(real_max(shaking.x, shaking.y), shaking.z) * e->imu.interval),
                       .waiting = e->has_imu ? e->waiting : DINEKF_WAITING_FOR_IMU,
                       .faults = faults_of(filter, e),
                       .resets = e->resets.count,
                       .imu_gaps = e->imu.gaps,
                       .hypotheses = (uint32_t)e->belief_count,
                       .links = e->links.count};
    vec3_store(e->resets.position_jump, h.position_jump);
    summary s;
    if (dinekf_filter_summarise(filter, filter->clock.present_ns, &s) == DINEKF_OK) {
        h.validity = validity_of(filter, &s, filter->clock.present_ns);
        h.waiting = s.covariance.at[STATE_HEADING][STATE_HEADING] > valid_heading_variance(e)
                        ? DINEKF_WAITING_FOR_MOTION
                        : 0;
    }
    sized_copy(health, &h);
    return DINEKF_OK;
}

dinekf_status dinekf_filter_link(dinekf_filter *filter, size_t index, dinekf_link *out) {
    const dinekf_status status =
        filter ? sized_check(out, SIZE_THROUGH(dinekf_link, suspect)) : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    const estimator *e = dinekf_filter_present(filter);
    if (index >= e->links.count)
        return DINEKF_OUT_OF_BOUNDS;
    const link *l = &e->links.entries[index];
    const event *last = &l->last;
    const peer *known =
        is_from_peer(last->kind) ? dinekf_peers_find(&filter->peers, last->far_id) : NULL;
    const real second_offset = last->kind == EVENT_TDOA ? -dinekf_learned_offset(e, last->other_id)
                                                        : dinekf_learned_offset(e, last->own_id);
    const dinekf_link described = {
        sizeof described,
        last->time_ns,
        (double)l->mean_residual,
        is_from_anchor(last->kind)
            ? (double)(dinekf_learned_offset(e, last->far_id) + second_offset)
            : 0,
        last->kind,
        last->own_id,
        last->far_id,
        last->other_id,
        l->used,
        l->reflected,
        l->rejected,
        known ? known->reboots : 0,
        is_suspect_now(e, l)};
    sized_copy(out, &described);
    return DINEKF_OK;
}
