/* Errors of estimates against ground truth. */
#ifndef DINEKF_TOOLS_SCORE_H
#define DINEKF_TOOLS_SCORE_H

#include "support/results.h"

/* Sums over the true poses that the estimates cover. */
typedef struct {
    uint32_t robot;
    size_t offered, covered;
    double position_squares, rotation_squares, position_nees, rotation_nees;
} score_sums;

typedef struct {
    double position_rmse, rotation_rmse_degrees, position_nees, rotation_nees, coverage;
} score_figures;

/* One true pose less its estimate, with the estimate's standard deviations. */
typedef struct {
    int64_t time_ns;
    uint32_t robot;
    double position[3], rotation[3]; /* the rotation is t in R_true = Exp(t) R */
    double position_sigma[3], rotation_sigma[3];
    double position_nees, rotation_nees;
} pose_error;

/* Appends a score_sums for each robot in `truth`, leaving out its first `settling` seconds.
 * Sorts both tables. */
bool score_robots(table *truth, table *estimates, double settling, table *sums, failure *why);

/* The same, and appends a pose_error for each pose scored. */
bool score_with_errors(table *truth, table *estimates, double settling, table *sums, table *errors,
                       failure *why);

/* Fails if the sums of all robots cover no pose, or met a covariance that is none. */
bool score_check(const score_sums *total, failure *why);

void score_add_pose(score_sums *sums, const pose_row *truth, const estimate_row *estimate);
void score_merge(score_sums *total, const score_sums *part);
score_figures score_figures_of(const score_sums *sums);

/* Whether sorted results are relative, which they are if a robot never leaves the origin. */
bool results_find_reference(const table *estimates, uint32_t *reference);

/* Re-expresses the other robots' true poses in the body frame of `reference`. */
bool truth_make_relative(table *truth, uint32_t reference, failure *why);

#endif
