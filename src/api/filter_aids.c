/* Measurements: each call checks its arguments, resolves its ids, and logs one event. */
#include "api/filter.h"
#include "api/sized.h"

#define STANDSTILL_SIGMA 0.02 /* m/s */

static const int64_t CLOSE_TO_IMU_NS = 50000000;

static dinekf_status submit(dinekf_filter *filter, event *measured, double sigma,
                            dinekf_outcome *outcome) {
    dinekf_status status = set_event_sigma(measured, sigma);
    status = status ? status : dinekf_filter_check_stamp(filter, measured->time_ns);
    if (!status && outcome)
        status = sized_check(outcome, SIZE_THROUGH(dinekf_outcome, verdict));
    if (status)
        return status;
    dinekf_outcome result = {.size = sizeof result};
    status = dinekf_history_add(&filter->history, measured, outcome ? &result : NULL);
    if (status)
        return status;
    if (outcome)
        sized_copy(outcome, &result);
    filter_clock *clock = &filter->clock;
    if (measured->time_ns > clock->present_ns &&
        measured->time_ns - clock->newest_ns <= CLOSE_TO_IMU_NS)
        clock->present_ns = measured->time_ns;
    return DINEKF_OK;
}

static dinekf_status aim_at_peer(dinekf_filter *filter, event *measured) {
    const peer *known = dinekf_peers_find(&filter->peers, measured->far_id);
    if (!known)
        return DINEKF_UNKNOWN_ID;
    double position[3];
    dinekf_status status = dinekf_filter_check_stamp(filter, measured->time_ns);
    status = status ? status
                    : dinekf_peer_predict(known, measured->time_ns, position,
                                          &measured->aid.target_covariance);
    measured->peer_hops = known->state.hops;
    measured->aid.value -= known->state.offset;
    return status ? status : dinekf_site_place(&filter->site, position, &measured->aid.target);
}

dinekf_status dinekf_filter_add_range(dinekf_filter *filter, int64_t time_ns, uint32_t from,
                                      uint32_t to, double range, double sigma,
                                      dinekf_outcome *outcome) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    const radio *at_from = radios_find(&filter->site.tags, from),
                *at_to = radios_find(&filter->site.tags, to);
    if (!at_from == !at_to)
        return DINEKF_BAD_LINK;
    event measured;
    dinekf_status status = range_event(&filter->site, time_ns, at_from ? at_from : at_to,
                                       at_from ? to : from, range, &measured);
    if (!status && is_from_peer(measured.kind))
        status = aim_at_peer(filter, &measured);
    return status ? status : submit(filter, &measured, sigma, outcome);
}

dinekf_status dinekf_filter_add_tdoa(dinekf_filter *filter, int64_t time_ns, uint32_t radio_id,
                                     uint32_t anchor_a, uint32_t anchor_b, double difference,
                                     double sigma, dinekf_outcome *outcome) {
    event measured;
    const dinekf_status status = filter
                                     ? dinekf_tdoa_event(&filter->site, time_ns, radio_id, anchor_a,
                                                         anchor_b, difference, &measured)
                                     : DINEKF_NULL_ARGUMENT;
    return status ? status : submit(filter, &measured, sigma, outcome);
}

dinekf_status dinekf_filter_add_bearing(dinekf_filter *filter, int64_t time_ns, uint32_t peer_id,
                                        const double direction[3], double sigma,
                                        dinekf_outcome *outcome) {
    event measured;
    dinekf_status status = filter ? dinekf_bearing_event(&filter->site, time_ns, filter->robot,
                                                         peer_id, direction, &measured)
                                  : DINEKF_NULL_ARGUMENT;
    status = status ? status : aim_at_peer(filter, &measured);
    return status ? status : submit(filter, &measured, sigma, outcome);
}

dinekf_status dinekf_filter_add_position(dinekf_filter *filter, int64_t time_ns, uint32_t radio_id,
                                         const double position[3], double sigma,
                                         dinekf_outcome *outcome) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    const radio *own = radios_find(&filter->site.tags, radio_id);
    if (!own)
        return DINEKF_UNKNOWN_ID;
    event measured;
    begin_event(&measured, EVENT_POSITION, time_ns, own, 0);
    const dinekf_status status = dinekf_site_place(&filter->site, position, &measured.aid.target);
    return status ? status : submit(filter, &measured, sigma, outcome);
}

/* For measurements that name no radio. */
static dinekf_status submit_vector(dinekf_filter *filter, int64_t time_ns, event_kind kind,
                                   const double vector[3], double most, double sigma,
                                   dinekf_outcome *outcome) {
    event measured;
    const dinekf_status status = filter
                                     ? dinekf_vector_event(&filter->site, kind, time_ns,
                                                           filter->robot, vector, most, &measured)
                                     : DINEKF_NULL_ARGUMENT;
    return status ? status : submit(filter, &measured, sigma, outcome);
}

dinekf_status dinekf_filter_add_height(dinekf_filter *filter, int64_t time_ns, double height,
                                       double sigma, dinekf_outcome *outcome) {
    return submit_vector(filter, time_ns, EVENT_HEIGHT, (double[]){0, 0, height},
                         FARTHEST_COORDINATE, sigma, outcome);
}

dinekf_status dinekf_filter_add_world_velocity(dinekf_filter *filter, int64_t time_ns,
                                               const double velocity[3], double sigma,
                                               dinekf_outcome *outcome) {
    return submit_vector(filter, time_ns, EVENT_WORLD_VELOCITY, velocity, GREATEST_SPEED, sigma,
                         outcome);
}

dinekf_status dinekf_filter_add_body_velocity(dinekf_filter *filter, int64_t time_ns,
                                              const double velocity[3], double sigma,
                                              dinekf_outcome *outcome) {
    return submit_vector(filter, time_ns, EVENT_BODY_VELOCITY, velocity, GREATEST_SPEED, sigma,
                         outcome);
}

dinekf_status dinekf_filter_add_standstill(dinekf_filter *filter, int64_t time_ns,
                                           dinekf_outcome *outcome) {
    return submit_vector(filter, time_ns, EVENT_STANDSTILL, (double[3]){0}, 0, STANDSTILL_SIGMA,
                         outcome);
}

dinekf_status dinekf_filter_add_heading(dinekf_filter *filter, int64_t time_ns, double heading,
                                        double sigma, dinekf_outcome *outcome) {
    return submit_vector(filter, time_ns, EVENT_HEADING, (double[3]){heading}, 1e4, sigma, outcome);
}
