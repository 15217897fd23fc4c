/* Everything that events change. It is a pure function of the events that it has been given, so a
 * copy of it can be replayed. */
#ifndef DINEKF_FILTER_ESTIMATOR_H
#define DINEKF_FILTER_ESTIMATOR_H

#include "filter/imu_watch.h"
#include "filter/radio_noise.h"
#include "fusion/packet.h"
#include "linalg/arena.h"

#define LOOK_PERIOD REAL(0.1) /* s between rounds of the slow work */

/* Which radio each offset state belongs to. */
typedef struct {
    uint32_t radio[MOST_OFFSETS];
    int64_t heard_ns[MOST_OFFSETS];
    int count;
    real variance; /* of a radio's offset before it is learned; 0 until offsets show */
} offset_slots;

/* A caller's start, or a position found from the measurements. */
typedef struct {
    vec3 place;
    mat3 covariance;
} position_fix;

typedef struct {
    position_fix position;
    mat3 rotation;
    vec3 velocity;
    real rotation_sigma, velocity_sigma; /* rotation_sigma is 0 if the attitude is unknown */
} given_start;

typedef struct {
    uint32_t count;
    vec3 position_jump;
    real heading_jump;
} reset_record;

typedef struct {
    int64_t lost_until_ns;
    int disagreements; /* consecutive looks at which the anchors agreed on another place */
    vec3 pull;         /* how hard the measurements of late drew the position one way */
    mat3 pull_covariance;
    real strained; /* the share of recent time in which that was too hard */
} recovery_state;

typedef struct {
    bool has_imu, has_start;
    bool has_heading; /* it was valid at the last look */
    uint8_t waiting;  /* DINEKF_WAITING_ flags of the last try at a position fix */
    uint8_t peer_hops;
    int64_t time_ns, began_ns;
    int64_t spread_ns,
        stirred_ns; /* when the headings were last spread, and last shown by motion */
    vec3 usual_velocity;
    int64_t aided_ns, anchored_ns,
        peer_hops_ns; /* when any aid, or an absolute one, was last used */
    uint32_t looks;
    imu_stream imu;
    imu_watch watch;
    radio_noise noise;
    offset_slots offsets;
    given_start start;
    recovery_state recovery;
    reset_record resets;
    real speed_squared; /* the most of late */
    vec3 home_side;     /* of the anchors' plane; zero if there is none */
    int belief_count;   /* 0 until started */

    /* Copies keep their own storage from here on. */
    link_table links;
    belief *beliefs; /* the first is the leader */
    int belief_capacity;
    const filter_settings *settings;
    /* By how long the measurement at hand was moved to the present, and at which velocity. */
    real lateness;
    vec3 assumed_velocity;
    bool is_floating; /* only its pose relative to its team means anything */
} estimator;

/* With a null estimator, it only counts the bytes. */
void dinekf_estimator_lay_out(estimator *e, arena *memory, const dinekf_filter_capacity *capacity,
                              const filter_settings *settings);

/* Forgets everything but the storage and the settings. */
void dinekf_estimator_clear(estimator *e);
void dinekf_estimator_copy(estimator *to, const estimator *from);

void dinekf_estimator_take_imu(estimator *e, const event *sample);

/* Moves the means to a time at or after the last IMU sample. */
void dinekf_estimator_advance(estimator *e, int64_t time_ns);

/* Brings every covariance up to its mean. */
void dinekf_estimator_propagate(estimator *e);

process_model dinekf_process_model(const filter_settings *settings);

/* Applies a measurement that involves no peer. `outcome` may be null. */
void dinekf_apply_aid(estimator *e, const event *measured, dinekf_outcome *outcome);

/* The same for an event whose link has been visited. */
void dinekf_apply_link(estimator *e, link *l, dinekf_outcome *outcome);

/* Applies peer events of one stamp together. `outcome` describes `watched`, if that is one of them.
 */
void dinekf_apply_peers(estimator *e, const event *const *events, int count, const event *watched,
                        dinekf_outcome *outcome);

/* Learns from how the link's last measurement came out. See dinekf_radio_noise_learn for
 * `is_exact`. */
void dinekf_note_fit(estimator *e, link *l, const innovation *seen, bool is_exact);
void dinekf_note_hops(estimator *e, const event *measured);

void dinekf_describe_innovation(const innovation *seen, dinekf_outcome *outcome);

/* Makes a row that was moved to the present depend on this belief's own velocity. */
static inline void allow_for_lateness(const estimator *e, const belief *b, observation *seen) {
    if (e->lateness == 0)
        return;
    const vec3 back = vec3_scale(seen->h.position, -e->lateness), velocity = b->nav.pose.velocity;
    seen->residual -= vec3_dot(back, vec3_sub(velocity, e->assumed_velocity));
    seen->h.velocity = vec3_add(seen->h.velocity, back);
    seen->h.rotation = vec3_add(seen->h.rotation, vec3_cross(velocity, back));
}

/* A heading that is valid stays so for a little longer, so that the flag does not flicker. */
static inline real valid_heading_variance(const estimator *e) {
    return square(e->settings->valid_heading_sigma * (e->has_heading ? REAL(1.3) : 1));
}

/* The DINEKF_FAULT_ flags that make the estimate meaningless. */
INLINE_UNLESS_COMPACT uint32_t unit_faults(const estimator *e) {
    return dinekf_imu_watch_faults(&e->watch, e->settings);
}

/* How many robots lie between this one and an anchor. */
unsigned dinekf_estimator_hops(const estimator *e);

#endif
