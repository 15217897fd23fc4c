#include "filter/recovery.h"

#include "filter/startup.h"

#define LOST_SIGMA REAL(4)     /* m */
#define TROUBLE_TIME REAL(0.3) /* s without a direct measurement */
#define USUAL_STRAIN REAL(16)
#define CLEARLY_BETTER REAL(15)

typedef struct {
    int heard, troubled;
    bool unexplained; /* no reflection makes a range too short, or far too long */
    bool position_troubled;
} trouble;

OWN_FRAME static trouble find_trouble(const estimator *e) {
    trouble found = {0};
    const bool relies_on_peers = e->anchored_ns < e->began_ns;
    uint32_t first_troubled = 0;
    for (const link *l = e->links.entries; l < e->links.entries + e->links.count; l++) {
        const unsigned kind = l->last.kind;
        const bool counts = is_from_anchor(kind) || kind == EVENT_POSITION ||
                            (relies_on_peers && kind == EVENT_PEER_RANGE);
        if (!counts || link_age(l, e->time_ns) > 3)
            continue;
        found.heard++;
        if (l->misses < 3 || seconds_between(l->direct_ns, e->time_ns) < TROUBLE_TIME)
            continue;
        found.position_troubled |=
            kind == EVENT_POSITION && seconds_between(l->direct_ns, e->time_ns) > 2;
        /* One lying anchor is one witness, however many of our radios hear it. */
        found.troubled += !found.troubled || l->last.far_id != first_troubled;
        first_troubled = found.troubled == 1 ? l->last.far_id : first_troubled;
        found.unexplained |= l->last_residual < 0 || l->last_residual > REAL(1.5);
    }
    return found;
}

static void restart(estimator *e, const fix_result *fix, bool trust_attitude) {
    dinekf_restart(e, fix, trust_attitude);
    e->recovery = (recovery_state){.lost_until_ns = e->time_ns};
}

/* Under a right model the pull is chi-squared with three degrees of freedom. Much more means that
 * the IMU has done something unforeseen, so everything is made less sure. */
void dinekf_relieve_strain(estimator *e) {
    recovery_state *state = &e->recovery;
    const real scale = mat3_trace(state->pull_covariance);
    if (e->looks % 5 != 0 || e->settings->learn_noise == 0 || scale < REAL(1e-6))
        return;
    const mat3 inverse =
        mat3_inverse(mat3_add(state->pull_covariance, mat3_diagonal(scale * REAL(1e-3))));
    const real strain = mat3_quadratic(inverse, state->pull);
    const real kept = strain > USUAL_STRAIN ? 0 : REAL(0.7);
    state->pull = vec3_scale(state->pull, kept);
    state->pull_covariance = mat3_scale(state->pull_covariance, kept * kept);
    state->strained = REAL(0.95) * state->strained + (strain > USUAL_STRAIN ? REAL(0.05) : 0);
    if (strain <= USUAL_STRAIN || e->belief_count > 1)
        return;
    dinekf_estimator_propagate(e);
    /* A heading that is already unsure must stay within what one Gaussian can hold. */
    const real room = real_max(square(REAL(0.3)) / belief_heading_variance(e->beliefs), 1);
    dinekf_covariance_scale(&e->beliefs->p, real_min(real_min(strain / REAL(4), REAL(6)), room));
}

void dinekf_recover_if_lost(estimator *e) {
    recovery_state *state = &e->recovery;
    dinekf_relieve_strain(e);
    const real variance = mat3_trace(belief_position_covariance(e->beliefs));
    if (variance > square(LOST_SIGMA))
        state->lost_until_ns = e->time_ns + 2000000000;
    const bool is_lost = e->time_ns < state->lost_until_ns;
    const trouble found = find_trouble(e);
    const bool is_contradicted = (found.troubled >= 2 && 3 * found.troubled >= found.heard) ||
                                 (found.position_troubled && found.heard == 1);
    /* Strain that relief does not end means a wrong attitude, with biases grown to excuse it. */
    const bool is_stuck = state->strained > REAL(0.17);
    if (!is_lost && !is_contradicted && !is_stuck) {
        state->disagreements = 0;
        return;
    }
    const fix_result fix = dinekf_find_fix(e);
    if (fix.waiting) {
        state->disagreements = state->disagreements > 0 ? state->disagreements - 1 : 0;
        return;
    }
    if ((is_lost || is_stuck) && mat3_trace(fix.places[0].covariance) < square(LOST_SIGMA / 2)) {
        restart(e, &fix, !is_stuck);
        return;
    }
    const bool disagrees =
        found.position_troubled ||
        (fix.redundancy > 0 && fix.leader_misfit > fix.misfit[0] + CLEARLY_BETTER);
    state->disagreements = disagrees ? state->disagreements + 1 : 0;
    if (state->disagreements >= (found.unexplained || found.position_troubled ? 4 : 20))
        restart(e, &fix, false);
}
