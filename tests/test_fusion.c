/* The fusion rules on plain arrays. */
#include "dense.h"
#include "harness.h"

enum { N = 4, BOTH = 2 * N, STATES = 15, ROWS = 3, JOINT = STATES + ROWS };

static void take_block(const double *matrix, size_t stride, size_t first, size_t n, double *block) {
    for (size_t i = 0; i < n; i++)
        memcpy(block + i * n, matrix + (first + i) * stride + first, n * sizeof *block);
}

/* The least eigenvalue of claimed - actual, relative to the claimed trace. */
static double margin(size_t n, const double *claimed, const double *actual) {
    double difference[DENSE_MOST * DENSE_MOST], trace = 0;
    for (size_t i = 0; i < n * n; i++)
        difference[i] = claimed[i] - actual[i];
    for (size_t i = 0; i < n; i++)
        trace += claimed[i * n + i];
    return dense_least_eigenvalue(n, difference) / trace;
}

typedef enum { PLAIN, SPLIT, INVERSE } pair_rule;

typedef struct {
    double joint[BOTH * BOTH]; /* the true covariance of both errors */
    double correlated[2][N * N], independent[2][N * N];
} pair_case;

static void fuse(pair_rule rule, const pair_case *c, const double *means, double *mean,
                 double *covariance) {
    if (rule == SPLIT)
        ASSERT_OK(dinekf_split_covariance_intersection(
            N, means, c->correlated[0], c->independent[0], means + N, c->correlated[1],
            c->independent[1], mean, covariance, NULL, NULL));
    else
        ASSERT_OK((rule == PLAIN ? dinekf_covariance_intersection
                                 : dinekf_inverse_covariance_intersection)(
            N, means, c->correlated[0], means + N, c->correlated[1], mean, covariance, NULL));
}

/* Both estimates hold some information in common, and some of their own. */
static void draw_common_information(random_source *random, pair_case *c) {
    double common[N * N], cross[N * N];
    dense_random_covariance(random, N, 1, common);
    for (size_t k = 0; k < 2; k++) {
        dense_random_covariance(random, N, 0.7, c->correlated[k]);
        for (size_t i = 0; i < N * N; i++)
            c->correlated[k][i] += common[i];
        dense_inverse(N, c->correlated[k], c->correlated[k]);
    }
    dense_multiply(N, N, N, c->correlated[0], common, cross);
    dense_multiply(N, N, N, cross, c->correlated[1], cross);
    for (size_t i = 0; i < N; i++)
        for (size_t j = 0; j < N; j++) {
            c->joint[i * BOTH + j] = c->correlated[0][i * N + j];
            c->joint[(N + i) * BOTH + N + j] = c->correlated[1][i * N + j];
            c->joint[i * BOTH + N + j] = c->joint[(N + j) * BOTH + i] = cross[i * N + j];
        }
}

static void draw_any_correlation(random_source *random, bool with_independent, pair_case *c) {
    dense_random_covariance(random, BOTH, 1, c->joint);
    for (size_t k = 0; k < 2; k++) {
        take_block(c->joint, BOTH, k * N, N, c->correlated[k]);
        dense_random_covariance(random, N, with_independent ? 0.7 : 0, c->independent[k]);
        for (size_t i = 0; i < N * N; i++)
            c->joint[(k * N + i / N) * BOTH + k * N + i % N] += c->independent[k][i];
    }
}

/* Fusion is linear, so unit means reveal its gain, and with that the true covariance. */
START_TEST(a_pair_rule_never_claims_less_than_the_truth) {
    const pair_rule rule = (pair_rule)_i;
    random_source random = random_seeded(rule);
    for (int trial = 0; trial < 100; trial++) {
        pair_case c;
        double gain[N * BOTH], claimed[N * N], actual[N * N], first[N * N];
        if (rule == INVERSE)
            draw_common_information(&random, &c);
        else
            draw_any_correlation(&random, rule == SPLIT, &c);
        for (size_t j = 0; j < BOTH; j++) {
            double means[BOTH] = {0}, mean[N];
            means[j] = 1;
            fuse(rule, &c, means, mean, claimed);
            for (size_t i = 0; i < N; i++)
                gain[i * BOTH + j] = mean[i];
        }
        dense_congruence(N, BOTH, gain, c.joint, actual);
        ASSERT_AT_LEAST(margin(N, claimed, actual), -1e-9);
        take_block(c.joint, BOTH, 0, N, first);
        dense_inverse(N, first, first);
        dense_multiply(N, N, N, first, claimed, first);
        ASSERT_AT_MOST(first[0] + first[5] + first[10] + first[15], 2 * N);
    }
}
END_TEST

