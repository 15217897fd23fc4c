#include "support/team.h"

#include <math.h>
#include <string.h>

member *team_owner(const team *robots, uint32_t radio) {
    const ptrdiff_t tag = find_id(&robots->data->tags, sizeof(tag_row), radio);
    const uint32_t id = tag < 0 ? radio : ((const tag_row *)robots->data->tags.rows)[tag].robot;
    const ptrdiff_t index = find_id(&robots->members, sizeof(member), id);
    return index < 0 ? NULL : (member *)robots->members.rows + index;
}

static double late_window(const replay_options *options) {
    double window = 0.2;
    for (size_t i = 0; i < options->setting_count; i++)
        window = strcmp(options->settings[i].name, "late_window") == 0 ? options->settings[i].value
                                                                       : window;
    return window;
}

static void survey(team *robots) {
    const recording *data = robots->data;
    for (size_t i = 0; i < data->imu.count; i++) {
        const imu_row *row = (const imu_row *)data->imu.rows + i;
        member *m = team_owner(robots, row->robot);
        m->last_imu_ns = row->stamp.time_ns > m->last_imu_ns ? row->stamp.time_ns : m->last_imu_ns;
        m->samples++;
    }
    for (size_t i = 0; i < data->tags.count; i++)
        team_owner(robots, ((const tag_row *)data->tags.rows)[i].robot)->capacity.tags++;
}

static bool set_up(const recording *data, const replay_options *options, member *m, failure *why) {
    /* Room for 10000 inputs a second. */
    m->capacity.history = (uint32_t)(20000 * fmin(fmax(late_window(options), 0.02), 5));
    m->capacity.anchors = (uint32_t)data->anchors.count;
    m->capacity.peers = 64;
    m->capacity.links = 256;
    dinekf_status status = dinekf_filter_create(m->id, &m->capacity, &m->filter);
    if (status)
        return FAIL(why, "robot %u, with %u tags: %s", m->id, m->capacity.tags,
                    dinekf_status_message(status));
    for (const setting_choice *s = options->settings;
         s && s < options->settings + options->setting_count; s++)
        if ((status = dinekf_filter_set(m->filter, s->name, s->value)))
            return FAIL(why, "setting %s to %g: %s", s->name, s->value,
                        dinekf_status_message(status));
    for (size_t i = 0; i < data->anchors.count; i++) {
        const anchor_row *row = (const anchor_row *)data->anchors.rows + i;
        if ((status = dinekf_filter_set_anchor(m->filter, row->anchor, row->position)) ||
            (status = dinekf_filter_set_offset(m->filter, row->anchor, row->offset)))
            return FAIL(why, "anchors.csv, anchor %u: %s", row->anchor,
                        dinekf_status_message(status));
    }
    return true;
}

static dinekf_start start_of_row(const start_row *row) {
    dinekf_start start = {sizeof start, .position_sigma = row->position_sigma,
                          .rotation_sigma = row->rotation_sigma,
                          .velocity_sigma = row->velocity_sigma};
    memcpy(start.position, row->position, sizeof start.position);
    memcpy(start.quaternion, row->quaternion, sizeof start.quaternion);
    memcpy(start.velocity, row->velocity, sizeof start.velocity);
    return start;
}

static bool add_tags_and_starts(const team *robots, failure *why) {
    const recording *data = robots->data;
    dinekf_status status;
    for (size_t i = 0; i < data->tags.count; i++) {
        const tag_row *row = (const tag_row *)data->tags.rows + i;
        dinekf_filter *filter = team_owner(robots, row->robot)->filter;
        if ((status = dinekf_filter_set_tag(filter, row->tag, row->lever_arm)) ||
            (status = dinekf_filter_set_offset(filter, row->tag, row->offset)))
            return FAIL(why, "tags.csv, tag %u: %s", row->tag, dinekf_status_message(status));
    }
    for (size_t i = 0; i < data->starts.count; i++) {
        const start_row *row = (const start_row *)data->starts.rows + i;
        const dinekf_start start = start_of_row(row);
        if ((status = dinekf_filter_start(team_owner(robots, row->robot)->filter, &start)))
            return FAIL(why, "start.csv, robot %u: %s", row->robot, dinekf_status_message(status));
    }
    return true;
}

bool team_create(const recording *data, const replay_options *options, team *robots, failure *why) {
    table ids = {0};
    *robots = (team){.data = data};
    bool ok = recording_robots(data, &ids, why);
    for (size_t i = 0; ok && i < ids.count; i++) {
        const member fresh = {((const uint32_t *)ids.rows)[i],
                              .capacity = {.size = sizeof(dinekf_capacity)},
                              .last_imu_ns = INT64_MIN, .previous_imu_ns = INT64_MIN / 2};
        ok = TABLE_APPEND(&robots->members, fresh, why);
    }
    table_free(&ids);
    if (ok)
        survey(robots);
    for (size_t i = 0; ok && i < robots->members.count; i++)
        ok = set_up(data, options, (member *)robots->members.rows + i, why);
    return ok && add_tags_and_starts(robots, why);
}

void team_destroy(team *robots) {
    for (size_t i = 0; i < robots->members.count; i++)
        dinekf_filter_destroy(((member *)robots->members.rows)[i].filter);
    table_free(&robots->members);
}
