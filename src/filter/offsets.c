#include "filter/offsets.h"

#define LEAST_OFFSET REAL(0.05)   /* m; smaller ones pass as lasting errors */
#define GREATEST_OFFSET REAL(0.9) /* m; larger ones are faults */
#define STEADY_TIME REAL(15)      /* s */
#define OFFSET_MEMORY REAL(2000)  /* s: offsets wander with temperature and viewing angle */
#define IDLE_SLOT REAL(3)         /* s */
#define FOLLOWING_TIME REAL(3)    /* s */
#define FOLLOWED_MEMORY REAL(300) /* s */

static int find_slot(const offset_slots *slots, uint32_t radio) {
    for (int i = 0; i < slots->count; i++)
        if (slots->radio[i] == radio)
            return i;
    return -1;
}

static void clear_state(estimator *e, int slot) {
    for (belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++) {
        b->p.size = STATE_OFFSETS + e->offsets.count;
        b->offsets[slot] = 0;
        dinekf_covariance_reset(&b->p, STATE_OFFSETS + slot, 1, e->offsets.variance);
    }
}

/* The radio's state, or 0 if every one is in use. */
static int claim_state(estimator *e, uint32_t radio) {
    offset_slots *slots = &e->offsets;
    int slot = find_slot(slots, radio);
    if (slot < 0) {
        slot = slots->count < MOST_OFFSETS ? slots->count++ : -1;
        for (int i = 0; slot < 0 && i < slots->count; i++)
            slot = seconds_between(slots->heard_ns[i], e->time_ns) > IDLE_SLOT ? i : slot;
        if (slot < 0)
            return 0;
        slots->radio[slot] = radio;
        clear_state(e, slot);
    }
    slots->heard_ns[slot] = e->time_ns;
    return STATE_OFFSETS + slot;
}

/* Motion tells an offset from a shift of the position. The leak holds a still robot's in place. */
static real follow_offset(const estimator *e, link *l) {
    const real step = real_min(l->interval, REAL(0.5)), most = 2 * real_sqrt(e->offsets.variance);
    l->offset += step * (real_clamp(l->last_residual, -most, most) / FOLLOWING_TIME -
                         l->offset / FOLLOWED_MEMORY);
    return l->offset;
}

offset_terms dinekf_offset_terms(estimator *e, link *l, error_model *noise) {
    const event *measured = &l->last;
    if (e->offsets.variance == 0 || !is_from_anchor(measured->kind))
        return (offset_terms){{0}, {0}, 0};
    if (!HAS_OFFSET_STATES)
        return (offset_terms){.followed = follow_offset(e, l)};
    /* Our own radio's offset cancels in a time difference. */
    const bool is_difference = measured->kind == EVENT_TDOA;
    const int far = claim_state(e, measured->far_id);
    const int second = claim_state(e, is_difference ? measured->other_id : measured->own_id);
    if (!far || (is_difference && !second))
        noise->lasting += 4 * e->offsets.variance;
    return (offset_terms){{far, second}, {1, is_difference ? -1 : 1}, 0};
}

void dinekf_offsets_forget(estimator *e, uint32_t radio) {
    const int slot = find_slot(&e->offsets, radio);
    if (slot >= 0)
        clear_state(e, slot);
}

real dinekf_learned_offset(const estimator *e, uint32_t radio) {
    const int slot = find_slot(&e->offsets, radio);
    return slot >= 0 && e->belief_count ? e->beliefs->offsets[slot] : 0;
}

/* The position has already absorbed part of the offsets, so it must be free to give that back. */
static void widen_to(estimator *e, real variance) {
    const real added = variance - e->offsets.variance;
    e->offsets.variance = variance;
    for (belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++) {
        for (int i = STATE_POSITION; i < STATE_POSITION + 3; i++)
            b->p.row[i].at[i] += REAL(2) * added;
        for (int i = STATE_OFFSETS; i < b->p.size; i++)
            b->p.row[i].at[i] += added;
    }
}

/* The mean square of the anchors' steady residuals, or 0 unless several have one. One anchor that
 * is off is an outlier, and reflections come and go. */
static real steady_residual_variance(const estimator *e) {
    int heard = 0, steady = 0;
    real squares = 0;
    for (const link *l = e->links.entries; l < e->links.entries + e->links.count; l++) {
        if (!is_from_anchor(l->last.kind) || link_age(l, e->time_ns) > IDLE_SLOT)
            continue;
        heard++;
        const real mean_squared = square(l->slow_mean), scatter = l->slow_square - mean_squared;
        const real paths = l->last.kind == EVENT_TDOA ? 2 : 1;
        const real chance = 9 * scatter * l->interval / real_max(l->slow_time, REAL(1e-3));
        if (l->slow_time > STEADY_TIME && mean_squared > square(LEAST_OFFSET) + chance &&
            scatter < REAL(2) * paths * e->noise.range.squares.mean &&
            mean_squared < square(GREATEST_OFFSET)) {
            steady++;
            squares += mean_squared;
        }
    }
    return steady >= 2 && 3 * steady >= heard ? squares / (real)steady : 0;
}

/* A reflection that lasted may have been learned as an offset. It shows when it ends. */
static void drop_outlived_offsets(estimator *e) {
    for (const link *l = e->links.entries; l < e->links.entries + e->links.count; l++) {
        const real without = l->last_residual + dinekf_learned_offset(e, l->last.far_id);
        if (l->last.kind == EVENT_RANGE && l->misses >= 3 && link_age(l, e->time_ns) < REAL(0.5) &&
            l->last_residual < 0 && real_abs(without) < -l->last_residual / 2)
            dinekf_offsets_forget(e, l->last.far_id);
    }
}

void dinekf_offsets_review(estimator *e) {
    const offset_slots *slots = &e->offsets;
    if (e->settings->learn_offsets == 0 || e->looks % 5 != 4)
        return;
    if (slots->count)
        drop_outlived_offsets(e);
    /* The position hides part of the offsets from the residuals. */
    const real variance =
        real_min(REAL(2) * steady_residual_variance(e), square(GREATEST_OFFSET / 2));
    if (variance > 2 * slots->variance) {
        widen_to(e, variance);
        dinekf_links_pardon(&e->links);
    }
    for (belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++)
        for (int i = STATE_OFFSETS; i < b->p.size; i++)
            b->p.row[i].at[i] +=
                real_max(slots->variance - b->p.row[i].at[i], 0) * (REAL(0.5) / OFFSET_MEMORY);
}
