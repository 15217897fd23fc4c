/* Measurements: each call checks its arguments, resolves its ids, and logs one event. */
#include "api/filter.h"
#include "api/sized.h"

#define LONGEST_RANGE 1e4
#define STANDSTILL_SIGMA 0.02 /* m/s */

static const int64_t CLOSE_TO_IMU_NS = 50000000;

static bool has_default_sigma(unsigned kind) {
    return is_from_anchor(kind) || is_from_peer(kind) || kind == EVENT_HEIGHT;
}

static dinekf_status check_sigma(double sigma, event *measured) {
    if (sigma == DINEKF_DEFAULT_SIGMA && has_default_sigma(measured->kind))
        return DINEKF_OK;
    if (!isfinite(sigma))
        return DINEKF_NOT_FINITE;
    if (sigma <= 0 || sigma > 1e6)
        return DINEKF_BAD_SIGMA;
    measured->aid.sigma = (real)fmax(sigma, 1e-4);
    return DINEKF_OK;
}

static dinekf_status submit(dinekf_filter *filter, event *measured, double sigma,
                            dinekf_outcome *outcome) {
    dinekf_status status = check_sigma(sigma, measured);
    status = status ? status : dinekf_filter_check_stamp(filter, measured->time_ns);
    if (!status && outcome)
        status = sized_check(outcome, SIZE_THROUGH(dinekf_outcome, verdict));
    if (status)
        return status;
    dinekf_outcome result = {.size = sizeof result};
    if (!dinekf_history_add(&filter->history, measured, outcome ? &result : NULL))
        return DINEKF_TOO_OLD;
    if (outcome)
        sized_copy(outcome, &result);
    filter_clock *clock = &filter->clock;
    if (measured->time_ns > clock->present_ns &&
        measured->time_ns - clock->newest_ns <= CLOSE_TO_IMU_NS)
        clock->present_ns = measured->time_ns;
    return DINEKF_OK;
}

/* Field by field, because clearing the whole event costs as much as the rest of the call. */
static void begin_event(event *measured, int64_t time_ns, const radio *own, uint32_t far_id) {
    measured->time_ns = time_ns;
    measured->own_id = own->id;
    measured->far_id = far_id;
    measured->other_id = measured->peer_hops = 0;
    measured->aid.body = own->place;
    measured->aid.target_covariance = (sym3){0};
    measured->aid.sigma = 0;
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
    return status ? status : dinekf_filter_place(filter, position, &measured->aid.target);
}

dinekf_status dinekf_filter_add_range(dinekf_filter *filter, int64_t time_ns, uint32_t from,
                                      uint32_t to, double range, double sigma,
                                      dinekf_outcome *outcome) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    if (!(range >= 0 && range <= LONGEST_RANGE))
        return isfinite(range) ? DINEKF_BAD_RANGE : DINEKF_NOT_FINITE;
    const radio *at_from = radios_find(&filter->tags, from),
                *at_to = radios_find(&filter->tags, to);
    if (!at_from == !at_to)
        return DINEKF_BAD_LINK;
    const radio *own = at_from ? at_from : at_to;
    event measured;
    begin_event(&measured, time_ns, own, at_from ? to : from);
    measured.aid.value = (real)range - own->offset;
    const radio *anchor = radios_find(&filter->anchors, measured.far_id);
    measured.kind = anchor ? EVENT_RANGE : EVENT_PEER_RANGE;
    if (anchor) {
        measured.aid.target = anchor->place;
        measured.aid.value -= anchor->offset;
    }
    const dinekf_status status = anchor ? DINEKF_OK : aim_at_peer(filter, &measured);
    return status ? status : submit(filter, &measured, sigma, outcome);
}

dinekf_status dinekf_filter_add_tdoa(dinekf_filter *filter, int64_t time_ns, uint32_t radio_id,
                                     uint32_t anchor_a, uint32_t anchor_b, double difference,
                                     double sigma, dinekf_outcome *outcome) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    if (!(fabs(difference) <= LONGEST_RANGE))
        return isfinite(difference) ? DINEKF_BAD_RANGE : DINEKF_NOT_FINITE;
    const radio *own = radios_find(&filter->tags, radio_id);
    const radio *a = radios_find(&filter->anchors, anchor_a),
                *b = radios_find(&filter->anchors, anchor_b);
    if (!own || !a || !b)
        return DINEKF_UNKNOWN_ID;
    if (a == b)
        return DINEKF_DUPLICATE_ID;
    event measured = {
        time_ns,
        radio_id,
        anchor_b,
        anchor_a,
        EVENT_TDOA,
        .aid = {own->place, b->place, {a->place}, (real)difference - (b->offset - a->offset), 0}};
    return submit(filter, &measured, sigma, outcome);
}

dinekf_status dinekf_filter_add_bearing(dinekf_filter *filter, int64_t time_ns, uint32_t peer_id,
                                        const double direction[3], double sigma,
                                        dinekf_outcome *outcome) {
    if (!filter || !direction)
        return DINEKF_NULL_ARGUMENT;
    if (!all_finite(direction, 3))
        return DINEKF_NOT_FINITE;
    if (fabs(hypot(hypot(direction[0], direction[1]), direction[2]) - 1) > 0.01)
        return DINEKF_BAD_DIRECTION;
    event measured = {time_ns, filter->robot, peer_id, .kind = EVENT_PEER_BEARING,
                      .aid = {.body = vec3_unit(vec3_load(direction))}};
    const dinekf_status status = aim_at_peer(filter, &measured);
    return status ? status : submit(filter, &measured, sigma, outcome);
}

dinekf_status dinekf_filter_add_position(dinekf_filter *filter, int64_t time_ns, uint32_t radio_id,
                                         const double position[3], double sigma,
                                         dinekf_outcome *outcome) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    const radio *own = radios_find(&filter->tags, radio_id);
    if (!own)
        return DINEKF_UNKNOWN_ID;
    event measured = {time_ns, radio_id, .kind = EVENT_POSITION, .aid = {.body = own->place}};
    const dinekf_status status = dinekf_filter_place(filter, position, &measured.aid.target);
    return status ? status : submit(filter, &measured, sigma, outcome);
}

/* For measurements that name no radio. */
static dinekf_status submit_vector(dinekf_filter *filter, int64_t time_ns, event_kind kind,
                                   const double vector[3], double most, double sigma,
                                   dinekf_outcome *outcome) {
    const dinekf_status status = filter ? check_vector(vector, most) : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    event measured = {time_ns, filter->robot, .kind = (uint8_t)kind,
                      .aid = {.target = vec3_load(vector), .value = (real)vector[0]}};
    return submit(filter, &measured, sigma, outcome);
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
