#include "support/team.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/range_watch.h"

static const uint32_t UNIT_FAULTS = DINEKF_FAULT_ACCEL_ZERO | DINEKF_FAULT_ACCEL_IN_G |
                                    DINEKF_FAULT_ACCEL_SCALE | DINEKF_FAULT_GYRO_IN_DEGREES;

member *team_owner(const team *robots, uint32_t radio) {
    const tag_row *tag = robots->data->tags.count ? recording_tag(robots->data, radio) : NULL;
    const ptrdiff_t index = find_id(&robots->members, sizeof(member), tag ? tag->robot : radio);
    return index < 0 ? NULL : (member *)robots->members.rows + index;
}

void team_note(const team *robots, const timeline_entry *entry, dinekf_status status) {
    if (!status)
        return;
    member *from = team_owner(robots, ends_of(entry).from),
           *m = from ? from : team_owner(robots, ends_of(entry).to);
    if (m)
        member_note(m, status);
}

static bool gather_members(team *robots, failure *why) {
    const recording *data = robots->data;
    table ids = {0};
    bool ok = data->imu.count ? recording_robots(data, &ids, why)
                              : FAIL(why, "the recording has no IMU samples");
    for (size_t i = 0; ok && i < ids.count; i++) {
        const member fresh = {((const uint32_t *)ids.rows)[i], .last_imu_ns = INT64_MIN,
                              .previous_imu_ns = INT64_MIN / 2};
        ok = TABLE_APPEND(&robots->members, fresh, why);
    }
    table_free(&ids);
    for (size_t i = 0; ok && i < data->imu.count; i++) {
        const imu_row *row = (const imu_row *)data->imu.rows + i;
        member *m = team_owner(robots, row->robot);
        m->last_imu_ns = row->stamp.time_ns > m->last_imu_ns ? row->stamp.time_ns : m->last_imu_ns;
        m->samples++;
    }
    return ok;
}

static dinekf_status start_from(team *robots, const start_row *row) {
    dinekf_start start = {sizeof start, .position_sigma = row->position_sigma,
                          .rotation_sigma = row->rotation_sigma,
                          .velocity_sigma = row->velocity_sigma};
    memcpy(start.position, row->position, sizeof start.position);
    memcpy(start.quaternion, row->quaternion, sizeof start.quaternion);
    memcpy(start.velocity, row->velocity, sizeof start.velocity);
    return robots->method->start(robots, row->robot, &start);
}

static bool set_up(team *robots, failure *why) {
    const team_method *method = robots->method;
    const recording *data = robots->data;
    const setting_choice *settings = robots->options->settings;
    const anchor_row *anchors = data->anchors.rows;
    const tag_row *tags = data->tags.rows;
    const start_row *starts = data->starts.rows;
    dinekf_status status;
    if (robots->options->threads) /* a method without threads refuses this, harmlessly */
        method->set(robots, "threads", fmin(robots->options->threads, DINEKF_NEURIO_MAX_THREADS));
    for (size_t i = 0; i < robots->options->setting_count; i++)
        if ((status = method->set(robots, settings[i].name, settings[i].value)))
            return FAIL(why, "setting %s to %g for this method: %s", settings[i].name,
                        settings[i].value, dinekf_status_message(status));
    for (size_t i = 0; method->set_anchor && i < data->anchors.count; i++)
        if ((status = method->set_anchor(robots, &anchors[i])))
            return FAIL(why, "anchors.csv, anchor %u: %s", anchors[i].anchor,
                        dinekf_status_message(status));
    for (size_t i = 0; method->set_tag && i < data->tags.count; i++)
        if ((status = method->set_tag(robots, &tags[i])))
            return FAIL(why, "tags.csv, tag %u: %s", tags[i].tag, dinekf_status_message(status));
    for (size_t i = 0; method->start && i < data->starts.count; i++)
        if ((status = start_from(robots, &starts[i])))
            return FAIL(why, "start.csv, robot %u: %s", starts[i].robot,
                        dinekf_status_message(status));
    return true;
}

typedef struct {
    int64_t next_ns, period_ns, next_check_ns;
    table *estimates;
    range_watch watch; /* unused while it has no table of fits */
} row_writer;

static void check_units(const team *robots, member *m) {
    dinekf_health health = {.size = sizeof health};
    robots->method->health(robots, m, &health);
    m->checks++;
    m->unit_faults += (health.faults & UNIT_FAULTS) != 0;
    m->unit_fault = health.faults & UNIT_FAULTS ? health.faults & UNIT_FAULTS : m->unit_fault;
}

static bool write_row(team *robots, member *m, row_writer *out, failure *why) {
    dinekf_estimate estimate;
    estimate.size = sizeof estimate;
    if (robots->method->estimate(robots, m, out->next_ns, &estimate) != DINEKF_OK)
        return true;
    const estimate_row row = row_of_estimate(&estimate, m->id);
    m->rows++;
    m->network_rows += (estimate.validity & DINEKF_FROM_NETWORK) != 0;
    m->previous = m->newest;
    m->newest = row.pose;
    return robots->options->writer ? results_writer_add(robots->options->writer, &row, why)
                                   : TABLE_APPEND(out->estimates, row, why);
}

