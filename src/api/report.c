#include "api/report.h"

#include "api/sized.h"
#include "filter/offsets.h"

void dinekf_world_position(const site *s, const navigation *nav, double position[3]) {
    vec3_store(nav->pose.position, position);
    for (int i = 0; i < 3; i++)
        position[i] += nav->origin[i] + s->datum[i];
}

static uint32_t sure_parts(const filter_settings *settings, const summary *state,
                           bool has_heading) {
    uint32_t flags = has_heading ? DINEKF_HEADING_VALID : 0;
    if (mat3_trace(summary_block(state, STATE_POSITION, STATE_POSITION)) <=
        square(settings->valid_position_sigma))
        flags |= DINEKF_POSITION_VALID;
    if (mat3_trace(summary_block(state, STATE_VELOCITY, STATE_VELOCITY)) <=
        square(settings->valid_velocity_sigma))
        flags |= DINEKF_VELOCITY_VALID;
    return flags;
}

uint32_t dinekf_validity_of(const estimator *e, const summary *state, int64_t time_ns) {
    const uint32_t flags = seconds_between(e->aided_ns, time_ns) > 1 ? DINEKF_DEAD_RECKONING : 0;
    if (unit_faults(e) || e->recovery.disagreements > 0)
        return flags;
    return flags | sure_parts(e->settings, state,
                              state->covariance.at[STATE_HEADING][STATE_HEADING] <=
                                  valid_heading_variance(e));
}

uint32_t dinekf_relative_validity(const filter_settings *settings, const summary *state) {
    return sure_parts(settings, state,
                      mat3_trace(summary_block(state, STATE_ROTATION, STATE_ROTATION)) <=
                          square(settings->valid_heading_sigma));
}

dinekf_status dinekf_report_estimate(const site *s, const summary *state, int64_t time_ns,
                                     uint32_t validity, dinekf_estimate *out) {
    const dinekf_status status = sized_check(out, SIZE_THROUGH(dinekf_estimate, validity));
    if (status)
        return status;
    const quat q = dinekf_rotation_to_quat(&state->nav.pose.rotation);
    out->time_ns = time_ns;
    dinekf_world_position(s, &state->nav, out->position);
    vec3_store(state->nav.pose.velocity, out->velocity);
    vec3_store(q.axis, out->quaternion);
    out->quaternion[3] = (double)q.w;
    vec3_store(state->nav.gyro_bias, out->gyro_bias);
    vec3_store(state->nav.accel_bias, out->accel_bias);
    for (size_t i = 0; i < POSE_STATES; i++)
        reals_to_doubles(state->covariance.at[i], POSE_STATES, out->covariance + POSE_STATES * i);
    out->validity = validity;
    return DINEKF_OK;
}

static bool is_suspect_now(const estimator *e, const link *l) {
    return dinekf_link_is_suspect(l) && link_age(l, e->time_ns) < 3;
}

static uint32_t faults_of(const estimator *e) {
    if (!e->has_imu)
        return 0;
    uint32_t faults = unit_faults(e);
    faults |= imu_is_clipped(&e->imu) ? DINEKF_FAULT_ACCEL_CLIPPED : 0;
    faults |= e->time_ns < e->imu.gap_until_ns ? DINEKF_FAULT_IMU_GAP : 0;
    for (const link *l = e->links.entries; l < e->links.entries + e->links.count; l++)
        faults |= is_suspect_now(e, l) ? DINEKF_FAULT_SUSPECT_LINK : 0;
    return faults;
}

dinekf_status dinekf_report_health(const estimator *e, const summary *state, uint32_t validity,
                                   uint32_t more_faults, dinekf_health *out) {
    const dinekf_status status = sized_check(out, SIZE_THROUGH(dinekf_health, links));
    if (status)
        return status;
    const vec3 shaking = e->imu.accel_variance;
    dinekf_health h = {.size = sizeof h,
                       .heading_jump = (double)e->resets.heading_jump,
                       .range_sigma = (double)real_sqrt(e->noise.range.white),
                       .range_lasting_sigma = (double)real_sqrt(e->noise.range.lasting),
                       .gyroscope_noise_density =
                           (double)real_sqrt(e->imu.gyro_variance * e->imu.interval),
                       .accelerometer_noise_density = (double)real_sqrt(
                           real_max(real_max(shaking.x, shaking.y), shaking.z) * e->imu.interval),
                       .waiting = e->has_imu ? e->waiting : DINEKF_WAITING_FOR_IMU,
                       .validity = validity,
                       .faults = faults_of(e) | more_faults,
                       .resets = e->resets.count,
                       .imu_gaps = e->imu.gaps,
                       .hypotheses = (uint32_t)e->belief_count,
                       .links = e->links.count};
    vec3_store(e->resets.position_jump, h.position_jump);
    if (state)
        h.waiting = state->covariance.at[STATE_HEADING][STATE_HEADING] > valid_heading_variance(e)
                        ? DINEKF_WAITING_FOR_MOTION
                        : 0;
    sized_copy(out, &h);
    return DINEKF_OK;
}

dinekf_status dinekf_report_link(const estimator *e, size_t index, uint32_t reboots,
                                 dinekf_link *out) {
    const dinekf_status status = sized_check(out, SIZE_THROUGH(dinekf_link, suspect));
    if (status)
        return status;
    if (index >= e->links.count)
        return DINEKF_OUT_OF_BOUNDS;
    const link *l = &e->links.entries[index];
    const event *last = &l->last;
    const real second_offset = last->kind == EVENT_TDOA ? -dinekf_learned_offset(e, last->other_id)
                                                        : dinekf_learned_offset(e, last->own_id);
    const dinekf_link described = {
        sizeof described,
        last->time_ns,
        (double)l->mean_residual,
        is_from_anchor(last->kind)
            ? (double)(dinekf_learned_offset(e, last->far_id) + second_offset + l->offset)
            : 0,
        last->kind,
        last->own_id,
        last->far_id,
        last->other_id,
        l->used,
        l->reflected,
        l->rejected,
        reboots,
        is_suspect_now(e, l)};
    sized_copy(out, &described);
    return DINEKF_OK;
}
