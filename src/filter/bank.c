#include "filter/bank.h"

#define HOPELESS_LOG_WEIGHT REAL(-12)
#define SAME_ATTITUDE REAL(0.15)  /* rad */
#define SEARCHING_SIGMA REAL(0.2) /* rad of heading */

/* Measurements that share a lasting error are not so many witnesses. Neither is the model exact. */
real dinekf_evidence(const innovation *seen, const error_model *noise) {
    const real independence =
        seen->weighed.variance / (seen->weighed.variance + noise->lasting * (noise->repeats - 1));
    return REAL(0.7) * independence * real_log(seen->weighed.density);
}

void dinekf_note_reset(estimator *e, vec3 position_jump, const mat3 *before, const mat3 *after) {
    const mat3 turn = mat3_mul(*after, mat3_transpose(*before));
    e->resets.count++;
    e->resets.position_jump = vec3_add(e->resets.position_jump, position_jump);
    e->resets.heading_jump +=
        real_atan2(turn.row[1].x - turn.row[0].y, turn.row[0].x + turn.row[1].y);
}

void dinekf_bank_remove(estimator *e, int index) {
    if (index != --e->belief_count)
        dinekf_belief_copy(&e->beliefs[index], &e->beliefs[e->belief_count]);
}

static bool have_same_attitude(const belief *a, const belief *b) {
    const mat3 turn = mat3_mul(a->nav.pose.rotation, mat3_transpose(b->nav.pose.rotation));
    return 3 - mat3_trace(turn) < square(SAME_ATTITUDE);
}

bool dinekf_bank_is_searching(const estimator *e) {
    for (int i = 1; i < e->belief_count; i++)
        if (!have_same_attitude(e->beliefs, &e->beliefs[i]))
            return true;
    return e->belief_count && belief_heading_variance(e->beliefs) > square(SEARCHING_SIGMA);
}

real dinekf_separation(const belief *a, const belief *b) {
    const vec3 apart = vec3_sub(navigation_place(&a->nav), navigation_place(&b->nav));
    return mat3_quadratic(
        mat3_inverse(mat3_add(belief_position_covariance(a), belief_position_covariance(b))),
        apart);
}

static void swap(belief *a, belief *b) {
    unsigned char *left = (unsigned char *)a, *right = (unsigned char *)b;
    for (size_t i = 0; i < sizeof(belief); i++) {
        const unsigned char kept = left[i];
        left[i] = right[i];
        right[i] = kept;
    }
}

/* A rival must be clearly likelier, or the reported heading would flicker. */
static void choose_leader(estimator *e) {
    belief *leader = e->beliefs, *best = leader;
    for (belief *b = leader + 1; b < leader + e->belief_count; b++)
        best = b->log_weight > best->log_weight ? b : best;
    if (best->log_weight > leader->log_weight + 1) {
        if (!have_same_attitude(leader, best))
            dinekf_note_reset(e, (vec3){0}, &leader->nav.pose.rotation, &best->nav.pose.rotation);
        swap(leader, best);
    }
    for (int i = e->belief_count - 1; i >= 0; i--)
        e->beliefs[i].log_weight -= leader->log_weight;
}

void dinekf_bank_review(estimator *e) {
    if (e->looks % 8 == 0)
        for (belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++)
            b->nav.pose.rotation = dinekf_rotation_tidied(&b->nav.pose.rotation);
    if (e->belief_count == 1)
        return;
    dinekf_estimator_propagate(e);
    choose_leader(e);
    for (int i = e->belief_count - 1; i > 0; i--) {
        const belief *b = &e->beliefs[i];
        bool redundant = b->log_weight < HOPELESS_LOG_WEIGHT;
        for (belief *kept = e->beliefs; !redundant && kept < b; kept++) {
            redundant = have_same_attitude(kept, b) && dinekf_separation(kept, b) < REAL(0.5);
            if (redundant)
                dinekf_belief_merge(kept, b);
        }
        if (redundant)
            dinekf_bank_remove(e, i);
    }
}
