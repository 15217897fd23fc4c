#include "support/score.h"

#include "dinekf/dinekf.h"
#include "support/geometry.h"

/* Poses further apart than this are a gap, not something to interpolate across. */
static const int64_t LONGEST_STEP_NS = 150000000;

static void blend(double *a, const double *b, size_t count, double a_share, double b_share) {
    for (size_t i = 0; i < count; i++)
        a[i] = a[i] * a_share + b[i] * b_share;
}

/* Interpolates a sorted table of pose_row or estimate_row at the robot and time of `wanted`. */
static bool interpolate(const table *poses, size_t row_size, const pose_row *wanted,
                        estimate_row *out) {
    const char *rows = poses->rows;
    size_t low = 0;
    for (size_t high = poses->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_poses(rows + middle * row_size, wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == poses->count)
        return false;
    const pose_row *after = (const pose_row *)(rows + low * row_size), *before = after;
    if (after->time_ns != wanted->time_ns && low > 0)
        before = (const pose_row *)(rows + (low - 1) * row_size);
    const int64_t span = after->time_ns - before->time_ns;
    if (before->robot != wanted->robot || after->robot != wanted->robot ||
        before->time_ns > wanted->time_ns || span > LONGEST_STEP_NS)
        return false;
    const double share = span ? (double)(wanted->time_ns - before->time_ns) / (double)span : 0;
    const double *a = before->quaternion, *b = after->quaternion;
    out->pose = *before;
    blend(out->pose.position, after->position, 3, 1 - share, share);
    blend(out->pose.quaternion, b, 4, 1 - share, copysign(share, dot3(a, b) + a[3] * b[3]));
    if (row_size == sizeof(estimate_row)) {
        const estimate_row *next = (const estimate_row *)after;
        const pose_row pose = out->pose;
        *out = *(const estimate_row *)before;
        out->pose = pose;
        blend(out->position_covariance, next->position_covariance, 6, 1 - share, share);
        blend(out->rotation_covariance, next->rotation_covariance, 6, 1 - share, share);
    }
    return true;
}

/* e' inv(C) e through C = L D L'. NaN unless C is positive definite. */
static double normalised_square(const double e[3], const double c[6]) {
    const double yx = c[1] / c[0], zx = c[2] / c[0], dy = c[3] - yx * c[1];
    const double zy = (c[4] - zx * c[1]) / dy, dz = c[5] - zx * c[2] - zy * zy * dy;
    const double y = e[1] - yx * e[0], z = e[2] - zx * e[0] - zy * y;
    return c[0] > 0 && dy > 0 && dz > 0 ? e[0] * e[0] / c[0] + y * y / dy + z * z / dz
                                        : (double)NAN;
}

static pose_error error_of(const pose_row *truth, const estimate_row *estimate) {
    static const int DIAGONAL[3] = {0, 3, 5};
    pose_error error = {truth->time_ns, .robot = truth->robot};
    double actual[9], estimated[9];
    subtract3(truth->position, estimate->pose.position, error.position);
    dinekf_so3_from_quaternion(truth->quaternion, actual);
    dinekf_so3_from_quaternion(estimate->pose.quaternion, estimated);
    dinekf_so3_inverse(estimated, estimated);
    dinekf_so3_compose(actual, estimated, actual);
    dinekf_so3_log(actual, error.rotation);
    for (int i = 0; i < 3; i++) {
        error.position_sigma[i] = sqrt(estimate->position_covariance[DIAGONAL[i]]);
        error.rotation_sigma[i] = sqrt(estimate->rotation_covariance[DIAGONAL[i]]);
    }
    error.position_nees = normalised_square(error.position, estimate->position_covariance);
    error.rotation_nees = normalised_square(error.rotation, estimate->rotation_covariance);
    return error;
}

static void add_error(score_sums *sums, const pose_error *error) {
    sums->covered++;
    sums->position_squares += dot3(error->position, error->position);
    sums->rotation_squares += dot3(error->rotation, error->rotation);
    sums->position_nees += error->position_nees;
    sums->rotation_nees += error->rotation_nees;
}

void score_add_pose(score_sums *sums, const pose_row *truth, const estimate_row *estimate) {
    const pose_error error = error_of(truth, estimate);
    add_error(sums, &error);
}

bool score_robots(table *truth, table *estimates, double settling, table *sums, failure *why) {
    return score_with_errors(truth, estimates, settling, sums, NULL, why);
}

bool score_with_errors(table *truth, table *estimates, double settling, table *sums, table *errors,
                       failure *why) {
    table_sort(truth, sizeof(pose_row), compare_poses);
    table_sort(estimates, sizeof(estimate_row), compare_poses);
    const pose_row *poses = truth->rows;
    for (size_t i = 0; i < truth->count;) {
        const pose_row *first = &poses[i];
        score_sums robot = {.robot = first->robot};
        for (; i < truth->count && poses[i].robot == first->robot; i++) {
            if ((double)(poses[i].time_ns - first->time_ns) < settling * NS_PER_S)
                continue;
            estimate_row estimate;
            robot.offered++;
            if (!interpolate(estimates, sizeof estimate, &poses[i], &estimate))
                continue;
            const pose_error error = error_of(&poses[i], &estimate);
            add_error(&robot, &error);
            if (errors && !TABLE_APPEND(errors, error, why))
                return false;
        }
        if (!TABLE_APPEND(sums, robot, why))
            return false;
    }
    return true;
}

void score_merge(score_sums *total, const score_sums *part) {
    total->offered += part->offered;
    total->covered += part->covered;
    total->position_squares += part->position_squares;
    total->rotation_squares += part->rotation_squares;
    total->position_nees += part->position_nees;
    total->rotation_nees += part->rotation_nees;
}

score_figures score_figures_of(const score_sums *sums) {
    const double count = (double)sums->covered;
    return (score_figures){sqrt(sums->position_squares / count),
                           sqrt(sums->rotation_squares / count) * DEGREES_PER_RADIAN,
                           sums->position_nees / count, sums->rotation_nees / count,
                           sums->offered ? count / (double)sums->offered : 0};
}

bool score_check(const score_sums *total, failure *why) {
    if (!total->covered)
        return FAIL(why, "the results and the ground truth share no robot and time; rows must be "
                         "at most 0.15 s apart");
    return !isnan(total->position_nees + total->rotation_nees) ||
           FAIL(why, "a covariance in the results is not positive definite");
}

bool results_find_reference(const table *estimates, uint32_t *reference) {
    const estimate_row *row = estimates->rows, *end = row + estimates->count;
    while (row < end) {
        bool stays = true;
        for (*reference = row->pose.robot; row < end && row->pose.robot == *reference; row++)
            stays &= dot3(row->pose.position, row->pose.position) +
                         dot3(row->pose.quaternion, row->pose.quaternion) <
                     1e-16;
        if (stays)
            return true;
    }
    return false;
}

bool truth_make_relative(table *truth, uint32_t reference, failure *why) {
    table_sort(truth, sizeof(pose_row), compare_poses);
    table relative = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < truth->count; i++) {
        pose_row pose = ((const pose_row *)truth->rows)[i];
        const pose_row wanted = {.time_ns = pose.time_ns, .robot = reference};
        estimate_row base;
        if (pose.robot == reference || !interpolate(truth, sizeof pose, &wanted, &base))
            continue;
        double back[9], rotation[9];
        dinekf_so3_from_quaternion(base.pose.quaternion, back);
        dinekf_so3_inverse(back, back);
        subtract3(pose.position, base.pose.position, pose.position);
        rotate3(back, pose.position, pose.position);
        dinekf_so3_from_quaternion(pose.quaternion, rotation);
        dinekf_so3_compose(back, rotation, rotation);
        dinekf_so3_to_quaternion(rotation, pose.quaternion);
        ok = TABLE_APPEND(&relative, pose, why);
    }
    table_free(truth);
    *truth = relative;
    return ok &&
           (relative.count ||
            FAIL(why, "the ground truth has no other robot at the times of robot %u", reference));
}
