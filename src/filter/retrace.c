/* The history of the compact build. See history.h. */
#include "filter/history.h"

#ifdef DINEKF_COMPACT
#include "filter/lateness.h"

#define USUAL_LEAD                                                                                 \
    REAL(0.1) /* s by which a stamp may be ahead of the IMU's, whatever the window                 \
               */

void dinekf_history_lay_out(history *h, arena *memory, const dinekf_filter_capacity *capacity,
                            const filter_settings *settings) {
    history_entry *log = arena_take(memory, capacity->history, sizeof *log);
    dinekf_estimator_lay_out(h ? &h->live.state : NULL, memory, capacity, settings);
    if (h) {
        h->log = log;
        h->capacity = capacity->history;
    }
}

void dinekf_history_restart(history *h) {
    h->count = h->newest = 0;
}

void dinekf_history_undo(history *h) {
    estimator *e = &h->live.state;
    const given_start start = e->start;
    const bool had_start = e->has_start || e->belief_count > 0;
    dinekf_estimator_clear(e);
    e->start = start;
    e->has_start = had_start;
    dinekf_history_restart(h);
}

/* Samples are averaged into spans, so that the ring covers the window at any rate. */
OWN_FRAME static void extend_path(history *h, const event *sample) {
    const real duration = seconds_between(h->live.state.time_ns, sample->time_ns);
    const imu_sample mean = reading_between(h->live.state.imu.last, sample->imu, REAL(0.5));
    const real shortest = h->live.state.settings->late_window / (real)(h->capacity - 2);
    if (h->count == 0 || h->log[h->newest].duration >= shortest) {
        h->newest = (h->newest + 1) % h->capacity;
        h->count += h->count < h->capacity;
        h->log[h->newest] = (history_entry){duration, mean};
        return;
    }
    history_entry *span = &h->log[h->newest];
    span->duration += duration;
    span->mean = reading_between(span->mean, mean, duration / span->duration);
}

dinekf_status dinekf_history_add_imu(history *h, int64_t time_ns, const double gyro[3],
                                     const double accel[3]) {
    estimator *e = &h->live.state;
    if (e->has_imu && time_ns < e->time_ns)
        return DINEKF_TOO_OLD;
    event sample;
    sample.time_ns = time_ns;
    sample.imu = (imu_sample){vec3_load(gyro), vec3_load(accel)};
    if (e->has_imu && time_ns > e->time_ns)
        extend_path(h, &sample);
    dinekf_estimator_take_imu(e, &sample);
    return DINEKF_OK;
}

/* Takes a pose of the present to `age` seconds ago. False if the path is shorter than that. */
static bool retrace(const history *h, real age, se23 *pose) {
    const estimator *e = &h->live.state;
    if (age < 0)
        *pose = pose_after(e, pose, e->imu.last, -age);
    for (uint32_t back = 0; back < h->count && age > 0; back++) {
        const history_entry *span = &h->log[(h->newest + h->capacity - back) % h->capacity];
        *pose = pose_after(e, pose, span->mean, -real_min(age, span->duration));
        age -= span->duration;
    }
    return age < REAL(1e-5);
}

static real heading_of(const se23 *pose) {
    return real_atan2(pose->rotation.row[1].x, pose->rotation.row[0].x);
}

static vec3 velocity_for(unsigned kind, const se23 *pose) {
    return kind == EVENT_WORLD_VELOCITY ? pose->velocity
                                        : mat3_apply_transposed(pose->rotation, pose->velocity);
}

OWN_FRAME static bool move_to_present(const history *h, real age, event *measured) {
    const se23 *now = &h->live.state.beliefs->nav.pose;
    const unsigned kind = measured->kind;
    se23 then = *now;
    if (!retrace(h, age, &then))
        return false;
    if (kind == EVENT_HEADING) {
        measured->aid.value += heading_of(now) - heading_of(&then);
    } else if (kind >= EVENT_WORLD_VELOCITY && kind <= EVENT_STANDSTILL) {
        measured->aid.target = vec3_add(
            measured->aid.target, vec3_sub(velocity_for(kind, now), velocity_for(kind, &then)));
    } else {
        const movement since = movement_between(&then, now);
        bring_to_present(measured, &since);
    }
    return true;
}

dinekf_status dinekf_history_add(history *h, event *fresh, dinekf_outcome *outcome) {
    estimator *e = &h->live.state;
    const real age =
        fresh->kind == EVENT_ANCHOR_CHANGE ? 0 : seconds_between(fresh->time_ns, e->time_ns);
    if (-age > real_max(e->settings->late_window, USUAL_LEAD))
        return DINEKF_TOO_NEW;
    if (e->belief_count && age != 0) {
        if (!move_to_present(h, age, fresh))
            return DINEKF_TOO_OLD;
        e->assumed_velocity = e->beliefs->nav.pose.velocity;
    }
    e->lateness = age;
    const event *measured = fresh;
    if (is_from_peer(fresh->kind))
        dinekf_apply_peers(e, &measured, 1, outcome ? measured : NULL, outcome);
    else
        dinekf_apply_aid(e, measured, outcome);
    e->lateness = 0;
    return DINEKF_OK;
}

bool dinekf_history_seek(history *h, int64_t time_ns) {
    (void)h, (void)time_ns;
    return true;
}

dinekf_status dinekf_history_summarise(history *h, int64_t time_ns, belief *scratch, summary *out) {
    const estimator *e = &h->live.state;
    if (!e->belief_count)
        return DINEKF_NOT_READY;
    dinekf_summarise(e, time_ns > e->time_ns ? time_ns : e->time_ns, scratch, out);
    return time_ns >= e->time_ns || retrace(h, seconds_between(time_ns, e->time_ns), &out->nav.pose)
               ? DINEKF_OK
               : DINEKF_TOO_OLD;
}
#endif
