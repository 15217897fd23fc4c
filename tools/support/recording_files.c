#include "support/recording_files.h"

#include <math.h>
#include <string.h>

#include "support/folder.h"

enum { ROBOT = 1, TAG = 2, ANCHOR = 4, MOST_FIXTURES = 10000 };

/* What an id column must name. A new id must name nothing yet. */
enum { UNCHECKED = 0, NEW_ID = 8 };

typedef struct {
    const char *name;
    size_t table_offset;
    unsigned id_roles[4];                       /* by column */
    uint32_t (*unusable)(const sheet_row *row); /* columns whose values make no sense */
    sheet_layout layout;
} file_format;

/* clang-format off */
#define TIME {"time", COLUMN_TIME, offsetof(row_stamp, time_ns), 0}
#define ARRIVAL {"arrival", COLUMN_ARRIVAL, offsetof(row_stamp, delay_ns), 1}
#define SIGMA(type) {"sigma", COLUMN_NUMBER, offsetof(type, sigma), 2}
#define ID(type, field) {#field, COLUMN_ID, offsetof(type, field), 0}
#define NUMBER(type, field, group) {#field, COLUMN_NUMBER, offsetof(type, field), group}
#define PART(name, type, field, index, group) \
    {name, COLUMN_NUMBER, offsetof(type, field) + (index) * sizeof(double), group}
#define XYZ(prefix, type, field, group) PART(prefix "x", type, field, 0, group), \
    PART(prefix "y", type, field, 1, group), PART(prefix "z", type, field, 2, group)
/* clang-format on */

static uint32_t negative_range(const sheet_row *row) {
    return (uint32_t)(((const range_row *)row->values)->range < 0) << 3;
}

static uint32_t zero_bearing(const sheet_row *row) {
    const double *d = ((const bearing_row *)row->values)->direction;
    return (uint32_t)(d[0] == 0 && d[1] == 0 && d[2] == 0) << 3;
}

/* An attitude is whole and of about unit length, and a velocity whole and with its sigma. */
static uint32_t partial_start(const sheet_row *row) {
    const uint32_t attitude = 0xFU << 4, velocity = 0xFU << 8;
    const double *q = ((const start_row *)row->values)->quaternion;
    if (row->given & velocity && ~row->given & velocity)
        return ~row->given & velocity;
    if (!(row->given & attitude) || ~row->given & attitude)
        return row->given & attitude ? ~row->given & attitude : 0;
    return fabs(hypot(hypot(q[0], q[1]), hypot(q[2], q[3])) - 1) > 0.01 ? attitude : 0;
}

/* Files come after those that define the ids they use. */
/* clang-format off */
static const file_format FORMATS[] = {
    {"imu.csv", offsetof(recording, imu), {UNCHECKED}, NULL, {sizeof(imu_row), false,
     {TIME, ID(imu_row, robot), XYZ("g", imu_row, gyro, 0), XYZ("a", imu_row, accel, 0), ARRIVAL}}},
    {"anchors.csv", offsetof(recording, anchors), {NEW_ID}, NULL, {sizeof(anchor_row), false,
     {ID(anchor_row, anchor), XYZ("", anchor_row, position, 0), NUMBER(anchor_row, offset, 1)}}},
    {"tags.csv", offsetof(recording, tags), {NEW_ID, ROBOT}, NULL, {sizeof(tag_row), false,
     {ID(tag_row, tag), ID(tag_row, robot), XYZ("", tag_row, lever_arm, 0),
      NUMBER(tag_row, offset, 1)}}},
    {"start.csv", offsetof(recording, starts), {ROBOT}, partial_start, {sizeof(start_row), false,
     {ID(start_row, robot), XYZ("", start_row, position, 0),
      XYZ("q", start_row, quaternion, 1), PART("qw", start_row, quaternion, 3, 1),
      XYZ("v", start_row, velocity, 2), NUMBER(start_row, velocity_sigma, 2),
      NUMBER(start_row, position_sigma, 3), NUMBER(start_row, rotation_sigma, 4)}}},
    {"ranges.csv", offsetof(recording, ranges),
     {UNCHECKED, ROBOT | TAG | ANCHOR, ROBOT | TAG | ANCHOR}, negative_range,
     {sizeof(range_row), false, {TIME, ID(range_row, from), ID(range_row, to),
      NUMBER(range_row, range, 0), SIGMA(range_row), ARRIVAL}}},
    {"tdoa.csv", offsetof(recording, tdoa), {UNCHECKED, ROBOT | TAG, ANCHOR, ANCHOR}, NULL,
     {sizeof(tdoa_row), false, {TIME, ID(tdoa_row, tag), ID(tdoa_row, anchor_a),
      ID(tdoa_row, anchor_b), NUMBER(tdoa_row, difference, 0), SIGMA(tdoa_row), ARRIVAL}}},
    {"bearings.csv", offsetof(recording, bearings), {UNCHECKED, ROBOT, ROBOT}, zero_bearing,
     {sizeof(bearing_row), false, {TIME, ID(bearing_row, from), ID(bearing_row, to),
      XYZ("", bearing_row, direction, 0), SIGMA(bearing_row), ARRIVAL}}},
    {"heights.csv", offsetof(recording, heights), {UNCHECKED, ROBOT}, NULL,
     {sizeof(height_row), false, {TIME, ID(height_row, robot), NUMBER(height_row, height, 0),
      SIGMA(height_row), ARRIVAL}}},
};
/* clang-format on */
enum { FORMAT_COUNT = sizeof FORMATS / sizeof *FORMATS };

