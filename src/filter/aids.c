/* Step 2 of the paper, for each hypothesis: measurements that involve no other robot's estimate. */
#include "filter/bank.h"
#include "filter/estimator.h"
#include "filter/offsets.h"
#include "filter/priors.h"
#include "filter/recovery.h"

void dinekf_describe_innovation(const innovation *seen, dinekf_outcome *outcome) {
    const weighing *w = &seen->weighed;
    const real gross = 1 - w->direct - w->reflected;
    outcome->verdict = w->reflected > gross ? DINEKF_REFLECTED : DINEKF_REJECTED;
    if (w->direct >= REAL(0.5))
        outcome->verdict = DINEKF_USED;
    outcome->innovation = (double)seen->residual;
    outcome->innovation_sigma = (double)real_sqrt(w->variance);
    outcome->test_ratio = (double)(square(seen->residual) / w->variance);
    outcome->weight = (double)w->direct;
}

/* With an error far beyond the distance, the line of sight could point anywhere. */
static bool is_too_lost_for(const belief *b, const observation *seen) {
    return seen->distance > 0 &&
           mat3_trace(belief_position_covariance(b)) > square(3 * seen->distance) + 25;
}

/* Sets `worst` to the row that fitted least well. False if no row could be used. */
static bool apply_rows(estimator *e, belief *b, const event *measured, error_model *noise,
                       const offset_terms *offsets, innovation *worst) {
    const real lasting = noise->lasting;
    const int rows = observation_rows(measured->kind);
    bool any = false;
    for (int row = 0; row < rows; row++) {
        observation seen;
        if (!dinekf_observe(&b->nav, measured->kind, &measured->aid, row, &seen) ||
            is_too_lost_for(b, &seen))
            continue;
        offset_terms_apply(offsets, b, &seen);
        allow_for_lateness(e, b, &seen);
        /* A peer that stands in for an anchor has an error that no averaging removes. */
        if (is_from_peer(measured->kind))
            noise->lasting +=
                mat3_quadratic(sym3_unpack(measured->aid.target_covariance), seen.h.position);
        innovation later, *result = any ? &later : worst;
        dinekf_belief_update(b, &seen, noise, imu_is_clipped(&e->imu), result);
        if (e->belief_count > 1)
            b->log_weight += dinekf_evidence(result, noise);
        if (b == e->beliefs)
            recovery_note_pull(&e->recovery, &seen, result);
        if (fits_worse(result, worst))
            *worst = *result;
        noise->lasting = lasting;
        any = true;
    }
    return any;
}

void dinekf_note_fit(estimator *e, link *l, const innovation *seen, bool is_exact) {
    const event *measured = &l->last;
    if (e->recovery.strained < REAL(0.04)) /* else the residuals are the estimate's fault */
        dinekf_radio_noise_learn(&e->noise, e->settings, l, seen, is_exact);
    dinekf_link_record(l, seen->residual, seen->weighed.direct, seen->weighed.reflected);
    if (l->misses > 0)
        return;
    if (measured->kind == EVENT_POSITION || is_from_anchor(measured->kind))
        e->aided_ns = e->anchored_ns = e->time_ns;
    else if (is_from_peer(measured->kind) && measured->peer_hops < NO_ANCHOR_HOPS &&
             (int)e->settings->fusion_rule != DINEKF_FUSION_NONE)
        e->aided_ns = e->time_ns;
}

void dinekf_apply_link(estimator *e, link *l, dinekf_outcome *outcome) {
    const event *measured = &l->last;
    error_model noise = dinekf_error_model(&e->noise, e->settings, l);
    const offset_terms offsets = dinekf_offset_terms(e, l, &noise);
    innovation leader, other;
    const bool applied = apply_rows(e, e->beliefs, measured, &noise, &offsets, &leader);
    for (int i = 1; i < e->belief_count; i++)
        apply_rows(e, &e->beliefs[i], measured, &noise, &offsets, &other);
    if (outcome)
        outcome->verdict = DINEKF_DEGENERATE;
    if (!applied)
        return;
    if (outcome)
        dinekf_describe_innovation(&leader, outcome);
    dinekf_note_fit(e, l, &leader, !is_from_peer(measured->kind));
    if (l->misses == 0 && measured->kind == EVENT_STANDSTILL)
        dinekf_apply_zero_rate(e);
}

void dinekf_apply_aid(estimator *e, const event *measured, dinekf_outcome *outcome) {
    if (measured->kind == EVENT_ANCHOR_CHANGE) {
        dinekf_links_forget(&e->links, measured->far_id);
        dinekf_offsets_forget(e, measured->far_id);
        return;
    }
    dinekf_estimator_advance(e, measured->time_ns);
    dinekf_estimator_propagate(e);
    link *l = dinekf_links_visit(&e->links, measured);
    if (e->belief_count)
        dinekf_apply_link(e, l, outcome);
    else if (outcome)
        outcome->verdict = DINEKF_KEPT_FOR_START;
}
