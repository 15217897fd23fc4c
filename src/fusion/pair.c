/* Every rule takes some of each estimate's information, and adds the two. */
#include "fusion/pair.h"

#include <math.h>
#include <string.h>

#include "dinekf/dinekf.h"
#include "linalg/dense.h"
#include "linalg/dispatch.h"

enum { MATRICES = 5 };

typedef struct {
    pair_rule rule;
    int n;
    const split_estimate *estimates[2];
    double *whole[2]; /* each estimate's information */
    double *taken[2]; /* what the weight takes of it */
    double *fused;    /* the covariance */
} problem;

/* out = a a_factor + b b_factor, where a null b is zero. */
static void combine(int n, const double *a, double a_factor, const double *b, double b_factor,
                    double *out) {
    for (int i = 0; i < n * n; i++)
        out[i] = a[i] * a_factor + (b ? b[i] * b_factor : 0);
}

/* The log determinant of the fused covariance; infinite if there is none. */
static double try_weight(problem *p, double weight) {
    const int n = p->n;
    double log_determinant;
    if (p->rule == PAIR_INVERSE) {
        /* The bound on the information that the two may share. */
        combine(n, p->estimates[0]->correlated, 1 - weight, p->estimates[1]->correlated, weight,
                p->fused);
        if (!dinekf_spd_invert(n, p->fused, &log_determinant))
            return INFINITY;
    }
    for (int k = 0; k < 2; k++) {
        const double share = k ? 1 - weight : weight;
        const split_estimate *e = p->estimates[k];
        if (p->rule == PAIR_SPLIT) {
            combine(n, e->correlated, 1 / share, e->independent, 1, p->taken[k]);
            if (!dinekf_spd_invert(n, p->taken[k], &log_determinant))
                return INFINITY;
        } else if (p->rule == PAIR_INVERSE) {
            combine(n, p->whole[k], 1, p->fused, share - 1, p->taken[k]);
        } else {
            combine(n, p->whole[k], share, NULL, 0, p->taken[k]);
        }
    }
    combine(n, p->taken[0], 1, p->taken[1], 1, p->fused);
    return dinekf_spd_invert(n, p->fused, &log_determinant) ? -log_determinant : (double)INFINITY;
}

/* Golden-section search. Estimates that are equally good get equal weights. */
static double best_weight(problem *p) {
    const double golden = 0.6180339887498949;
    double low = 0, high = 1, left = 1 - golden, right = golden;
    double left_cost = try_weight(p, left), right_cost = try_weight(p, right);
    if (fabs(left_cost - right_cost) < 1e-10)
        return 0.5;
    while (high - low > 1e-5)
        if (left_cost < right_cost) {
            high = right;
            right = left;
            right_cost = left_cost;
            left = high - golden * (high - low);
            left_cost = try_weight(p, left);
        } else {
            low = left;
            left = right;
            left_cost = right_cost;
            right = low + golden * (high - low);
            right_cost = try_weight(p, right);
        }
    return (low + high) / 2;
}

/* The sum over both of K I K', with the gain K = fused taken. Overwrites `whole` and `taken`. */
static void find_independent(problem *p, double *out) {
    for (int k = 0; k < 2; k++) {
        dinekf_dense_multiply(p->n, p->n, p->estimates[k]->independent, p->taken[k], p->whole[0]);
        dinekf_dense_multiply(p->n, p->n, p->taken[k], p->whole[0], p->whole[1]);
        dinekf_dense_multiply(p->n, p->n, p->whole[1], p->fused, p->whole[0]);
        dinekf_dense_multiply(p->n, p->n, p->fused, p->whole[0], p->taken[k]);
    }
    combine(p->n, p->taken[0], 1, p->taken[1], 1, out);
}

static bool solve(problem p, double *room, const fused_estimate *out) {
    const int n = p.n;
    const split_estimate *a = p.estimates[0], *b = p.estimates[1];
    for (int k = 0; k < 2; k++) {
        p.whole[k] = room + k * n * n;
        p.taken[k] = room + (2 + k) * n * n;
    }
    p.fused = room + 4 * n * n;
    for (int k = 0; k < 2; k++) {
        double log_determinant;
        combine(n, p.estimates[k]->correlated, 1, p.estimates[k]->independent, 1, p.whole[k]);
        if (!dinekf_spd_invert(n, p.whole[k], &log_determinant))
            return false;
    }
    const double weight = best_weight(&p);
    if (!isfinite(try_weight(&p, weight)))
        return false;

    double apart[DINEKF_MAX_FUSED_STATES], pull[DINEKF_MAX_FUSED_STATES];
    for (int i = 0; i < n; i++)
        apart[i] = b->mean[i] - a->mean[i];
    dinekf_dense_multiply(n, 1, p.taken[1], apart, pull);
    dinekf_dense_multiply(n, 1, p.fused, pull, apart);
    for (int i = 0; i < n; i++)
        out->mean[i] = a->mean[i] + apart[i];
    if (out->independent)
        find_independent(&p, out->independent);
    memcpy(out->covariance, p.fused, (size_t)(n * n) * sizeof(double));
    if (out->weight)
        *out->weight = weight;
    return true;
}

/* The stack grows with the number of states, so that a small problem suits a small stack. */
#define DEFINE_SOLVER(states)                                                                      \
    OWN_FRAME static bool solve_up_to_##states(problem p, const fused_estimate *out) {             \
        double room[MATRICES * (states) * (states)];                                               \
        return solve(p, room, out);                                                                \
    }

DEFINE_SOLVER(3)
DEFINE_SOLVER(9)
DEFINE_SOLVER(32)
_Static_assert(DINEKF_MAX_FUSED_STATES == 32, "the largest solver must serve every size");

bool dinekf_fuse_pair(pair_rule rule, int n, const split_estimate *a, const split_estimate *b,
                      const fused_estimate *out) {
    const problem p = {.rule = rule, .n = n, .estimates = {a, b}};
    return n <= 3 ? solve_up_to_3(p, out) : n <= 9 ? solve_up_to_9(p, out) : solve_up_to_32(p, out);
}
