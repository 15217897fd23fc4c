#include "support/results.h"

#include <math.h>
#include <string.h>

#include "support/folder.h"
#include "support/results_writer.h"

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

const sheet_layout ESTIMATE_CSV = {
    sizeof(estimate_row),
    false,
    {POSE, SYMMETRIC("p", position_covariance), SYMMETRIC("r", rotation_covariance)}};
const sheet_layout POSE_TUM = {sizeof(pose_row), true, {POSE}};

estimate_row row_of_estimate(const dinekf_estimate *estimate, uint32_t robot) {
    estimate_row row = {.pose = {.time_ns = estimate->time_ns, .robot = robot},
                        .validity = estimate->validity};
    memcpy(row.velocity, estimate->velocity, sizeof row.velocity);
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

static bool write_per_robot(table *poses, const sheet_layout *layout, const char *folder,
                            failure *why) {
    table_sort(poses, layout->row_size, compare_poses);
    results_writer writer = {folder, .layout = layout};
    bool ok = folder_make(folder, why);
    for (size_t i = 0; ok && i < poses->count; i++)
        ok = results_writer_add(&writer, (const char *)poses->rows + i * layout->row_size, why);
    return results_writer_close(&writer, ok, why);
}

typedef struct {
    table *poses;
    size_t row_size;
    const uint32_t *robot; /* null if the rows name theirs */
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
    pose->robot = to->robot ? *to->robot : pose->robot;
    return table_append(to->poses, pose, to->row_size, why);
}

static bool read_per_robot(const char *folder, const sheet_layout *layout, table *poses,
                           failure *why) {
    table robots = {0};
    bool ok = folder_numbered_files(folder, suffix_of(layout), &robots, why);
    if (ok && !robots.count)
        ok = FAIL(why, "%s has no ID%s files", folder, suffix_of(layout));
    for (size_t i = 0; ok && i < robots.count; i++) {
        destination to = {poses, layout->row_size, (const uint32_t *)robots.rows + i};
        file_path path;
        ok = path_numbered(folder, *to.robot, suffix_of(layout), &path, why) &&
             sheet_read(path.text, layout, take_pose, &to, why);
    }
    table_free(&robots);
    table_sort(poses, layout->row_size, compare_poses);
    return ok;
}

bool results_write(table *estimates, const char *folder, failure *why) {
    return write_per_robot(estimates, &ESTIMATE_CSV, folder, why);
}

bool results_read(const char *folder, table *estimates, failure *why) {
    return read_per_robot(folder, &ESTIMATE_CSV, estimates, why);
}

bool truth_write(table *poses, const char *recording_folder, failure *why) {
    file_path folder;
    return path_join(recording_folder, "truth", &folder, why) &&
           write_per_robot(poses, &POSE_TUM, folder.text, why);
}

bool truth_read(const char *recording_folder, table *poses, failure *why) {
    file_path folder;
    return path_join(recording_folder, "truth", &folder, why) &&
           read_per_robot(folder.text, &POSE_TUM, poses, why);
}

bool truth_take(const table *given, table *poses, failure *why) {
    destination to = {poses, sizeof(pose_row), NULL};
    const bool ok = sheet_visit("truth", &POSE_TUM, given, take_pose, &to, why);
    table_sort(poses, sizeof(pose_row), compare_poses);
    return ok;
}
