/* The history of the usual build. See history.h. */
#include "filter/history.h"

#ifndef DINEKF_COMPACT
void dinekf_history_lay_out(history *h, arena *memory, const dinekf_filter_capacity *capacity,
                            const filter_settings *settings) {
    event *log = arena_take(memory, capacity->history, sizeof *log);
    dinekf_estimator_lay_out(h ? &h->live.state : NULL, memory, capacity, settings);
    for (int i = 0; i < 2; i++)
        dinekf_estimator_lay_out(h ? &h->snapshots[i].state : NULL, memory, capacity, settings);
    if (h) {
        h->log = log;
        h->capacity = capacity->history;
    }
}

static checkpoint *older(history *h) {
    return &h->snapshots[h->older];
}

static checkpoint *newer(history *h) {
    return &h->snapshots[!h->older];
}

static event *event_at(history *h, uint64_t index) {
    const uint32_t slot = h->first + (uint32_t)(index - older(h)->seen);
    return &h->log[slot < h->capacity ? slot : slot - h->capacity];
}

static void copy(checkpoint *to, const checkpoint *from) {
    dinekf_estimator_copy(&to->state, &from->state);
    to->seen = from->seen;
}

void dinekf_history_restart(history *h) {
    h->end = h->live.seen = h->first = 0;
    h->oldest_ns = h->newer_ns = h->live.state.has_imu ? h->live.state.time_ns : INT64_MIN / 2;
    h->newer_is_stale = false;
    copy(older(h), &h->live);
    copy(newer(h), &h->live);
}

void dinekf_history_undo(history *h) {
    copy(&h->live, older(h));
    dinekf_history_restart(h);
}

static bool share_step(const event *a, const event *b) {
    return a->time_ns == b->time_ns && is_from_peer(a->kind) && is_from_peer(b->kind);
}

static bool comes_before(const event *a, const event *b) {
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns;
    if (a->kind != b->kind)
        return a->kind < b->kind;
    return a->own_id != b->own_id ? a->own_id < b->own_id : a->far_id < b->far_id;
}

/* Applies the next event, or the next step's peer events together. */
static void apply_next(history *h, uint64_t limit, const event *watched, dinekf_outcome *outcome) {
    estimator *e = &h->live.state;
    const event *next = event_at(h, h->live.seen++);
    if (next->kind == EVENT_IMU) {
        dinekf_estimator_take_imu(e, next);
    } else if (!is_from_peer(next->kind)) {
        dinekf_apply_aid(e, next, next == watched ? outcome : NULL);
    } else {
        const event *step[MOST_NEIGHBOURS] = {next};
        int count = 1, rows = observation_rows(next->kind);
        /* A link holds one measurement at a time, so a second on the same link starts a new step.
         */
        while (h->live.seen < limit && share_step(next, event_at(h, h->live.seen)) &&
               !is_same_link(step[count - 1], event_at(h, h->live.seen)) &&
               (rows += observation_rows(event_at(h, h->live.seen)->kind)) <= MOST_NEIGHBOURS)
            step[count++] = event_at(h, h->live.seen++);
        dinekf_apply_peers(e, step, count, watched, outcome);
    }
}

static void rewind_to(history *h, uint64_t index) {
    if (h->live.seen > index)
        copy(&h->live, !h->newer_is_stale && newer(h)->seen <= index ? newer(h) : older(h));
}

static void run_to(history *h, uint64_t index, const event *watched, dinekf_outcome *outcome) {
    rewind_to(h, index);
    while (h->live.seen < index) {
        const bool before_newer = h->live.seen < newer(h)->seen;
        apply_next(h, before_newer && newer(h)->seen < index ? newer(h)->seen : index, watched,
                   outcome);
        if (h->newer_is_stale && h->live.seen == newer(h)->seen) {
            copy(newer(h), &h->live);
            h->newer_is_stale = false;
        }
    }
}