START_TEST(known_pairs_give_known_answers) {
    const double a[2] = {1, 0}, b[2] = {0, 1}, wide[4] = {4, 0, 0, 1}, tall[4] = {1, 0, 0, 4},
                 zero[4] = {0};
    double mean[2], covariance[4], independent[4], weight;
    ASSERT_OK(dinekf_covariance_intersection(2, a, wide, b, tall, mean, covariance, &weight));
    ASSERT_CLOSE(covariance, ((double[]){1.6, 0, 0, 1.6}), 4, 1e-9);
    ASSERT_CLOSE(mean, ((double[]){0.2, 0.2}), 2, 1e-9);
    ASSERT_OK(dinekf_inverse_covariance_intersection(2, a, wide, b, tall, mean, covariance, NULL));
    ASSERT_CLOSE(covariance, ((double[]){1 / 0.85, 0, 0, 1 / 0.85}), 4, 1e-9);
    ASSERT_OK(dinekf_split_covariance_intersection(2, a, zero, wide, b, zero, tall, mean,
                                                   covariance, independent, NULL));
    ASSERT_CLOSE(covariance, ((double[]){0.8, 0, 0, 0.8}), 4, 1e-9);
    ASSERT_CLOSE(independent, covariance, 4, 1e-9);
    ASSERT_OK(dinekf_covariance_intersection(2, a, wide, b, (double[]){5, 0, 0, 5}, mean,
                                             covariance, &weight));
    ASSERT_AT_LEAST(weight, 0.9999);
    ASSERT_OK(dinekf_covariance_intersection(2, a, wide, a, wide, mean, covariance, NULL));
    ASSERT_CLOSE(covariance, wide, 4, 1e-12);
}
END_TEST

START_TEST(bad_pairs_are_refused_and_nothing_is_written) {
    const double a[2] = {1, 0}, good[4] = {1, 0, 0, 1};
    double mean[2] = {7, 7}, covariance[4];
    ASSERT_STATUS(dinekf_covariance_intersection(2, a, good, a, (double[]){1, 1, 1, 1}, mean,
                                                 covariance, NULL),
                  DINEKF_BAD_COVARIANCE);
    ASSERT_STATUS(dinekf_covariance_intersection(2, a, (double[]){1, 0.5, 0, 1}, a, good, mean,
                                                 covariance, NULL),
                  DINEKF_BAD_COVARIANCE);
    ASSERT_STATUS(dinekf_covariance_intersection(2, (double[]){NAN, 0}, good, a, good, mean,
                                                 covariance, NULL),
                  DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_covariance_intersection(33, a, good, a, good, mean, covariance, NULL),
                  DINEKF_OUT_OF_BOUNDS);
    ASSERT_STATUS(dinekf_split_covariance_intersection(2, a, good, NULL, a, good, good, mean,
                                                       covariance, NULL, NULL),
                  DINEKF_NULL_ARGUMENT);
    ck_assert(mean[0] == 7 && mean[1] == 7);
}
END_TEST

typedef struct {
    double joint[JOINT * JOINT]; /* of our error, and of the neighbours' as each row sees it */
    double p[STATES * STATES], h[ROWS][STATES], jacobians[ROWS][6], noises[ROWS], peers[ROWS];
} neighbour_case;

static void draw_neighbours(random_source *random, neighbour_case *c) {
    static const double SIGMAS[] = {0.003, 0.1, 0.3, 1e-3, 0.02, 0.05};
    *c = (neighbour_case){0};
    dense_random_covariance(random, JOINT, 1, c->joint);
    for (size_t i = 0; i < JOINT * JOINT; i++)
        c->joint[i] *= SIGMAS[i / JOINT / 3] * SIGMAS[i % JOINT / 3];
    take_block(c->joint, JOINT, 0, STATES, c->p);
    for (size_t k = 0; k < ROWS; k++) {
        random_direction(random, 6, c->jacobians[k]);
        memcpy(c->h[k], c->jacobians[k], 3 * sizeof(double));
        memcpy(c->h[k] + 6, c->jacobians[k] + 3, 3 * sizeof(double));
        c->noises[k] = 0.0025;
        c->peers[k] = c->joint[(STATES + k) * (JOINT + 1)];
    }
}

static void fuse_rows(int32_t rule, const neighbour_case *c, double *claimed,
                      double gain[STATES][ROWS], double *weights) {
    for (size_t k = 0; k < ROWS; k++) {
        double residuals[ROWS] = {0}, correction[STATES];
        residuals[k] = 1;
        memcpy(claimed, c->p, sizeof c->p);
        ASSERT_OK(dinekf_fuse_neighbours(rule, STATES, claimed, ROWS, (const double *)c->jacobians,
                                         residuals, c->noises, c->peers, correction, weights));
        for (size_t i = 0; i < STATES; i++)
            gain[i][k] = correction[i];
    }
}

