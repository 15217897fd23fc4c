#include "fusion/neighbours.h"

#include "linalg/dispatch.h"

/* Inverse intersection widens only the measured direction, so its best weight has a closed form. */
static real inverse_intersection_weight(const neighbour *n, real own_variance) {
    const real best =
        (real_sqrt(own_variance * n->peer_variance) - n->peer_variance) / n->noise_variance;
    return real_clamp(best, 0, REAL(0.9));
}

PER_CPU static bool fuse(covariance *p, int rule, neighbour *neighbours, int count,
                         state_vector *correction) {
    *correction = (state_vector){{0}};
    if (rule == DINEKF_FUSION_SPLIT || rule == DINEKF_FUSION_PAPER) {
        const real own_weight = dinekf_choose_weights(p, rule, neighbours, count);
        if (own_weight == 1)
            return false;
        dinekf_covariance_scale(p, 1 / own_weight);
    }
    bool changed = false;
    for (neighbour *n = neighbours; n < neighbours + count; n++) {
        if (rule == DINEKF_FUSION_INDEPENDENT || rule == DINEKF_FUSION_INVERSE)
            n->weight = 1;
        if (rule == DINEKF_FUSION_NONE || n->weight == 0) {
            n->weight = 0;
            continue;
        }
        const jacobian h = {.rotation = n->rotation, .position = n->position};
        state_vector cross;
        const real own_variance = covariance_project(p, &h, &cross);
        real widening = 1;
        if (rule == DINEKF_FUSION_INVERSE) {
            n->weight = inverse_intersection_weight(n, own_variance);
            if (n->weight == 0)
                continue;
            widening = 1 / (1 - n->weight);
        }
        const real variance = own_variance * widening + independent_variance(n, rule) +
                              correlated_variance(n, rule) / n->weight;
        const real gain = (n->residual - jacobian_apply(&h, correction)) * widening / variance;
        for (int i = 0; i < MOST_STATES; i++)
            correction->at[i] += gain * cross.at[i];
        const real added = widening > 1 ? (widening - 1) / own_variance : 0;
        covariance_add_outer(p, &cross, added - square(widening) / variance);
        changed = true;
    }
    return changed;
}

bool dinekf_fuse(covariance *p, int rule, neighbour *neighbours, int count,
                 state_vector *correction) {
    return fuse(p, rule, neighbours, count, correction);
}
