/* One frame of inputs to the network. Training reads the very same rows, by field name. */
#ifndef DINEKF_NEURIO_FRAME_H
#define DINEKF_NEURIO_FRAME_H

#include <stdint.h>

#include "linalg/small.h"

enum { WINDOW_STEPS = 4, WINDOW_WIDTH = 6 };

#define NODE_FEATURES 10
#define FACTOR_FEATURES 9

/* Flags are 0 or 1. Increments since the last frame are in the body frame of that time. */
#define NODE_FIELDS(FIELD)                                                                         \
    FIELD(features, NODE_FEATURES)                                                                 \
    FIELD(window, 24)       /* WINDOW_STEPS of rate and acceleration, canonical and squashed */    \
    FIELD(canonical, 9)     /* body to canonical frame */                                          \
    FIELD(turn, 9)          /* the gyro's increment */                                             \
    FIELD(turn_integral, 9) /* s; takes a bias to its effect */                                    \
    FIELD(velocity_step, 3)                                                                        \
    FIELD(position_step, 3)                                                                        \
    FIELD(interval, 1) /* s */                                                                     \
    FIELD(imu_gap, 1)  /* s by which the IMU's longest silence was unusual */                      \
    FIELD(hops, 1)     /* links to the reference, at least 1 */                                    \
    FIELD(rank, 1)     /* its place in the order of voting, at least 1 */                          \
    FIELD(cut_off, 1)  /* s since links last led to the reference */                               \
    FIELD(member, 1)   /* tied to the reference, now or lately */                                  \
    FIELD(fresh, 1)    /* has no memory */                                                         \
    FIELD(origin, 1)   /* a fresh reference in a fresh team, which fixes the team's frame */       \
    FIELD(reference, 1)

/* Bearings are carried to the frame's time with their observer's gyro. */
#define FACTOR_FIELDS(FIELD)                                                                       \
    FIELD(features, FACTOR_FEATURES)                                                               \
    FIELD(sight, 3)    /* the bearing, in the observer's canonical frame */                        \
    FIELD(bearing, 3)  /* in the observer's body frame; zero if none */                            \
    FIELD(opposite, 3) /* a recent bearing back, in the observed robot's body frame, or zero */    \
    FIELD(range, 1)                                                                                \
    FIELD(recent_range, 1) /* in either direction */                                               \
    FIELD(has_bearing, 1)                                                                          \
    FIELD(has_opposite, 1)                                                                         \
    FIELD(has_range, 1)                                                                            \
    FIELD(has_recent_range, 1)                                                                     \
    FIELD(age, 2)  /* s; of the bearing, of the range */                                           \
    FIELD(heed, 2) /* prior weight of the vote for the observer, for the observed robot */         \
    FIELD(fresh, 1)

#define DECLARE_FIELD(name, count) float name[count];

typedef struct {
    NODE_FIELDS(DECLARE_FIELD)
} node_input;

typedef struct {
    FACTOR_FIELDS(DECLARE_FIELD)
} factor_input;

enum { OBSERVER, OBSERVED, ROLES };
enum { BEARING, RANGE, MEASUREMENT_KINDS };

typedef struct {
    uint32_t node_count, factor_count, reference_node;
    node_input *nodes;
    factor_input *factors;
    uint32_t (*ends)[ROLES];           /* each factor's nodes */
    uint32_t *robots;                  /* each node's id */
    uint32_t *node_slots, *link_slots; /* where each row's memory is kept */
} neurio_frame;

/* Bounds a feature to (-1, 1), and is linear near zero. */
static inline real squash(real x) {
    return x / (1 + real_abs(x));
}

static inline vec3 vec3_squash(vec3 v, real unit) {
    return (vec3){squash(v.x / unit), squash(v.y / unit), squash(v.z / unit)};
}

static inline void reals_to_floats(const real *in, size_t count, float *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = (float)in[i];
}

static inline vec3 vec3_from_floats(const float v[3]) {
    return (vec3){(real)v[0], (real)v[1], (real)v[2]};
}

static inline void vec3_to_floats(vec3 v, float out[3]) {
    out[0] = (float)v.x;
    out[1] = (float)v.y;
    out[2] = (float)v.z;
}

static inline mat3 mat3_from_floats(const float m[9]) {
    return (mat3){{vec3_from_floats(m), vec3_from_floats(m + 3), vec3_from_floats(m + 6)}};
}

static inline void mat3_to_floats(mat3 m, float out[9]) {
    for (size_t i = 0; i < 3; i++)
        vec3_to_floats(m.row[i], out + 3 * i);
}

#endif
