/* The newest packet from each neighbouring radio. */
#ifndef DINEKF_FUSION_PEERS_H
#define DINEKF_FUSION_PEERS_H

#include "fusion/packet.h"

typedef struct {
    peer_state state;
    int64_t sent_ns;             /* on our clock */
    int64_t distrusted_until_ns; /* while two robots claim this radio's id */
    uint16_t previous_boot;
    uint32_t reboots;
} peer;

typedef struct {
    peer *entries;
    uint32_t count, capacity;
} peer_table;

peer *dinekf_peers_find(const peer_table *peers, uint32_t radio);

/* A full table forgets the radio that it has not heard for longest. */
dinekf_status dinekf_peers_admit(peer_table *peers, const peer_state *state, int64_t sent_ns);

/* The radio's position at another time, and its covariance, widened for the extrapolation. */
dinekf_status dinekf_peer_predict(const peer *known, int64_t time_ns, double position[3],
                                  sym3 *spread);

#endif