/* The error after the update is (I - K H) e - K (neighbours' errors + noise). */
static double least_margin(int32_t rule) {
    random_source random = random_seeded(5);
    double least = 1;
    int fused = 0;
    for (int trial = 0; trial < 200; trial++) {
        neighbour_case c;
        double claimed[STATES * STATES], actual[STATES * STATES], gain[STATES][ROWS], weights[ROWS],
            map[STATES][JOINT];
        draw_neighbours(&random, &c);
        fuse_rows(rule, &c, claimed, gain, weights);
        fused += weights[0] + weights[1] + weights[2] > 0;
        dense_multiply(STATES, ROWS, STATES, (double *)gain, (double *)c.h, actual);
        for (size_t i = 0; i < STATES; i++)
            for (size_t j = 0; j < JOINT; j++)
                map[i][j] = j < STATES ? (i == j) - actual[i * STATES + j] : -gain[i][j - STATES];
        for (size_t k = 0; k < ROWS; k++)
            c.joint[(STATES + k) * (JOINT + 1)] += c.noises[k];
        dense_congruence(STATES, JOINT, (double *)map, c.joint, actual);
        least = fmin(least, margin(STATES, claimed, actual));
    }
    ck_assert_int_gt(fused, 150);
    return least;
}

START_TEST(intersecting_neighbours_is_consistent_under_any_correlation) {
    ASSERT_AT_LEAST(least_margin(DINEKF_FUSION_SPLIT), -1e-9);
    ASSERT_AT_LEAST(least_margin(DINEKF_FUSION_PAPER), -1e-9);
    ASSERT_AT_MOST(least_margin(DINEKF_FUSION_INDEPENDENT), -1e-3);
}
END_TEST

/* inv(P+) = a inv(P) + sum a_j H' H / S_j, and the gain is P+ a_j H' / S_j. */
START_TEST(the_papers_rule_is_the_papers_formula) {
    random_source random = random_seeded(6);
    for (int trial = 0; trial < 50; trial++) {
        neighbour_case c;
        double claimed[STATES * STATES], expected[STATES * STATES], gain[STATES][ROWS],
            weights[ROWS], pulls[STATES][ROWS];
        draw_neighbours(&random, &c);
        fuse_rows(DINEKF_FUSION_PAPER, &c, claimed, gain, weights);
        dense_inverse(STATES, c.p, expected);
        for (size_t i = 0; i < STATES * STATES; i++)
            expected[i] *= 1 - weights[0] - weights[1] - weights[2];
        for (size_t i = 0; i < STATES; i++)
            for (size_t k = 0; k < ROWS; k++) {
                pulls[i][k] = weights[k] * c.h[k][i] / (c.noises[k] + c.peers[k]);
                for (size_t j = 0; j < STATES; j++)
                    expected[i * STATES + j] += pulls[i][k] * c.h[k][j];
            }
        dense_inverse(STATES, expected, expected);
        ASSERT_CLOSE(claimed, expected, STATES * STATES, 1e-9);
        dense_multiply(STATES, STATES, ROWS, expected, (double *)pulls, (double *)pulls);
        ASSERT_CLOSE((double *)gain, (double *)pulls, STATES * ROWS, 1e-7);
        double growth = 0;
        for (size_t i = 0; i < STATES; i++)
            growth += claimed[i * (STATES + 1)] - c.p[i * (STATES + 1)];
        ASSERT_AT_MOST(growth, 0);
    }
}
END_TEST

/* We and the neighbour both hold the information `common` about the measured coordinate. */
START_TEST(the_default_rule_is_consistent_for_shared_information) {
    random_source random = random_seeded(7);
    for (int trial = 0; trial < 500; trial++) {
        const double common = random_uniform(&random, 0, 100),
                     noise = random_uniform(&random, 1e-4, 0.02);
        const double own = 1 / (common + random_uniform(&random, 0, 50)),
                     peer = 1 / (common + random_uniform(&random, 0, 500));
        double p[81], correction[9];
        dense_identity(9, p);
        p[60] = own;
        ASSERT_OK(dinekf_fuse_neighbours(DINEKF_FUSION_INVERSE, 9, p, 1,
                                         (double[]){0, 0, 0, 1, 0, 0}, (double[]){1}, &noise, &peer,
                                         correction, NULL));
        const double k = correction[6], actual = (1 - k) * (1 - k) * own + k * k * (peer + noise) +
                                                 2 * k * (1 - k) * own * common * peer;
        ASSERT_BETWEEN(actual - 1e-12, p[60], own);
        ck_assert((k > 0) == (peer < own) && p[0] == 1);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_pair_rule_never_claims_less_than_the_truth, 0, 3);
    tcase_add_test(tests, known_pairs_give_known_answers);
    tcase_add_test(tests, bad_pairs_are_refused_and_nothing_is_written);
    tcase_add_test(tests, intersecting_neighbours_is_consistent_under_any_correlation);
    tcase_add_test(tests, the_papers_rule_is_the_papers_formula);
    tcase_add_test(tests, the_default_rule_is_consistent_for_shared_information);
}
