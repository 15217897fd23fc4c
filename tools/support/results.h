/* Poses over time: an estimator's results, or ground truth. */
#ifndef DINEKF_TOOLS_RESULTS_H
#define DINEKF_TOOLS_RESULTS_H

#include "dinekf/dinekf.h"
#include "support/recording.h"
#include "support/sheet.h"

typedef struct {
    int64_t time_ns;
    uint32_t robot;
    double position[3], quaternion[4];
} pose_row;

typedef struct {
    pose_row pose;
    double position_covariance[6]; /* xx xy xz yy yz zz */
    double rotation_covariance[6]; /* of t in R_true = Exp(t) R */
    double velocity[3];            /* this and the validity are not in the files */
    uint32_t validity;
} estimate_row;

/* The columns of ID.csv, for estimate_row, and of ID.tum, for pose_row. */
extern const sheet_layout ESTIMATE_CSV, POSE_TUM;

estimate_row row_of_estimate(const dinekf_estimate *estimate, uint32_t robot);

/* Orders rows that start with a pose_row: by robot, then by time. */
int compare_poses(const void *a, const void *b);

/* Writes ID.csv and ID.tum for each robot. Sorts the table of estimate_row. */
bool results_write(table *estimates, const char *folder, failure *why);
bool results_read(const char *folder, table *estimates, failure *why);

/* The truth/ID.tum files of a recording, as a table of pose_row. Writing sorts it. */
bool truth_write(table *poses, const char *recording_folder, failure *why);
bool truth_read(const char *recording_folder, table *poses, failure *why);

/* As truth_read(), from pose_row in memory. */
bool truth_take(const table *given, table *poses, failure *why);

#endif
