/* Making and taking peer packets. */
#include "api/filter.h"

/* No less than the root of the largest eigenvalue, and close to it. */
static real greatest_sigma(mat3 m) {
    const mat3 squared = mat3_mul(m, m);
    const real fourth_powers = vec3_dot(squared.row[0], squared.row[0]) +
                               vec3_dot(squared.row[1], squared.row[1]) +
                               vec3_dot(squared.row[2], squared.row[2]);
    return real_sqrt(real_sqrt(real_sqrt(fourth_powers)));
}

OWN_FRAME static dinekf_status write_packet(dinekf_filter *filter, const radio *own,
                                            const summary *s, int64_t age_ns,
                                            uint8_t packet[DINEKF_PACKET_SIZE]) {
    const vec3 lever = mat3_apply(s->nav.pose.rotation, own->place),
               swing = vec3_cross(s->rate, lever);
    const unsigned hops = dinekf_estimator_hops(&filter->history.live.state);
    peer_state state = {.robot = filter->robot,
                        .radio = own->id,
                        .boot = filter->boot,
                        .sequence = (uint16_t)(filter->sequence + 1),
                        .hops = (uint8_t)hops,
                        .age_ns = age_ns,
                        .velocity = vec3_add(s->nav.pose.velocity, swing),
                        .acceleration = vec3_add(s->acceleration, vec3_cross(s->rate, swing)),
                        .position_covariance = sym3_pack(antenna_covariance(s, lever)),
                        .velocity_sigma =
                            greatest_sigma(summary_block(s, STATE_VELOCITY, STATE_VELOCITY)),
                        .offset = own->offset};
    vec3_store(vec3_add(s->nav.pose.position, lever), state.position);
    for (int i = 0; i < 3; i++)
        state.position[i] += s->nav.origin[i] + filter->site.datum[i];
    uint8_t bytes[DINEKF_PACKET_SIZE];
    const dinekf_status status = dinekf_packet_encode(&state, bytes);
    if (status)
        return status;
    for (size_t i = 0; i < sizeof bytes; i++)
        packet[i] = bytes[i];
    filter->sequence++;
    return DINEKF_OK;
}

dinekf_status dinekf_filter_make_packet(dinekf_filter *filter, int64_t time_ns, uint32_t radio_id,
                                        uint8_t packet[DINEKF_PACKET_SIZE]) {
    if (!filter || !packet)
        return DINEKF_NULL_ARGUMENT;
    const radio *own = radios_find(&filter->site.tags, radio_id);
    if (!own)
        return DINEKF_UNKNOWN_ID;
    const int64_t held_ns = time_ns < filter->clock.present_ns ? time_ns : filter->clock.present_ns;
    summary s;
    dinekf_status status = dinekf_filter_check_stamp(filter, time_ns);
    status = status ? status : dinekf_filter_summarise(filter, held_ns, &s);
    const estimator *e = &filter->history.live.state;
    if (status || unit_faults(e))
        return status ? status : DINEKF_NOT_READY;

    return write_packet(filter, own, &s, time_ns - held_ns, packet);
}

dinekf_status dinekf_filter_add_packet(dinekf_filter *filter, int64_t time_ns,
                                       const uint8_t *packet, size_t length) {
    if (!filter || !packet)
        return DINEKF_NULL_ARGUMENT;
    peer_state state;
    const dinekf_status status = dinekf_packet_decode(packet, length, &state);
    if (status)
        return status;
    if (state.robot == filter->robot)
        return state.boot == filter->boot ? DINEKF_OWN_PACKET : DINEKF_DUPLICATE_ID;
    if (radios_find(&filter->site.tags, state.radio) ||
        radios_find(&filter->site.anchors, state.radio))
        return DINEKF_DUPLICATE_ID;
    if (!filter->clock.running)
        return DINEKF_NOT_READY;
    /* A packet stays useful for longer than the late window. */
    if (time_ns < filter->clock.trusted_ns - 2 * FARTHEST_AHEAD_NS -
                      (int64_t)(filter->settings.late_window * REAL(1e9)))
        return DINEKF_TOO_OLD;
    if (time_ns > filter->clock.newest_ns + FARTHEST_AHEAD_NS)
        return DINEKF_TOO_NEW;
    return dinekf_peers_admit(&filter->peers, &state, time_ns);
}
