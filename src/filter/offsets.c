#include "filter/offsets.h"

#define LEAST_OFFSET_SIGMA REAL(0.04)
#define OFFSET_MEMORY REAL(200) /* s: offsets wander with temperature and viewing angle */
#define IDLE_SLOT REAL(3)       /* s */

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

offset_terms dinekf_offset_terms(estimator *e, const event *measured, error_model *noise) {
    if (e->offsets.variance == 0 || !is_from_anchor(measured->kind))
        return (offset_terms){{0}, {0}};
    /* Our own radio's offset cancels in a time difference. */
    const bool is_difference = measured->kind == EVENT_TDOA;
    const int far = claim_state(e, measured->far_id);
    const int second = claim_state(e, is_difference ? measured->other_id : measured->own_id);
    if (!far || (is_difference && !second))
        noise->lasting += 4 * e->offsets.variance;
    return (offset_terms){{far, second}, {1, is_difference ? -1 : 1}};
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

void dinekf_offsets_review(estimator *e) {
    const offset_slots *slots = &e->offsets;
    if (!e->settings->learn_offsets)
        return;
    const real lasting = dinekf_radio_lasting_variance(&e->noise, e->settings);
    const bool is_known =
        e->noise.lasting_evidence > REAL(100) && e->noise.anchor_taught_ns > e->began_ns;
    if (is_known && lasting > e->noise.total * REAL(0.25) && slots->variance == 0)
        widen_to(e, real_max(REAL(1.5) * lasting, square(LEAST_OFFSET_SIGMA)));
    for (belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++)
        for (int i = STATE_OFFSETS; i < b->p.size; i++)
            b->p.row[i].at[i] +=
                real_max(slots->variance - b->p.row[i].at[i], 0) * (REAL(0.1) / OFFSET_MEMORY);
}
