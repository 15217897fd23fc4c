/* One filter over a whole team, with every cross-covariance.
 *
 * Each member is a per-robot estimator, which propagates, starts, learns its noise and recovers as
 * it does alone. Once it has settled on one hypothesis it is tied into the team's covariance, and
 * its measurements go into the frame's batch. If it splits or restarts, it is loose again. */
#ifndef DINEKF_FILTER_JOINT_H
#define DINEKF_FILTER_JOINT_H

#include "filter/joint/trail.h"
#include "filter/summary.h"

enum {
    BLOCK = STATE_OFFSETS, /* states per robot */
    MEASURED_STATES = 6    /* of those, rotation and position */
};

/* An outside estimate of a robot, in the body frame of some reference. */
typedef struct {
    navigation nav;
    real position_variance, rotation_variance; /* per axis */
} rough_pose;

typedef struct {
    state_vector carried[BLOCK];
    bool is_present, has_state, has_rough;
    uint32_t id;
    estimator e;
    imu_trail trail;
    int block;           /* its place in the team's covariance, or -1 */
    int batch_index;     /* its place in the frame's information, or -1 */
    int64_t loose_ns;    /* when it last had rival hypotheses or none */
    summary state;       /* what loose peers see of it in this frame */
    rough_pose rough;    /* at the coming frame */
    real fitted, judged; /* this frame's measurements that involve it */
    real disagreement;   /* seconds for which an outside estimate has differed */
    real misfit;         /* the share that did not fit, of late */
} joint_member;

typedef struct {
    event measured;
    joint_member *own, *peer; /* `peer` is null for an anchor or a height */
    vec3 peer_lever_arm;
} joint_event;

enum { PAIR_STATES = 2 * MEASURED_STATES, MOST_DOUBTFUL = 6 };

/* A measurement that might be direct or not, kept until the batch has narrowed the estimate. */
typedef struct {
    size_t states[PAIR_STATES];
    double h[PAIR_STATES];
    real residual;
    error_model noise;
} doubtful_row;

/* A frame's measurements, summed in information form over the members that they touch. */
typedef struct {
    double *information, *pull;
    joint_member **touched;
    int count;
    doubtful_row doubtful[MOST_DOUBTFUL];
    int doubtful_count;
    real age; /* s; the position errors are those of this long before the frame */
    size_t stride;
    double *rows, *square, *work; /* for the solve */
    int *states, *pivots;
    double *correction;
} joint_batch;

typedef struct {
    joint_member *members;
    joint_member **tied; /* by block */
    int capacity, tied_count;
    double *p; /* the lower triangle, row-major */
    size_t stride;
    joint_event *events;
    size_t event_count, event_capacity;
    joint_batch batch;
    belief *scratch;
    bool has_stepped;
    int64_t time_ns;
    int64_t measured_ns; /* when dinekf_measure_from last ran */
    int64_t sighted_ns;  /* when a bearing was last applied */
} joint;

static inline bool is_tied(const joint_member *m) {
    return m->block >= 0 && m->e.belief_count == 1 && m->e.beliefs->carried;
}

/* Whether it was brought to the last frame's time, and has an estimate there. */
static inline bool is_current(const joint *team, const joint_member *m) {
    return team->has_stepped && m->is_present && m->e.belief_count > 0 &&
           m->e.time_ns == team->time_ns;
}

static inline double *joint_entry(const joint *team, size_t row, size_t column) {
    return row >= column ? &team->p[row * team->stride + column]
                         : &team->p[column * team->stride + row];
}

/* Runs one frame: propagation up to `time_ns`, then every measurement stamped up to it. */
void dinekf_joint_frame(joint *team, int64_t time_ns);

/* The team's covariance. A member that is tied in starts out independent of the others. */
void dinekf_tie(joint *team, joint_member *m);
void dinekf_untie(joint *team, joint_member *m);

/* Brings the team's covariance up to what its members have done alone, and back to them. */
void dinekf_gather_members(joint *team);
void dinekf_scatter_to_members(joint *team);

/* The position error after `duration` at the present velocity error. */
static inline void coast_error(const joint_member *m, real duration, real error[BLOCK]) {
    const vec3 turning =
        vec3_cross(m->e.beliefs->nav.pose.velocity, vec3_at(error + STATE_ROTATION));
    const vec3 drift = vec3_sub(vec3_at(error + STATE_VELOCITY), turning);
    vec3_put(vec3_add_scaled(vec3_at(error + STATE_POSITION), drift, duration),
             error + STATE_POSITION);
}

/* The same for the team's covariance. A negative duration is undone by its opposite. */
void dinekf_coast_errors(joint *team, real duration);

/* Takes the position errors back to the mean stamp of the measurements that are due. */
void dinekf_batch_begin(joint *team);

/* Adds the link's last measurement. `peer` is null unless it is tied too, and `peer_point` is then
 * the target as measured from that peer's origin. `trust` multiplies the odds that it is direct. */
void dinekf_batch_add(joint *team, joint_member *own, link *l, joint_member *peer, vec3 peer_point,
                      real trust, innovation *fit);
void dinekf_batch_apply(joint *team);

/* With no anchors, all that the team does in common is unobservable. This takes it out of the
 * means and the covariance, by measuring both from one member. */
void dinekf_measure_from(joint *team, joint_member *base);

/* One tied member's state in the body frame of another. */
void dinekf_relative_summary(const joint *team, const joint_member *reference,
                             const joint_member *m, summary *out);

#endif
