#include "fusion/peers.h"

static const int64_t LONGEST_PREDICTION_NS = 1000000000;
static const int64_t DISTRUST_NS = 2000000000;
static const int64_t SEQUENCE_MEMORY_NS = 10000000000;

/* How wrong a packet's acceleration may be (m/s^2), and how fast it may change (m/s^3). */
#define ACCELERATION_SIGMA REAL(0.5)
#define JERK_SIGMA REAL(10)

peer *dinekf_peers_find(const peer_table *peers, uint32_t radio) {
    for (uint32_t i = 0; i < peers->count; i++)
        if (peers->entries[i].state.radio == radio)
            return &peers->entries[i];
    return NULL;
}

static peer *room_for_peer(peer_table *peers) {
    if (peers->count < peers->capacity)
        return &peers->entries[peers->count++];
    peer *stalest = peers->entries;
    for (uint32_t i = 1; i < peers->count; i++)
        if (peers->entries[i].sent_ns < stalest->sent_ns)
            stalest = &peers->entries[i];
    return stalest;
}

dinekf_status dinekf_peers_admit(peer_table *peers, const peer_state *state, int64_t sent_ns) {
    peer *known = dinekf_peers_find(peers, state->radio);
    if (!known) {
        if (!peers->capacity)
            return DINEKF_CAPACITY_EXCEEDED;
        *room_for_peer(peers) = (peer){*state, sent_ns, INT64_MIN, state->boot, 0};
        return DINEKF_OK;
    }
    if (state->boot == known->state.boot) {
        /* The count wraps, so after a long silence only an exact repeat is known to be old. */
        const uint16_t ahead = (uint16_t)(state->sequence - known->state.sequence);
        if (ahead == 0 || (ahead > INT16_MAX && sent_ns - known->sent_ns < SEQUENCE_MEMORY_NS))
            return DINEKF_DUPLICATE_PACKET;
    } else if (state->boot == known->previous_boot && sent_ns - known->sent_ns < DISTRUST_NS) {
        /* A robot never returns to an earlier boot: there are two of them. */
        known->distrusted_until_ns = sent_ns + DISTRUST_NS;
        return DINEKF_DUPLICATE_ID;
    } else {
        known->previous_boot = known->state.boot;
        known->reboots++;
    }
    known->state = *state;
    known->sent_ns = sent_ns;
    return DINEKF_OK;
}

dinekf_status dinekf_peer_predict(const peer *known, int64_t time_ns, double position[3],
                                  sym3 *spread) {
    const peer_state *state = &known->state;
    const int64_t ahead_ns = time_ns - (known->sent_ns - state->age_ns);
    if (time_ns < known->distrusted_until_ns)
        return DINEKF_DUPLICATE_ID;
    if (ahead_ns > LONGEST_PREDICTION_NS || ahead_ns < -LONGEST_PREDICTION_NS)
        return DINEKF_STALE_PEER;
    const real t = (real)ahead_ns * REAL(1e-9), span = real_abs(t);
    vec3_store(vec3_scale(vec3_add_scaled(state->velocity, state->acceleration, t / 2), t),
               position);
    for (int i = 0; i < 3; i++)
        position[i] += state->position[i];

    /* The position's error and the drift may be fully correlated, so their sigmas add. */
    const mat3 given = sym3_unpack(state->position_covariance);
    const real sigma = real_sqrt(mat3_trace(given) / 3);
    const real drift =
        span * real_sqrt(square(state->velocity_sigma) + square(span * ACCELERATION_SIGMA / 2) +
                         square(span * span * JERK_SIGMA / 6));
    *spread = sym3_pack(
        mat3_add_scaled(mat3_diagonal(drift * (drift + sigma)), given, 1 + drift / sigma));
    return DINEKF_OK;
}
