/* Step 3 of the paper: ranges and bearings to other robots. */
#include "filter/bank.h"
#include "filter/estimator.h"

#ifdef DINEKF_COMPACT
enum { STEP_ROWS = 2 }; /* its history applies one event at a time */
#else
enum { STEP_ROWS = MOST_NEIGHBOURS };
#endif

/* The row as the fusion rule sees it. A doubtful measurement becomes a noisier one. */
OWN_FRAME static innovation prepare(const belief *b, const event *measured, const observation *seen,
                                    const error_model *noise, neighbour *n) {
    const mat3 peer = sym3_unpack(measured->aid.target_covariance);
    const mat3 both = mat3_add(belief_position_covariance(b), peer);
    /* The rules take no slope in velocity, so a late row's counts as noise. */
    const real unmodelled =
        curvature_variance(seen, both) +
        mat3_quadratic(covariance_block(&b->p, STATE_VELOCITY, STATE_VELOCITY), seen->h.velocity);
    state_vector cross;
    const real own_variance = dinekf_covariance_project(&b->p, &seen->h, &cross);
    const real peer_variance = mat3_quadratic(peer, seen->h.position);
    const weighing w = weigh(seen->residual, own_variance + peer_variance + unmodelled, noise);
    const real doubt = (1 - w.direct) / real_max(w.direct, REAL(1e-3));
    *n = (neighbour){seen->h.rotation,
                     seen->h.position,
                     seen->residual,
                     noise->white + noise->lasting * real_sqrt(noise->repeats) +
                         doubt * w.variance + unmodelled,
                     peer_variance,
                     0};
    return (innovation){seen->residual, own_variance + peer_variance + unmodelled, w};
}

typedef struct {
    neighbour rows[STEP_ROWS];
    int count;
    int watched_first, watched_end; /* the rows of the watched event */
} batch;

OWN_FRAME static void add_event(estimator *e, belief *b, link *l, batch *step,
                                dinekf_outcome *outcome) {
    const event *measured = &l->last;
    const error_model noise = dinekf_error_model(&e->noise, e->settings, l);
    const int first = step->count;
    innovation worst = {0};
    for (int row = 0; row < observation_rows(measured->kind); row++) {
        observation seen;
        if (!dinekf_observe(&b->nav, measured->kind, &measured->aid, row, &seen))
            break;
        allow_for_lateness(e, b, &seen);
        const innovation result = prepare(b, measured, &seen, &noise, &step->rows[step->count++]);
        if (row == 0 || fits_worse(&result, &worst))
            worst = result;
    }
    if (outcome)
        outcome->verdict = DINEKF_DEGENERATE;
    if (step->count == first)
        return;
    if (e->belief_count > 1) {
        error_model correlated = noise;
        correlated.lasting += step->rows[first].peer_variance;
        b->log_weight += dinekf_evidence(&worst, &correlated);
    }
    if (worst.weighed.direct < REAL(0.1))
        step->count = first;
    if (b != e->beliefs)
        return;
    if (outcome) {
        dinekf_describe_innovation(&worst, outcome);
        step->watched_first = first;
        step->watched_end = step->count;
    }
    dinekf_note_fit(e, l, &worst, false);
}

static void describe_weight(const batch *step, dinekf_outcome *outcome) {
    outcome->weight = 0;
    for (int i = step->watched_first; i < step->watched_end; i++)
        outcome->weight += (double)step->rows[i].weight;
    if (outcome->verdict == DINEKF_USED && outcome->weight == 0)
        outcome->verdict = DINEKF_NOT_NEEDED;
}

void dinekf_note_hops(estimator *e, const event *measured) {
    if (measured->peer_hops <= e->peer_hops || seconds_between(e->peer_hops_ns, e->time_ns) > 1) {
        e->peer_hops = measured->peer_hops;
        e->peer_hops_ns = e->time_ns;
    }
}

/* While our heading is unknown nobody relies on us, so a peer nearer to the anchors is
 * independent of us. Intersection would only widen the heading that we are trying to find. */
static bool stands_in_for_anchor(const estimator *e, const event *measured) {
    return dinekf_bank_is_searching(e) && measured->peer_hops < dinekf_estimator_hops(e) &&
           (int)e->settings->fusion_rule != DINEKF_FUSION_NONE;
}

/* Inverse intersection assumes that correlation is shared information. Anchors keep washing out
 * what that misses; with none in reach, only the rule that assumes nothing is safe. */
static int rule_for(const estimator *e) {
    const int rule = (int)e->settings->fusion_rule;
    return rule == DINEKF_FUSION_INVERSE && dinekf_estimator_hops(e) == NO_ANCHOR_HOPS
               ? DINEKF_FUSION_SPLIT
               : rule;
}

void dinekf_apply_peers(estimator *e, const event *const *events, int count, const event *watched,
                        dinekf_outcome *outcome) {
    dinekf_estimator_advance(e, events[0]->time_ns);
    dinekf_estimator_propagate(e);
    link *links[STEP_ROWS];
    int fused = 0, watched_index = -1;
    for (int i = 0; i < count; i++) {
        dinekf_note_hops(e, events[i]);
        link *l = dinekf_links_visit(&e->links, events[i]);
        if (!e->belief_count && events[i] == watched) {
            outcome->verdict = DINEKF_KEPT_FOR_START;
        } else if (e->belief_count && stands_in_for_anchor(e, events[i])) {
            dinekf_apply_link(e, l, events[i] == watched ? outcome : NULL);
        } else {
            watched_index = events[i] == watched ? fused : watched_index;
            links[fused++] = l;
        }
    }
    for (belief *b = e->beliefs; fused && b < e->beliefs + e->belief_count; b++) {
        batch step;
        step.count = step.watched_first = step.watched_end = 0;
        for (int i = 0; i < fused; i++)
            add_event(e, b, links[i], &step,
                      i == watched_index && b == e->beliefs ? outcome : NULL);
        dinekf_belief_fuse(b, rule_for(e), step.rows, step.count);
        if (watched_index >= 0 && b == e->beliefs)
            describe_weight(&step, outcome);
    }
}
