/* The network alone, over the whole team. */
#include "support/replay_neurio.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/geometry.h"
#include "support/timeline.h"

#define USUAL_FRAME_RATE 25.0 /* Hz */
#define SLOWEST_FRAME_RATE 10.0
#define FASTEST_FRAME_RATE 50.0

enum { STATUS_KINDS = 64 };

typedef struct {
    size_t rows, rough_rows;
    size_t samples;
    double force; /* the sum of the accelerometer's magnitudes */
} robot_tally;

typedef struct {
    const recording *data;
    table robots; /* of ids */
    table tags;   /* in order of id */
    robot_tally *tallies;
    uint32_t reference;
    dinekf_neurio *stream;
    size_t frames, unused, refusals[STATUS_KINDS];
} network_replay;

/* The robot that is, or carries, this radio. False for an anchor. */
static bool find_radio(const network_replay *replay, uint32_t radio, uint32_t *robot,
                       const double **lever_arm) {
    const ptrdiff_t place = find_id(&replay->tags, sizeof(tag_row), radio);
    const tag_row *tag = place < 0 ? NULL : (const tag_row *)replay->tags.rows + place;
    *robot = tag ? tag->robot : radio;
    *lever_arm = tag ? tag->lever_arm : NULL;
    return find_id(&replay->robots, sizeof(uint32_t), *robot) >= 0;
}

static void deliver(network_replay *replay, const timeline_entry *entry) {
    const int64_t time_ns = ((const row_stamp *)entry->row)->time_ns;
    const range_row *range = entry->row;
    uint32_t from, to;
    const double *from_arm, *to_arm;
    dinekf_status status = DINEKF_OK;
    if (entry->kind == ROW_IMU) {
        const imu_row *row = entry->row;
        status = dinekf_neurio_add_imu(replay->stream, time_ns, row->robot, row->gyro, row->accel);
    } else if (entry->kind == ROW_BEARING) {
        const bearing_row *row = entry->row;
        const double *d = row->direction, length = sqrt(dot3(d, d));
        status = dinekf_neurio_add_bearing(replay->stream, time_ns, row->from, row->to,
                                           (double[]){d[0] / length, d[1] / length, d[2] / length});
    } else if (entry->kind == ROW_RANGE && find_radio(replay, range->from, &from, &from_arm) &&
               find_radio(replay, range->to, &to, &to_arm)) {
        status = dinekf_neurio_add_range(replay->stream, time_ns, from, to, range->range, from_arm,
                                         to_arm);
    } else {
        replay->unused++;
    }
    replay->refusals[status % STATUS_KINDS]++;
}

estimate_row row_of_neurio_pose(const dinekf_neurio_pose *pose, uint32_t robot) {
    static const int UPPER[6] = {0, 1, 2, 4, 5, 8};
    estimate_row row = {.pose = {.time_ns = pose->time_ns, .robot = robot}};
    memcpy(row.pose.position, pose->position, sizeof pose->position);
    memcpy(row.pose.quaternion, pose->quaternion, sizeof pose->quaternion);
    for (int k = 0; k < 6; k++) {
        row.position_covariance[k] = pose->position_covariance[UPPER[k]];
        row.rotation_covariance[k] = pose->rotation_covariance[UPPER[k]];
    }
    return row;
}

static bool write_rows(network_replay *replay, table *estimates, failure *why) {
    replay->frames++;
    for (size_t i = 0; i < replay->robots.count; i++) {
        const uint32_t id = ((const uint32_t *)replay->robots.rows)[i];
        dinekf_neurio_pose pose = {.size = sizeof pose};
        if (dinekf_neurio_get_pose(replay->stream, id, &pose) ||
            pose.placement == DINEKF_NEURIO_UNPLACED)
            continue;
        const estimate_row row = row_of_neurio_pose(&pose, id);
        replay->tallies[i].rows++;
        replay->tallies[i].rough_rows += pose.placement == DINEKF_NEURIO_ROUGH;
        if (!TABLE_APPEND(estimates, row, why))
            return false;
    }
    return true;
}

