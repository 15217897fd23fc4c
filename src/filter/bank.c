#include "filter/bank.h"

enum { HEADINGS = 6 };

#define HOPELESS_LOG_WEIGHT REAL(-12)
#define SAME_ATTITUDE REAL(0.15)        /* rad */
#define UNKNOWN_HEADING_SIGMA REAL(0.9) /* beyond this, one linearisation no longer holds */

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

/* What the attitude and the biases shared with the rest held for the old heading only. */
static void turn_heading(belief *b, real angle, real sigma) {
    const mat3 turn = so3_exp((vec3){0, 0, angle});
    dinekf_belief_to_ordinary(b);
    for (int i = 0; i < b->p.size; i++)
        for (int j = 0; j < b->p.size; j++) {
            const bool i_is_inertial =
                i < STATE_VELOCITY || (i >= STATE_GYRO_BIAS && i < STATE_OFFSETS);
            const bool j_is_inertial =
                j < STATE_VELOCITY || (j >= STATE_GYRO_BIAS && j < STATE_OFFSETS);
            b->p.row[i].at[j] = i_is_inertial == j_is_inertial ? b->p.row[i].at[j] : 0;
        }
    dinekf_covariance_map(&b->p, STATE_ROTATION, &turn);
    dinekf_covariance_reset(&b->p, STATE_HEADING, 1, square(sigma));
    b->nav.pose.rotation = mat3_mul(turn, b->nav.pose.rotation);
    dinekf_belief_to_invariant(b);
}

void dinekf_bank_spread_headings(estimator *e) {
    const int places = e->belief_count, room = e->belief_capacity / places;
    const int headings = room < HEADINGS ? room : HEADINGS;
    const real spacing = 2 * REAL_PI / (real)headings;
    e->belief_count = places * headings;
    for (int i = e->belief_count - 1; i >= 0; i--) {
        const int heading = i / places;
        if (heading > 0)
            dinekf_belief_copy(&e->beliefs[i], &e->beliefs[i % places]);
        turn_heading(&e->beliefs[i], spacing * (real)heading, real_min(spacing / 2, REAL(0.8)));
    }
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
    return e->belief_count && belief_heading_variance(e->beliefs) > square(REAL(0.2));
}

static bool have_same_place(const estimator *e, const belief *a, const belief *b) {
    const vec3 apart = vec3_sub(navigation_place(&a->nav), navigation_place(&b->nav));
    const mat3 both = mat3_add(belief_position_covariance(a), belief_position_covariance(b));
    (void)e;
    return mat3_quadratic(mat3_inverse(both), apart) < REAL(0.5);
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

static void prune(estimator *e) {
    dinekf_estimator_propagate(e);
    choose_leader(e);
    for (int i = e->belief_count - 1; i > 0; i--) {
        const belief *b = &e->beliefs[i];
        bool redundant = b->log_weight < HOPELESS_LOG_WEIGHT;
        for (belief *kept = e->beliefs; !redundant && kept < b; kept++) {
            redundant = have_same_attitude(kept, b) && have_same_place(e, kept, b);
            if (redundant)
                dinekf_belief_merge(kept, b);
        }
        if (redundant)
            dinekf_bank_remove(e, i);
    }
}

/* Keeps one belief for each of at most two places, and spreads their headings afresh. */
static void search_again(estimator *e) {
    dinekf_estimator_propagate(e);
    for (int i = e->belief_count - 1; i > 0; i--)
        if (have_same_place(e, e->beliefs, &e->beliefs[i]) || e->belief_count > 2)
            dinekf_bank_remove(e, i);
    dinekf_bank_spread_headings(e);
}

void dinekf_bank_review(estimator *e) {
    if (e->belief_count > 1)
        prune(e);
    if (e->looks % 8 == 0)
        for (belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++)
            b->nav.pose.rotation = dinekf_rotation_tidied(&b->nav.pose.rotation);
    const bool is_aided = seconds_between(e->aided_ns, e->time_ns) < 1;
    if (is_aided && belief_heading_variance(e->beliefs) > square(UNKNOWN_HEADING_SIGMA))
        search_again(e);
}
