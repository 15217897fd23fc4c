#include "support/results.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/folder.h"
#include "support/sheet.h"

/* clang-format off */
#define PART(name, type, field, index) \
    {name, type, offsetof(estimate_row, field) + (index) * sizeof(double), 0}
#define XYZ(prefix, field) PART(prefix "x", COLUMN_NUMBER, field, 0), \
    PART(prefix "y", COLUMN_NUMBER, field, 1), PART(prefix "z", COLUMN_NUMBER, field, 2)
#define POSE {"time", COLUMN_TIME, 0, 0}, XYZ("", pose.position), XYZ("q", pose.quaternion), \
    PART("qw", COLUMN_NUMBER, pose.quaternion, 3)
#define SYMMETRIC(prefix, field) \
    PART(prefix "xx", COLUMN_VARIANCE, field, 0), PART(prefix "xy", COLUMN_VARIANCE, field, 1), \
    PART(prefix "xz", COLUMN_VARIANCE, field, 2), PART(prefix "yy", COLUMN_VARIANCE, field, 3), \
    PART(prefix "yz", COLUMN_VARIANCE, field, 4), PART(prefix "zz", COLUMN_VARIANCE, field, 5)
/* clang-format on */

static const sheet_layout ESTIMATE_CSV = {
    sizeof(estimate_row),
    false,
    {POSE, SYMMETRIC("p", position_covariance), SYMMETRIC("r", rotation_covariance)}};
static const sheet_layout ESTIMATE_TUM = {sizeof(estimate_row), true, {POSE}};
static const sheet_layout TRUTH_TUM = {sizeof(pose_row), true, {POSE}};

estimate_row row_of_estimate(const dinekf_estimate *estimate, uint32_t robot) {
    estimate_row row = {.pose = {.time_ns = estimate->time_ns, .robot = robot}};
    memcpy(row.pose.position, estimate->position, sizeof row.pose.position);
    memcpy(row.pose.quaternion, estimate->quaternion, sizeof row.pose.quaternion);
    for (int i = 0, entry = 0; i < 3; i++)
        for (int j = i; j < 3; j++, entry++) {
            row.rotation_covariance[entry] = estimate->covariance[9 * i + j];
            row.position_covariance[entry] = estimate->covariance[9 * (6 + i) + 6 + j];
        }
    return row;
}

int compare_poses(const void *a, const void *b) {
    const pose_row *left = a, *right = b;
    return left->robot != right->robot ? COMPARE(left->robot, right->robot)
                                       : COMPARE(left->time_ns, right->time_ns);
}

static const char *suffix_of(const sheet_layout *layout) {
    return layout->tum ? ".tum" : ".csv";
}

static bool robot_path(const char *folder, uint32_t robot, const sheet_layout *layout,
                       file_path *path, failure *why) {
    char name[32];
    snprintf(name, sizeof name, "%u%s", robot, suffix_of(layout));
    return path_join(folder, name, path, why);
}

static bool write_per_robot(table *poses, const sheet_layout *layout, const char *folder,
                            failure *why) {
    table_sort(poses, layout->row_size, compare_poses);
    bool ok = folder_make(folder, why);
    for (size_t first = 0, count; ok && first < poses->count; first += count) {
        const char *rows = (const char *)poses->rows + first * layout->row_size;
        const uint32_t robot = ((const pose_row *)rows)->robot;
        for (count = 1; first + count < poses->count; count++)
            if (((const pose_row *)(rows + count * layout->row_size))->robot != robot)
                break;
        file_path path;
        ok = robot_path(folder, robot, layout, &path, why) &&
             sheet_write(path.text, layout, rows, count, why);
    }
    return ok;
}

typedef struct {
    table *poses;
    size_t row_size;
    uint32_t robot;
} destination;

/* Motion capture marks a lost body with NaN or a zero quaternion. */
static bool take_pose(const sheet_row *row, void *context, failure *why) {
    const destination *to = context;
    pose_row *pose = row->values;
    const double *q = pose->quaternion;
    const bool lost = row->unusable || hypot(hypot(q[0], q[1]), hypot(q[2], q[3])) == 0;
    if (lost && to->row_size == sizeof(pose_row))
        return true;
    if (lost)
        return FAIL_AT(row, row->unusable | 1U << 7, why, "the value is missing or impossible");
    pose->robot = to->robot;
    return table_append(to->poses, pose, to->row_size, why);
}

static bool read_per_robot(const char *folder, const sheet_layout *layout, table *poses,
                           failure *why) {
    table robots = {0};
    bool ok = folder_numbered_files(folder, suffix_of(layout), &robots, why);
    if (ok && !robots.count)
        ok = FAIL(why, "%s has no ID%s files", folder, suffix_of(layout));
    for (size_t i = 0; ok && i < robots.count; i++) {
        destination to = {poses, layout->row_size, ((const uint32_t *)robots.rows)[i]};
        file_path path;
        ok = robot_path(folder, to.robot, layout, &path, why) &&
             sheet_read(path.text, layout, take_pose, &to, why);
    }
    table_free(&robots);
    table_sort(poses, layout->row_size, compare_poses);
    return ok;
}

bool results_write(table *estimates, const char *folder, failure *why) {
    return write_per_robot(estimates, &ESTIMATE_CSV, folder, why) &&
           write_per_robot(estimates, &ESTIMATE_TUM, folder, why);
}

bool results_read(const char *folder, table *estimates, failure *why) {
    return read_per_robot(folder, &ESTIMATE_CSV, estimates, why);
}

bool truth_write(table *poses, const char *recording_folder, failure *why) {
    file_path folder;
    return path_join(recording_folder, "truth", &folder, why) &&
           write_per_robot(poses, &TRUTH_TUM, folder.text, why);
}

bool truth_read(const char *recording_folder, table *poses, failure *why) {
    file_path folder;
    return path_join(recording_folder, "truth", &folder, why) &&
           read_per_robot(folder.text, &TRUTH_TUM, poses, why);
}
