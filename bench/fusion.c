#include "fusion.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "support/random.h"
#include "timing.h"

enum { STATES = 15, NEIGHBOURS = 3, PROBLEMS = 32, REPEATS = 100 };

typedef struct {
    double covariance[STATES * STATES];
    double jacobians[NEIGHBOURS][6], residuals[NEIGHBOURS], noises[NEIGHBOURS], peers[NEIGHBOURS];
} problem;

typedef struct {
    problem problems[PROBLEMS];
    int32_t rule;
} workload;

/* Every neighbour is surer than we are, so that none can be skipped. */
static void draw(random_source *random, problem *p) {
    static const double SIGMAS[] = {0.005, 0.1, 0.3, 1e-3, 0.02};
    double root[STATES * STATES];
    for (int i = 0; i < STATES * STATES; i++)
        root[i] = SIGMAS[i / STATES / 3] * (random_normal(random, 0.15) + (i % (STATES + 1) == 0));
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, STATES, STATES, STATES, 1, root, STATES,
                root, STATES, 0, p->covariance, STATES);
    for (int k = 0; k < NEIGHBOURS; k++) {
        random_direction(random, 3, p->jacobians[k] + 3);
        p->residuals[k] = random_normal(random, 0.3);
        p->noises[k] = 0.0025;
        p->peers[k] = random_uniform(random, 5e-4, 2e-3);
    }
}

static double ours(void *context) {
    const workload *work = context;
    double covariance[STATES * STATES], correction[STATES], weights[NEIGHBOURS];
    bool all_used = true;
    const double begin = now_ns();
    for (int i = 0; i < PROBLEMS * REPEATS; i++) {
        const problem *p = &work->problems[i % PROBLEMS];
        memcpy(covariance, p->covariance, sizeof covariance);
        require_ok(dinekf_fuse_neighbours(work->rule, STATES, covariance, NEIGHBOURS,
                                          (const double *)p->jacobians, p->residuals, p->noises,
                                          p->peers, correction, weights));
        all_used &= weights[0] > 0 && weights[1] > 0 && weights[2] > 0;
    }
    const double elapsed = now_ns() - begin;
    require(all_used, "a neighbour was skipped");
    return elapsed / (PROBLEMS * REPEATS);
}

static void invert(double *matrix) {
    require(LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', STATES, matrix, STATES) == 0 &&
                LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', STATES, matrix, STATES) == 0,
            "LAPACK failed");
}

/* The paper's formula as written, on one triangle, with equal weights. */
static double lapack(void *context) {
    const workload *work = context;
    const double weight = 1.0 / (NEIGHBOURS + 1);
    double covariance[STATES * STATES], correction[STATES];
    const double begin = now_ns();
    for (int i = 0; i < PROBLEMS * REPEATS; i++) {
        const problem *p = &work->problems[i % PROBLEMS];
        double pull[STATES] = {0};
        memcpy(covariance, p->covariance, sizeof covariance);
        invert(covariance);
        cblas_dscal(STATES * STATES, weight, covariance, 1);
        for (int k = 0; k < NEIGHBOURS; k++) {
            const double *j = p->jacobians[k],
                         row[STATES] = {j[0], j[1], j[2], 0, 0, 0, j[3], j[4], j[5]};
            const double information = weight / (p->noises[k] + p->peers[k]);
            cblas_dsyr(CblasColMajor, CblasLower, STATES, information, row, 1, covariance, STATES);
            cblas_daxpy(STATES, information * p->residuals[k], row, 1, pull, 1);
        }
        invert(covariance);
        cblas_dsymv(CblasColMajor, CblasLower, STATES, 1, covariance, STATES, pull, 1, 0,
                    correction, 1);
    }
    return (now_ns() - begin) / (PROBLEMS * REPEATS);
}

bool bench_fusion(void) {
    static workload work;
    random_source random = random_seeded(1);
    for (int i = 0; i < PROBLEMS; i++)
        draw(&random, &work.problems[i]);
    print_heading("Fusing three neighbours, weights included", "LAPACKE (ns)");
    work.rule = DINEKF_FUSION_INVERSE;
    bool met = compare("inverse intersection, the default", ours, lapack, &work, 3);
    work.rule = DINEKF_FUSION_SPLIT;
    met &= compare("split intersection", ours, lapack, &work, 3);
    work.rule = DINEKF_FUSION_PAPER;
    met &= compare("the paper's intersection", ours, lapack, &work, 3);
    return met;
}