/* Drops the events before the newer snapshot, and takes another after `index` events. */
static void roll(history *h, uint64_t index) {
    run_to(h, index, NULL, NULL);
    h->first = (uint32_t)(event_at(h, newer(h)->seen) - h->log);
    h->older = !h->older;
    h->oldest_ns = h->newer_ns;
    h->newer_ns = h->live.state.has_imu ? h->live.state.time_ns : h->newer_ns;
    copy(newer(h), &h->live);
}

static void roll_if_due(history *h, int64_t imu_ns, uint64_t imu_index) {
    if (seconds_between(h->newer_ns, imu_ns) > h->live.state.settings->late_window)
        roll(h, imu_index + 1);
}

/* The number of events stamped up to `time_ns`. */
static uint64_t count_until(history *h, int64_t time_ns) {
    uint64_t index = h->end;
    while (index > older(h)->seen && event_at(h, index - 1)->time_ns > time_ns)
        index--;
    return index;
}

static uint64_t insert(history *h, const event *fresh) {
    uint64_t index = h->end++;
    for (; index > older(h)->seen && comes_before(fresh, event_at(h, index - 1)); index--)
        *event_at(h, index) = *event_at(h, index - 1);
    *event_at(h, index) = *fresh;
    if (index < newer(h)->seen) {
        newer(h)->seen++;
        h->newer_is_stale = true;
    }
    /* A step that gains a neighbour is fused afresh. */
    uint64_t unchanged = index;
    while (unchanged > older(h)->seen && unchanged != newer(h)->seen &&
           share_step(fresh, event_at(h, unchanged - 1)))
        unchanged--;
    rewind_to(h, unchanged);
    return index;
}

dinekf_status dinekf_history_add(history *h, event *fresh, dinekf_outcome *outcome) {
    if (fresh->time_ns < h->oldest_ns)
        return DINEKF_TOO_OLD;
    /* A log that is too small for the rates shortens the window, and loses nothing else. */
    while (h->end - older(h)->seen == h->capacity) {
        const uint64_t index = count_until(h, fresh->time_ns);
        if (fresh->time_ns < h->newer_ns || index == older(h)->seen)
            return DINEKF_TOO_OLD;
        roll(h, index);
    }
    const uint64_t index = insert(h, fresh);
    if (outcome) {
        uint64_t end = index + 1;
        while (end < h->end && share_step(fresh, event_at(h, end)))
            end++;
        run_to(h, end, event_at(h, index), outcome);
    }
    if (fresh->kind == EVENT_IMU)
        roll_if_due(h, fresh->time_ns, index);
    return DINEKF_OK;
}

dinekf_status dinekf_history_add_imu(history *h, int64_t time_ns, const double gyro[3],
                                     const double accel[3]) {
    const uint64_t held = h->end - older(h)->seen;
    const bool is_newest =
        held > 0 && held < h->capacity && event_at(h, h->end - 1)->time_ns < time_ns;
    event spare, *sample = is_newest ? event_at(h, h->end) : &spare;
    sample->time_ns = time_ns;
    sample->own_id = sample->far_id = 0;
    sample->kind = EVENT_IMU;
    sample->imu = (imu_sample){vec3_load(gyro), vec3_load(accel)};
    if (!is_newest)
        return dinekf_history_add(h, sample, NULL);
    roll_if_due(h, time_ns, h->end++);
    return DINEKF_OK;
}

bool dinekf_history_seek(history *h, int64_t time_ns) {
    if (time_ns < h->oldest_ns)
        return false;
    run_to(h, count_until(h, time_ns), NULL, NULL);
    return true;
}

dinekf_status dinekf_history_summarise(history *h, int64_t time_ns, belief *scratch, summary *out) {
    if (!dinekf_history_seek(h, time_ns))
        return DINEKF_TOO_OLD;
    if (!h->live.state.belief_count)
        return DINEKF_NOT_READY;
    dinekf_summarise(&h->live.state, time_ns, scratch, out);
    return DINEKF_OK;
}
#endif