typedef struct {
    recording *data;
    table robots;
    bool alone; /* no other file is there to define ids */
    const file_format *format;
    uint32_t sigma_columns;
    size_t skipped;
    failure first_skip;
} reading;

static unsigned role_of(const reading *state, uint32_t id) {
    if (find_id(&state->robots, sizeof id, id) >= 0)
        return ROBOT;
    if (recording_anchor(state->data, id))
        return ANCHOR;
    return recording_tag(state->data, id) ? TAG : 0;
}

static bool check_ids(const reading *state, const sheet_row *row, failure *why) {
    static const char *const ROLES[] = {[ROBOT] = "a robot in imu.csv",
                                        [TAG] = "a tag in tags.csv",
                                        [ANCHOR] = "an anchor in anchors.csv",
                                        [ROBOT | TAG] = "a robot in imu.csv or a tag in tags.csv",
                                        [ROBOT | TAG | ANCHOR] =
                                            "in anchors.csv, tags.csv or imu.csv"};
    for (unsigned i = 0; i < 4 && !state->alone; i++) {
        const unsigned wanted = state->format->id_roles[i];
        if (wanted == UNCHECKED)
            continue;
        uint32_t id;
        memcpy(&id, (char *)row->values + state->format->layout.columns[i].offset, sizeof id);
        const unsigned role = role_of(state, id);
        if (wanted == NEW_ID && role)
            return FAIL_AT(row, 1U << i, why, "id %u is already %s", id, ROLES[role]);
        if (wanted != NEW_ID && !(role & wanted))
            return FAIL_AT(row, 1U << i, why, "id %u is not %s", id, ROLES[wanted]);
    }
    return true;
}

static uint32_t unusable_columns(const reading *state, const sheet_row *row) {
    const file_format *format = state->format;
    uint32_t unusable = row->unusable;
    for (uint32_t rest = state->sigma_columns & row->given; rest; rest &= rest - 1) {
        const int i = __builtin_ctz(rest);
        const double *sigma = (double *)((char *)row->values + format->layout.columns[i].offset);
        unusable |= (uint32_t)(*sigma <= 0) << i;
    }
    return unusable || !format->unusable ? unusable : format->unusable(row);
}

/* Anchors, tags and starts are kept in order of id. One that is wrong is never skipped. */
static bool take_fixture(const reading *state, const sheet_row *row, table *rows, failure *why) {
    const size_t row_size = state->format->layout.row_size;
    const uint32_t unusable = unusable_columns(state, row), id = *(const uint32_t *)row->values;
    if (unusable)
        return FAIL_AT(row, unusable, why, "the value is missing or impossible");
    if (find_id(rows, row_size, id) >= 0)
        return FAIL_AT(row, 1, why, "id %u is listed twice", id);
    if (rows->count == MOST_FIXTURES)
        return FAIL_AT(row, 1, why, "more than %d rows", MOST_FIXTURES);
    if (!check_ids(state, row, why) || !table_append(rows, row->values, row_size, why))
        return false;
    table_sort(rows, row_size, compare_ids);
    return true;
}

static void make_unit(double direction[3]) {
    const double length = hypot(hypot(direction[0], direction[1]), direction[2]);
    for (int i = 0; i < 3; i++)
        direction[i] /= length;
}

static bool take_row(const sheet_row *row, void *context, failure *why) {
    reading *state = context;
    const sheet_layout *layout = &state->format->layout;
    table *rows = (table *)((char *)state->data + state->format->table_offset);
    if (layout->columns[0].type != COLUMN_TIME)
        return take_fixture(state, row, rows, why);
    const uint32_t unusable = unusable_columns(state, row);
    if (!unusable) {
        /* A clock's jitter can put an arrival just before its stamp. */
        row_stamp *stamp = row->values;
        stamp->delay_ns = stamp->delay_ns < 0 ? 0 : stamp->delay_ns;
        if (rows == &state->data->bearings)
            make_unit(((bearing_row *)row->values)->direction);
        return check_ids(state, row, why) && table_append(rows, row->values, layout->row_size, why);
    }
    if (!state->skipped++) {
        failure_set(&state->first_skip, "empty, not finite or impossible");
        sheet_blame(row, unusable, &state->first_skip);
    }
    return true;
}

