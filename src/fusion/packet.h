/* The only thing that robots share. docs/packet.md gives the bytes. */
#ifndef DINEKF_FUSION_PACKET_H
#define DINEKF_FUSION_PACKET_H

#include "dinekf/dinekf.h"
#include "linalg/small.h"

enum { NO_ANCHOR_HOPS = 15 }; /* no chain of peers leads to an anchor */

/* The state of one radio's antenna, in the world frame. */
typedef struct {
    uint32_t robot, radio;
    uint16_t boot, sequence;
    uint8_t hops;
    int64_t age_ns; /* how long before the packet's sending the state held */
    double position[3];
    vec3 velocity, acceleration;
    sym3 position_covariance;
    real velocity_sigma; /* in the least sure direction */
    real offset;         /* what the radio is known to add to a range */
} peer_state;

/* Uncertainties are rounded upward. Fails if a value is beyond what the format holds. */
dinekf_status dinekf_packet_encode(const peer_state *state, uint8_t bytes[DINEKF_PACKET_SIZE]);
dinekf_status dinekf_packet_decode(const uint8_t *bytes, size_t length, peer_state *state);

#endif
