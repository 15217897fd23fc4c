/* What a run tells its user about each robot. */
#include <math.h>

#include "support/team.h"

enum { MOST_REPORTED = 12 };

static dinekf_health health_of(const team *robots, const member *m) {
    dinekf_health health = {.size = sizeof health};
    robots->method->health(robots, m, &health);
    return health;
}

static uint32_t lowest_flag(uint32_t flags) {
    return flags & (0 - flags);
}

bool team_check_imus(const team *robots, failure *why) {
    const member *first = robots->members.rows;
    for (const member *m = first; m < first + robots->members.count; m++) {
        if (2 * m->slow_samples > m->samples)
            return FAIL(
                why,
                "imu.csv: robot %u's samples are over half a second apart; time must be in seconds",
                m->id);
        if (2 * (m->refusals[DINEKF_BAD_IMU] + m->refusals[DINEKF_OUT_OF_BOUNDS]) > m->samples)
            return FAIL(why, "imu.csv, robot %u: %s", m->id, dinekf_status_message(DINEKF_BAD_IMU));
        if (5 * m->unit_faults > m->checks)
            return FAIL(why, "imu.csv, robot %u: %s", m->id,
                        dinekf_fault_message(lowest_flag(m->unit_fault)));
    }
    return true;
}

bool team_check_placed(const team *robots, failure *why) {
    const member *first = robots->members.rows;
    for (const member *m = first; m < first + robots->members.count; m++)
        if (m->rows)
            return true;
    if (first->refusals[DINEKF_BAD_RANGE] > 0)
        return FAIL(why, "no robot could be placed: ranges.csv has ranges of over 10 km; they must "
                         "be in metres");
    if (!robots->data->anchors.count && !robots->data->starts.count)
        return FAIL(why, "no robot could be placed: this method needs anchors.csv or start.csv");
    return FAIL(why, "no robot could be placed; robot %u: %s", first->id,
                dinekf_waiting_message(lowest_flag(health_of(robots, first).waiting)));
}

static void report_links(const team *robots, const member *m, FILE *out) {
    dinekf_link link = {.size = sizeof link};
    size_t used = 0, reflected = 0, rejected = 0;
    for (size_t i = 0; robots->method->link(robots, m, i, &link) == DINEKF_OK; i++) {
        used += link.used;
        reflected += link.reflected;
        rejected += link.rejected;
    }
    fprintf(out, "  measurements: %zu fitted, %zu reflected, %zu rejected\n", used, reflected,
            rejected);
    for (size_t i = 0; robots->method->link(robots, m, i, &link) == DINEKF_OK; i++) {
        const uint32_t missed = link.reflected + link.rejected;
        if (missed <= link.used || missed < 10)
            continue;
        if (link.kind == DINEKF_LINK_HEIGHT)
            fprintf(out, "  warning: heights");
        else
            fprintf(out, "  warning: link %u to %u", link.own_radio, link.far_radio);
        fprintf(out, ": %u of %u did not fit; the last were off by %+.2f\n", missed,
                missed + link.used, link.mean_residual);
    }
}

static void report_member(const team *robots, const member *m, const dinekf_health *h, FILE *out) {
    fprintf(out, "robot %u: %zu rows; at the end position %s, heading %s%s", m->id, m->rows,
            h->validity & DINEKF_POSITION_VALID ? "valid" : "invalid",
            h->validity & DINEKF_HEADING_VALID ? "valid" : "invalid",
            h->validity & DINEKF_DEAD_RECKONING ? ", dead reckoning" : "");
    if (h->range_sigma > 0) {
        fprintf(out, "; %u resets; range noise %.3f m, lasting %.3f m\n", h->resets, h->range_sigma,
                h->range_lasting_sigma);
        report_links(robots, m, out);
        if (20 * m->network_rows > m->rows)
            fprintf(out, "  %zu rows are the network's alone\n", m->network_rows);
    } else {
        fputc('\n', out);
    }
    if (h->waiting)
        fprintf(out, "  %s%s\n", m->rows ? "" : "warning: never placed: ",
                dinekf_waiting_message(lowest_flag(h->waiting)));
    if (h->imu_gaps)
        fprintf(out, "  warning: %u gaps in its IMU samples\n", h->imu_gaps);
    if (m->unit_faults)
        fprintf(out, "  warning: for about %zu s, %s\n", m->unit_faults,
                dinekf_fault_message(lowest_flag(m->unit_fault)));
    for (dinekf_status status = 1; status < STATUS_CODES; status++)
        if (m->refusals[status] && status != DINEKF_NOT_READY)
            fprintf(out, "  warning: refused %zu inputs: %s\n", m->refusals[status],
                    dinekf_status_message(status));
}

/* In a large team, robots that ended with a valid position give way to those that did not. */
void team_report(const team *robots, FILE *out) {
    const member *first = robots->members.rows;
    size_t shown = 0, valid = 0;
    for (const member *m = first; m < first + robots->members.count; m++) {
        const dinekf_health health = health_of(robots, m);
        const bool is_valid = health.validity & DINEKF_POSITION_VALID;
        valid += is_valid;
        if (shown < MOST_REPORTED && (robots->members.count <= MOST_REPORTED || !is_valid)) {
            report_member(robots, m, &health, out);
            shown++;
        }
    }
    if (shown < robots->members.count)
        fprintf(out, "%zu of %zu robots ended with a valid position\n", valid,
                robots->members.count);
}

bool team_describe(const team *robots, replay_details *details, failure *why) {
    const member *first = robots->members.rows;
    for (const member *m = first; m < first + robots->members.count; m++) {
        robot_ending ending = {m->id, 0, health_of(robots, m)};
        dinekf_link link = {.size = sizeof link};
        for (; robots->method->link && !robots->method->link(robots, m, ending.link_count, &link);
             ending.link_count++)
            if (!TABLE_APPEND(&details->links, link, why))
                return false;
        if (!TABLE_APPEND(&details->endings, ending, why))
            return false;
    }
    return true;
}

void replay_details_free(replay_details *details) {
    table_free(&details->endings);
    table_free(&details->links);
    table_free(&details->fits);
}