/* Writes the rows that are due before `time_ns`, and skips stretches in which no IMU runs. */
static bool write_rows_before(team *robots, row_writer *out, int64_t time_ns, failure *why) {
    member *first = robots->members.rows, *end = first + robots->members.count;
    for (; out->next_ns < time_ns; out->next_ns += out->period_ns) {
        const int64_t now_ns = out->next_ns;
        const bool is_check = now_ns >= out->next_check_ns;
        bool any_running = false;
        robots->method->prepare_rows(robots, now_ns);
        for (member *m = first; m < end; m++) {
            if (now_ns > m->last_imu_ns + out->period_ns || now_ns - m->previous_imu_ns > NS_PER_S)
                continue;
            any_running = true;
            if (is_check)
                check_units(robots, m);
            if (!write_row(robots, m, out, why))
                return false;
        }
        if (!range_watch_judge(&out->watch, now_ns, why))
            return false;
        out->next_check_ns = is_check ? now_ns + NS_PER_S : out->next_check_ns;
        if (!any_running)
            out->next_ns += (time_ns - 1 - now_ns) / out->period_ns * out->period_ns;
    }
    return true;
}

static void note_sample(const team *robots, const imu_row *row) {
    member *m = team_owner(robots, row->robot);
    m->slow_samples += row->stamp.time_ns - m->previous_imu_ns > NS_PER_S / 2;
    m->previous_imu_ns = row->stamp.time_ns;
}

static bool take_moment(team *robots, const table *moment, range_watch *watch, failure *why) {
    const timeline_entry *first = moment->rows, *end = first + moment->count;
    for (const timeline_entry *entry = first; entry < end; entry++) {
        if (entry->kind == ROW_IMU)
            note_sample(robots, entry->row);
        if (entry->kind == ROW_RANGE && watch->fits && !range_watch_note(watch, entry->row, why))
            return false;
    }
    return robots->method->take(robots, first, end, why);
}

static bool play(team *robots, timeline *line, table *estimates, failure *why) {
    const replay_options *options = robots->options;
    const int64_t period_ns = llround(
        NS_PER_S / (options->output_rate > 0 ? options->output_rate : robots->method->usual_rate));
    replay_details *details = options->details;
    row_writer out = {robots->method->keeps_camera_time ? timeline_first_frame(line, period_ns)
                                                        : line->next_ns,
                      period_ns,
                      line->next_ns + NS_PER_S / 5,
                      estimates,
                      {robots, .fits = details && details->wants_fits ? &details->fits : NULL}};
    bool ok = !out.watch.fits || range_watch_begin(&out.watch, why);
    int64_t now_ns = line->next_ns;
    for (size_t reported = 0; ok && line->next_ns != TIMELINE_END;) {
        now_ns = line->next_ns;
        ok = write_rows_before(robots, &out, now_ns, why) && timeline_take(line, why) &&
             take_moment(robots, &line->moment, &out.watch, why);
        if (options->progress && line->taken - reported > 5000) {
            reported = line->taken;
            options->progress((double)line->taken / (double)line->total);
        }
    }
    ok = ok && write_rows_before(robots, &out, now_ns + 1, why);
    range_watch_free(&out.watch);
    return ok;
}

/* The run's rows, which end the table, came in order of time. Each one's place is known from the
 * robots' counts, so they are moved there without a sort or a second table. */
static bool group_by_robot(const team *robots, table *estimates, failure *why) {
    const member *members = robots->members.rows;
    size_t count = 0;
    for (size_t i = 0; i < robots->members.count; i++)
        count += members[i].rows;
    size_t *places = calloc(count + robots->members.count + 1, sizeof *places);
    if (!places)
        return FAIL(why, "out of memory");
    size_t *next = places + count;
    for (size_t i = 1; i < robots->members.count; i++)
        next[i] = next[i - 1] + members[i - 1].rows;
    estimate_row *rows = (estimate_row *)estimates->rows + (estimates->count - count);
    for (size_t i = 0; i < count; i++)
        places[i] = next[member_index(robots, team_owner(robots, rows[i].pose.robot))]++;
    for (size_t i = 0; i < count; i++)
        while (places[i] != i) {
            const size_t place = places[i];
            const estimate_row displaced = rows[place];
            rows[place] = rows[i];
            rows[i] = displaced;
            places[i] = places[place];
            places[place] = place;
        }
    free(places);
    return true;
}

bool team_replay(const team_method *method, const recording *data, const replay_options *options,
                 table *estimates, failure *why) {
    team robots = {data, options, method, {0}, NULL};
    timeline line = {0};
    bool ok = gather_members(&robots, why) && method->create(&robots, why) &&
              set_up(&robots, why) && timeline_open(data, &line, why) &&
              play(&robots, &line, estimates, why);
    if (ok && options->summary)
        team_report(&robots, options->summary);
    ok = ok && team_check_imus(&robots, why) && method->check(&robots, why) &&
         (!options->details || team_describe(&robots, options->details, why)) &&
         (options->writer || group_by_robot(&robots, estimates, why));
    if (robots.state)
        method->destroy(&robots);
    table_free(&robots.members);
    timeline_close(&line);
    return ok;
}
