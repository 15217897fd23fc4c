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

/* Appends a score_sums for each robot in `truth`, leaving out its first `settling` seconds.
 * Sorts both tables. */
bool score_robots(table *truth, table *estimates, double settling, table *sums, failure *why);

void score_add_pose(score_sums *sums, const pose_row *truth, const estimate_row *estimate);
void score_merge(score_sums *total, const score_sums *part);
score_figures score_figures_of(const score_sums *sums);

/* Re-expresses the other robots' true poses in the body frame of `reference`. */
bool truth_make_relative(table *truth, uint32_t reference, failure *why);

#endif