static const table *rows_of(const recording *data, const file_format *format) {
    return (const table *)((const char *)data + format->table_offset);
}

static void begin_table(reading *state, const file_format *format) {
    state->format = format;
    state->skipped = state->sigma_columns = 0;
    for (unsigned i = 0; format->layout.columns[i].name; i++)
        state->sigma_columns |= (uint32_t)(strstr(format->layout.columns[i].name, "sigma") != NULL)
                                << i;
}

static bool end_table(reading *state, const char *source, FILE *warnings, failure *why) {
    if (state->skipped && warnings)
        fprintf(warnings, "warning: skipped %zu unusable %s of %s; the first is %s\n",
                state->skipped, state->skipped == 1 ? "row" : "rows", state->format->name,
                state->first_skip.message);
    if (state->format != FORMATS)
        return true;
    if (!state->data->imu.count)
        return FAIL(why, "%s has no usable rows%s%s", source, state->skipped ? ": " : "",
                    state->skipped ? state->first_skip.message : "");
    return recording_robots(state->data, &state->robots, why);
}

static bool read_file(reading *state, const char *folder, FILE *warnings, failure *why) {
    const file_format *format = state->format;
    file_path path;
    if (!folder_find(folder, format->name, &path, why))
        return false;
    if (!path.text[0])
        return format != FORMATS || FAIL(why, "%s has no %s", folder, format->name);
    return sheet_read(path.text, &format->layout, take_row, state, why) &&
           end_table(state, path.text, warnings, why);
}

static bool take_table(reading *state, const recording *given, FILE *warnings, failure *why) {
    const file_format *format = state->format;
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(format->name, "."), format->name);
    return sheet_visit(name, &format->layout, rows_of(given, format), take_row, state, why) &&
           end_table(state, name, warnings, why);
}

/* From the folder, or else from `given`. */
static bool fill(const char *folder, const recording *given, recording *data, FILE *warnings,
                 failure *why) {
    reading state = {.data = data};
    bool ok = true;
    for (size_t i = 0; ok && i < FORMAT_COUNT; i++) {
        begin_table(&state, &FORMATS[i]);
        ok = folder ? read_file(&state, folder, warnings, why)
                    : take_table(&state, given, warnings, why);
    }
    table_free(&state.robots);
    return ok;
}

bool recording_read(const char *folder, recording *data, FILE *warnings, failure *why) {
    return fill(folder, NULL, data, warnings, why);
}

bool recording_take(const recording *given, recording *data, FILE *warnings, failure *why) {
    return fill(NULL, given, data, warnings, why);
}

static const file_format *format_named(const char *name) {
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        if (strcmp(FORMATS[i].name, name) == 0)
            return &FORMATS[i];
    return NULL;
}

bool recording_read_file(const char *path, const char *name, recording *data, failure *why) {
    const file_format *format = format_named(name);
    if (!format)
        return FAIL(why, "a recording has no file %s", name);
    reading state = {.data = data, .alone = true};
    begin_table(&state, format);
    return sheet_read(path, &format->layout, take_row, &state, why);
}

const sheet_layout *recording_layout(const char *name) {
    const file_format *format = format_named(name);
    return format ? &format->layout : NULL;
}

/* Overwriting would lose a user's data, or mix two recordings. */
bool recording_make_folder(const recording *data, const char *folder, failure *why) {
    bool ok = folder_make(folder, why);
    for (size_t i = 0; ok && i < FORMAT_COUNT; i++) {
        file_path found;
        ok = (i && !rows_of(data, &FORMATS[i])->count) ||
             (folder_find(folder, FORMATS[i].name, &found, why) &&
              (!found.text[0] ||
               FAIL(why, "%s already holds a recording's %s; remove it or choose another folder",
                    folder, FORMATS[i].name)));
    }
    return ok;
}

bool recording_write(const recording *data, const char *folder, failure *why) {
    bool ok = recording_make_folder(data, folder, why);
    for (size_t i = 0; ok && i < FORMAT_COUNT; i++) {
        const table *rows = rows_of(data, &FORMATS[i]);
        file_path path;
        ok = !rows->count ||
             (path_join(folder, FORMATS[i].name, &path, why) &&
              sheet_write(path.text, &FORMATS[i].layout, rows->rows, rows->count, why));
    }
    return ok;
}