/* Frames keep time with the first bearing, since a camera's stamps tend to recur. */
static int64_t first_frame_ns(const table *timeline, int64_t period_ns) {
    const timeline_entry *entries = timeline->rows, *bearing = entries;
    while (bearing->kind != ROW_BEARING)
        bearing++;
    return entries->arrival_ns + (bearing->arrival_ns - entries->arrival_ns) % period_ns;
}

static bool play(network_replay *replay, const table *timeline, int64_t period_ns,
                 const replay_options *options, table *estimates, failure *why) {
    const timeline_entry *entries = timeline->rows;
    size_t next = 0;
    for (int64_t now_ns = first_frame_ns(timeline, period_ns);
         now_ns <= entries[timeline->count - 1].arrival_ns; now_ns += period_ns) {
        for (; next < timeline->count && entries[next].arrival_ns <= now_ns; next++)
            deliver(replay, &entries[next]);
        if (dinekf_neurio_step(replay->stream, now_ns, replay->reference) == DINEKF_OK) {
            if (!write_rows(replay, estimates, why))
                return false;
        } else if (next < timeline->count) { /* no IMU is running, so skip ahead */
            now_ns += (entries[next].arrival_ns - 1 - now_ns) / period_ns * period_ns;
        }
        if (options->progress)
            options->progress((double)next / (double)timeline->count);
    }
    return true;
}

