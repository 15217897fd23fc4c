#include "filter/joint/trail.h"

bool dinekf_trail_add(imu_trail *trail, int64_t time_ns, imu_sample reading) {
    if (trail->added - trail->used == TRAIL_SAMPLES)
        return false;
    trail->samples[trail->added++ % TRAIL_SAMPLES] = (trail_sample){time_ns, reading};
    return true;
}

void dinekf_trail_play(imu_trail *trail, estimator *e, int64_t time_ns) {
    trail->traced = 0;
    for (; trail->used < trail->added; trail->used++) {
        const trail_sample *next = &trail->samples[trail->used % TRAIL_SAMPLES];
        if (next->time_ns > time_ns)
            return;
        event sample;
        sample.time_ns = next->time_ns;
        sample.imu = next->reading;
        dinekf_estimator_take_imu(e, &sample);
    }
}

static const trail_sample *used_sample(const imu_trail *trail, uint64_t back) {
    return &trail->samples[(trail->used - 1 - back) % TRAIL_SAMPLES];
}

/* The index of the newest used sample at or before `time_ns`, with the poses traced back to it. */
static bool trace_back(imu_trail *trail, const estimator *e, int64_t time_ns, uint64_t *back) {
    const uint64_t room = TRAIL_SAMPLES - (trail->added - trail->used);
    for (*back = 0; *back < trail->used && *back < room; ++*back) {
        const trail_sample *sample = used_sample(trail, *back);
        if (*back == trail->traced) {
            trail->present = *back ? trail->present : e->beliefs->nav.pose;
            const trail_sample *later = *back ? used_sample(trail, *back - 1) : sample;
            trail->poses[trail->traced++] =
                pose_after(e, *back ? &trail->poses[*back - 1] : &trail->present,
                           reading_between(sample->reading, later->reading, REAL(0.5)),
                           seconds_between(*back ? later->time_ns : e->time_ns, sample->time_ns));
        }
        if (sample->time_ns <= time_ns)
            return true;
    }
    return false;
}

bool dinekf_movement_since(imu_trail *trail, const estimator *e, int64_t time_ns, movement *out) {
    *out = (movement){mat3_diagonal(1), {0, 0, 0}};
    uint64_t back;
    if (time_ns == e->time_ns || !e->belief_count)
        return true;
    if (!trace_back(trail, e, time_ns, &back))
        return false;
    const trail_sample *before = used_sample(trail, back),
                       *after = back ? used_sample(trail, back - 1) : before;
    const real since = seconds_between(before->time_ns, time_ns);
    const real share = back ? since / seconds_between(before->time_ns, after->time_ns) : 0;
    const se23 then = pose_after(
        e, &trail->poses[back], reading_between(before->reading, after->reading, share / 2), since);
    *out = movement_between(&then, &trail->present);
    return true;
}
