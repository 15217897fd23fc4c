/* The fusion rules on plain arrays. */
#include <string.h>

#include "fusion/neighbours.h"
#include "fusion/pair.h"

static dinekf_status check_covariance(size_t n, const double *matrix) {
    if (!matrix)
        return DINEKF_NULL_ARGUMENT;
    if (!all_finite(matrix, n * n))
        return DINEKF_NOT_FINITE;
    bool valid = true;
    for (size_t i = 0; i < n; i++) {
        valid &= matrix[i * n + i] >= 0;
        for (size_t j = 0; j < i; j++) {
            const double entry = matrix[i * n + j], skew = entry - matrix[j * n + i];
            const double bound = matrix[i * n + i] * matrix[j * n + j];
            valid &= (skew * skew <= 1e-12 * bound) & (entry * entry <= 1.000001 * bound);
        }
    }
    return valid ? DINEKF_OK : DINEKF_BAD_COVARIANCE;
}

static dinekf_status fuse_pair(pair_rule rule, size_t n, const split_estimate *a,
                               const split_estimate *b, const fused_estimate *out) {
    if (!a->mean || !b->mean || !out->mean || !out->covariance)
        return DINEKF_NULL_ARGUMENT;
    if (n < 1 || n > DINEKF_MAX_FUSED_STATES)
        return DINEKF_OUT_OF_BOUNDS;
    if (!all_finite(a->mean, n) || !all_finite(b->mean, n))
        return DINEKF_NOT_FINITE;
    const double *matrices[] = {a->correlated, b->correlated, a->independent, b->independent};
    for (int i = 0; i < (rule == PAIR_SPLIT ? 4 : 2); i++) {
        const dinekf_status status = check_covariance(n, matrices[i]);
        if (status)
            return status;
    }
    return dinekf_fuse_pair(rule, (int)n, a, b, out) ? DINEKF_OK : DINEKF_BAD_COVARIANCE;
}

dinekf_status dinekf_covariance_intersection(size_t n, const double *mean_a,
                                             const double *covariance_a, const double *mean_b,
                                             const double *covariance_b, double *mean,
                                             double *covariance_out, double *weight) {
    return fuse_pair(PAIR_PLAIN, n, &(split_estimate){mean_a, covariance_a, NULL},
                     &(split_estimate){mean_b, covariance_b, NULL},
                     &(fused_estimate){mean, covariance_out, NULL, weight});
}

dinekf_status dinekf_split_covariance_intersection(
    size_t n, const double *mean_a, const double *correlated_a, const double *independent_a,
    const double *mean_b, const double *correlated_b, const double *independent_b, double *mean,
    double *covariance_out, double *independent, double *weight) {
    return fuse_pair(PAIR_SPLIT, n, &(split_estimate){mean_a, correlated_a, independent_a},
                     &(split_estimate){mean_b, correlated_b, independent_b},
                     &(fused_estimate){mean, covariance_out, independent, weight});
}

dinekf_status dinekf_inverse_covariance_intersection(size_t n, const double *mean_a,
                                                     const double *covariance_a,
                                                     const double *mean_b,
                                                     const double *covariance_b, double *mean,
                                                     double *covariance_out, double *weight) {
    return fuse_pair(PAIR_INVERSE, n, &(split_estimate){mean_a, covariance_a, NULL},
                     &(split_estimate){mean_b, covariance_b, NULL},
                     &(fused_estimate){mean, covariance_out, NULL, weight});
}

static dinekf_status load_neighbours(size_t count, const double *jacobians, const double *residuals,
                                     const double *noise_variances, const double *peer_variances,
                                     neighbour *rows) {
    if (count && (!jacobians || !residuals || !noise_variances || !peer_variances))
        return DINEKF_NULL_ARGUMENT;
    if (!all_finite(jacobians, 6 * count) || !all_finite(residuals, count) ||
        !all_finite(noise_variances, count) || !all_finite(peer_variances, count))
        return DINEKF_NOT_FINITE;
    for (size_t i = 0; i < count; i++) {
        if (noise_variances[i] <= 0 || peer_variances[i] < 0)
            return DINEKF_BAD_SIGMA;
        rows[i] = (neighbour){vec3_load(jacobians + 6 * i),
                              vec3_load(jacobians + 6 * i + 3),
                              (real)residuals[i],
                              (real)noise_variances[i],
                              (real)(peer_variances[i] + 1e-9 * noise_variances[i]),
                              0};
    }
    return DINEKF_OK;
}

dinekf_status dinekf_fuse_neighbours(int32_t rule, size_t n, double *covariance_inout, size_t count,
                                     const double *jacobians, const double *residuals,
                                     const double *noise_variances, const double *peer_variances,
                                     double *correction, double *weights) {
    if (rule < 0 || rule > DINEKF_FUSION_NONE || n < POSE_STATES || n > MOST_STATES ||
        count > MOST_NEIGHBOURS)
        return DINEKF_OUT_OF_BOUNDS;
    neighbour rows[MOST_NEIGHBOURS];
    dinekf_status status =
        correction ? check_covariance(n, covariance_inout) : DINEKF_NULL_ARGUMENT;
    status = status ? status
                    : load_neighbours(count, jacobians, residuals, noise_variances, peer_variances,
                                      rows);
    if (status)
        return status;
    covariance p;
    p.size = (int)n;
    for (size_t i = 0; i < n; i++) {
        p.row[i] = (state_vector){{0}};
        reals_from_doubles(covariance_inout + i * n, n, p.row[i].at);
    }
    state_vector change;
    if (dinekf_fuse(&p, rule, rows, (int)count, &change))
        for (size_t i = 0; i < n; i++)
            reals_to_doubles(p.row[i].at, n, covariance_inout + i * n);
    reals_to_doubles(change.at, n, correction);
    for (size_t i = 0; weights && i < count; i++)
        weights[i] = (double)rows[i].weight;
    return DINEKF_OK;
}