static int compare_pairs(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void drop_repeats(table *pairs) {
    table_sort(pairs, sizeof(uint64_t), compare_pairs);
    uint64_t *keys = pairs->rows;
    size_t kept = 0;
    for (size_t i = 0; i < pairs->count; i++)
        if (kept == 0 || keys[i] != keys[kept - 1])
            keys[kept++] = keys[i];
    pairs->count = kept;
}

/* The ordered pairs that ever measure each other, so that a sparse team gets a small stream. */
static bool count_links(const recording *data, size_t robots, size_t *links, failure *why) {
    enum { SMALL_TEAM = 128 };
    *links = robots * (robots - 1);
    if (robots <= SMALL_TEAM)
        return true;
    table pairs = {0};
    bool done = true;
    const bearing_row *bearings = data->bearings.rows;
    const range_row *ranges = data->ranges.rows;
    for (size_t i = 0; done && i < data->bearings.count; i++) {
        const uint64_t key = (uint64_t)bearings[i].from << 32 | bearings[i].to;
        done = TABLE_APPEND(&pairs, key, why);
    }
    for (size_t i = 0; done && i < data->ranges.count; i++) {
        const uint64_t key = (uint64_t)ranges[i].from << 32 | ranges[i].to;
        done = TABLE_APPEND(&pairs, key, why);
    }
    drop_repeats(&pairs);
    *links = pairs.count < *links ? pairs.count : *links;
    table_free(&pairs);
    return done;
}

/* The network would follow an accelerometer in the wrong unit to a wrong place. */
static bool check_accelerometers(network_replay *replay, failure *why) {
    for (size_t i = 0; i < replay->data->imu.count; i++) {
        const imu_row *row = (const imu_row *)replay->data->imu.rows + i;
        robot_tally *tally =
            &replay->tallies[find_id(&replay->robots, sizeof(uint32_t), row->robot)];
        tally->force += fmin(sqrt(dot3(row->accel, row->accel)), 10 * STANDARD_GRAVITY);
        tally->samples++;
    }
    for (size_t i = 0; i < replay->robots.count; i++) {
        const double mean = replay->tallies[i].force / (double)replay->tallies[i].samples;
        if (mean < STANDARD_GRAVITY / 3 || mean > 5 * STANDARD_GRAVITY)
            return FAIL(why,
                        "robot %u's accelerometer reads %.3g on average; it must be in m/s^2, "
                        "with gravity left in",
                        ((const uint32_t *)replay->robots.rows)[i], mean);
    }
    return true;
}

static bool gather_team(network_replay *replay, const replay_options *options, failure *why) {
    const recording *data = replay->data;
    if (!recording_robots(data, &replay->robots, why))
        return false;
    if (replay->robots.count < 2 || data->bearings.count == 0)
        return FAIL(why,
                    "the network needs two or more robots with IMUs, and bearings between them");
    replay->reference =
        options->has_reference ? options->reference : *(const uint32_t *)replay->robots.rows;
    if (find_id(&replay->robots, sizeof(uint32_t), replay->reference) < 0)
        return FAIL(why, "the reference, %u, is no robot of the recording", replay->reference);
    for (size_t i = 0; i < data->tags.count; i++)
        if (!TABLE_APPEND(&replay->tags, ((const tag_row *)data->tags.rows)[i], why))
            return false;
    table_sort(&replay->tags, sizeof(tag_row), compare_ids);
    replay->tallies = calloc(replay->robots.count, sizeof *replay->tallies);
    return replay->tallies ? check_accelerometers(replay, why) : FAIL(why, "out of memory");
}

static bool open_stream(network_replay *replay, const replay_options *options,
                        dinekf_neurio_weights **weights, failure *why) {
    size_t links;
    if (!count_links(replay->data, replay->robots.count, &links, why))
        return false;
    char cause[sizeof why->message / 2];
    if (options->weights &&
        dinekf_neurio_weights_from_file(options->weights, weights, cause, sizeof cause))
        return FAIL(why, "the weights are unusable: %s", cause);
    dinekf_status status = options->weights ? DINEKF_OK : dinekf_neurio_weights_default(weights);
    if (!status)
        status = dinekf_neurio_create(*weights, replay->robots.count, links, &replay->stream);
    if (status)
        return FAIL(why, "no stream for %zu robots and %zu links: %s", replay->robots.count, links,
                    dinekf_status_message(status));
    for (size_t i = 0; i < options->setting_count; i++) {
        const setting_choice *choice = &options->settings[i];
        status = dinekf_neurio_set(replay->stream, choice->name, choice->value);
        if (status)
            return FAIL(why, "setting %s: %s", choice->name, dinekf_status_message(status));
    }
    return true;
}

static bool report(const network_replay *replay, FILE *out, failure *why) {
    size_t placed = 0;
    for (size_t i = 0; i < replay->robots.count; i++) {
        const robot_tally *tally = &replay->tallies[i];
        const size_t sure = tally->rows - tally->rough_rows;
        placed += tally->rows > 0;
        if (out && 10 * sure < 9 * replay->frames)
            (void)fprintf(out,
                          "warning: of %zu frames, robot %u was unplaced in %zu and rough in %zu\n",
                          replay->frames, ((const uint32_t *)replay->robots.rows)[i],
                          replay->frames - tally->rows, tally->rough_rows);
    }
    for (dinekf_status status = 1; out && status < STATUS_KINDS; status++)
        if (replay->refusals[status])
            (void)fprintf(out, "warning: %zu measurements were refused: %s\n",
                          replay->refusals[status], dinekf_status_message(status));
    if (out && replay->unused)
        (void)fprintf(out,
                      "warning: the network has no use for %zu heights and anchor measurements\n",
                      replay->unused);
    if (out)
        (void)fprintf(out, "%zu frames, in the body frame of robot %u\n", replay->frames,
                      replay->reference);
    return placed > 1 ||
           FAIL(why, "no bearing ties any robot to the reference, %u", replay->reference);
}

static bool run(const recording *data, const replay_options *options, table *estimates,
                failure *why) {
    const double rate = options->output_rate > 0 ? options->output_rate : USUAL_FRAME_RATE;
    if (rate < SLOWEST_FRAME_RATE || rate > FASTEST_FRAME_RATE)
        return FAIL(why, "the network runs at %g to %g Hz, not %g", SLOWEST_FRAME_RATE,
                    FASTEST_FRAME_RATE, rate);
    network_replay replay = {.data = data};
    dinekf_neurio_weights *weights = NULL;
    table timeline = {0};
    const bool done = gather_team(&replay, options, why) &&
                      open_stream(&replay, options, &weights, why) &&
                      timeline_build(data, &timeline, why) &&
                      play(&replay, &timeline, llround(NS_PER_S / rate), options, estimates, why) &&
                      report(&replay, options->summary, why);
    dinekf_neurio_destroy(replay.stream);
    dinekf_neurio_weights_destroy(weights);
    table_free(&timeline);
    table_free(&replay.robots);
    table_free(&replay.tags);
    free(replay.tallies);
    return done;
}

const replay_method REPLAY_NEURIO = {
    "neurio", "the network alone, with no anchors and no start; the reference robot's frame", true,
    dinekf_neurio_describe_setting, run};
