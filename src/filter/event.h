/* One input, checked and with its ids resolved, so that it can be replayed later. */
#ifndef DINEKF_FILTER_EVENT_H
#define DINEKF_FILTER_EVENT_H

#include "dinekf/dinekf.h"
#include "linalg/small.h"

/* Events with one stamp apply in this order, which is the paper's. */
typedef enum {
    EVENT_IMU,
    EVENT_ANCHOR_CHANGE,
    EVENT_POSITION = DINEKF_LINK_POSITION,
    EVENT_HEIGHT = DINEKF_LINK_HEIGHT,
    EVENT_WORLD_VELOCITY = DINEKF_LINK_WORLD_VELOCITY,
    EVENT_BODY_VELOCITY = DINEKF_LINK_BODY_VELOCITY,
    EVENT_STANDSTILL = DINEKF_LINK_STANDSTILL,
    EVENT_HEADING = DINEKF_LINK_HEADING,
    EVENT_RANGE = DINEKF_LINK_ANCHOR_RANGE,
    EVENT_TDOA = DINEKF_LINK_TDOA,
    EVENT_PEER_RANGE = DINEKF_LINK_PEER_RANGE,
    EVENT_PEER_BEARING = DINEKF_LINK_PEER_BEARING
} event_kind;

typedef struct {
    vec3 gyro, accel;
} imu_sample;

/* Places are measured from the handle's datum, so that they fit a float. */
typedef struct {
    vec3 body;   /* the radio's lever arm, or a bearing */
    vec3 target; /* the anchor or peer, or a measured position, height or velocity */
    union {
        vec3 other_target;      /* the anchor whose distance a time difference subtracts */
        sym3 target_covariance; /* of a peer */
    };
    real value; /* range, difference or heading */
    real sigma; /* 0 if the caller gave none */
} aid;

typedef struct {
    int64_t time_ns;
    uint32_t own_id, far_id, other_id; /* our radio, and the radios at the targets */
    uint8_t kind;
    uint8_t peer_hops; /* how many robots lie between the peer and an anchor */
    union {
        imu_sample imu;
        aid aid;
    };
} event;

static inline bool is_from_peer(unsigned kind) {
    return kind >= EVENT_PEER_RANGE;
}

static inline bool is_same_link(const event *a, const event *b) {
    return a->far_id == b->far_id && a->own_id == b->own_id && a->kind == b->kind &&
           a->other_id == b->other_id;
}

INLINE_UNLESS_COMPACT real seconds_between(int64_t from_ns, int64_t to_ns) {
    return (real)(to_ns - from_ns) * REAL(1e-9);
}

#endif
