/* Only the per-robot filter tells of each measurement, but every filter counts verdicts by link.
 * So what a link's counters gain between two rows is dealt out among its ranges of that stretch,
 * the worst verdicts to the largest residuals. */
#include "support/range_watch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/geometry.h"

enum { VERDICTS = 3 };
static const int32_t WORST_FIRST[VERDICTS] = {DINEKF_REJECTED, DINEKF_REFLECTED, DINEKF_USED};

typedef struct {
    uint64_t link;
    const range_row *row;
    range_fit *fit;
} waiting_range;

typedef struct {
    uint64_t link;
    uint32_t counted[VERDICTS], gained[VERDICTS];
} tally;

static uint64_t link_key(uint32_t own_radio, uint32_t far_radio) {
    return (uint64_t)own_radio << 32 | far_radio;
}

static int compare_links(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int compare_worst_first(const void *a, const void *b) {
    const double left = ((const waiting_range *)a)->fit->residual,
                 right = ((const waiting_range *)b)->fit->residual;
    return COMPARE(isnan(right) ? 0 : fabs(right), isnan(left) ? 0 : fabs(left));
}

static tally *find_tally(const table *tallies, size_t sorted, uint64_t link) {
    return sorted ? bsearch(&link, tallies->rows, sorted, sizeof(tally), compare_links) : NULL;
}

bool range_watch_begin(range_watch *watch, failure *why) {
    const range_fit unjudged = {.residual = (double)NAN};
    for (size_t i = 0; i < watch->robots->data->ranges.count; i++)
        if (!TABLE_APPEND(watch->fits, unjudged, why))
            return false;
    return true;
}

bool range_watch_note(range_watch *watch, const range_row *row, failure *why) {
    const bool from_robot = team_owner(watch->robots, row->from);
    const waiting_range range = {
        from_robot ? link_key(row->from, row->to) : link_key(row->to, row->from), row,
        (range_fit *)watch->fits->rows +
            (row - (const range_row *)watch->robots->data->ranges.rows)};
    return TABLE_APPEND(&watch->waiting, range, why);
}

static void place_on(const pose_row *pose, const tag_row *tag, double place[3]) {
    double rotation[9];
    dinekf_so3_from_quaternion(pose->quaternion, rotation);
    rotate3(rotation, tag ? tag->lever_arm : (const double[3]){0}, place);
    for (int i = 0; i < 3; i++)
        place[i] += pose->position[i];
}

/* A robot's radio lies on the line through its last two rows. False if it has no such rows. */
static bool locate(const team *robots, uint32_t radio, int64_t time_ns, double place[3],
                   double *offset) {
    const recording *data = robots->data;
    const member *m = team_owner(robots, radio);
    if (!m) {
        const anchor_row *anchor = recording_anchor(data, radio);
        memcpy(place, anchor->position, sizeof anchor->position);
        *offset = anchor->offset;
        return robots->method->set_anchor;
    }
    const int64_t age_ns = m->newest.time_ns - time_ns;
    if (m->rows < 2 || age_ns < 0 || age_ns > NS_PER_S)
        return false;
    const tag_row *tag = recording_tag(data, radio);
    const double share = (double)age_ns / (double)(m->newest.time_ns - m->previous.time_ns);
    double before[3];
    place_on(&m->newest, tag, place);
    place_on(&m->previous, tag, before);
    for (int i = 0; i < 3; i++)
        place[i] += share * (before[i] - place[i]);
    *offset = tag ? tag->offset : 0;
    return true;
}

static double residual_of(const team *robots, const range_row *row) {
    double from[3], to[3], from_offset, to_offset;
    return locate(robots, row->from, row->stamp.time_ns, from, &from_offset) &&
                   locate(robots, row->to, row->stamp.time_ns, to, &to_offset)
               ? row->range - from_offset - to_offset - distance3(from, to)
               : (double)NAN;
}

/* New links go after the `sorted` ones. */
static bool count_link(table *tallies, size_t sorted, const dinekf_link *link, failure *why) {
    const tally fresh = {.link = link_key(link->own_radio, link->far_radio)};
    tally *known = find_tally(tallies, sorted, fresh.link);
    if (!known) {
        if (!TABLE_APPEND(tallies, fresh, why))
            return false;
        known = (tally *)tallies->rows + tallies->count - 1;
    }
    const uint32_t now[VERDICTS] = {link->rejected, link->reflected, link->used};
    for (int i = 0; i < VERDICTS; i++) {
        known->gained[i] = now[i] > known->counted[i] ? now[i] - known->counted[i] : 0;
        known->counted[i] = now[i];
    }
    return true;
}

static bool count_links(range_watch *watch, failure *why) {
    const team *robots = watch->robots;
    const member *first = robots->members.rows;
    const size_t sorted = watch->tallies.count;
    dinekf_link link = {.size = sizeof link};
    for (const member *m = first; robots->method->link && m < first + robots->members.count; m++)
        for (size_t i = 0; robots->method->link(robots, m, i, &link) == DINEKF_OK; i++)
            if ((link.kind == DINEKF_LINK_ANCHOR_RANGE || link.kind == DINEKF_LINK_PEER_RANGE) &&
                !count_link(&watch->tallies, sorted, &link, why))
                return false;
    table_sort(&watch->tallies, sizeof(tally), compare_links);
    return true;
}

static int32_t deal_verdict(tally *link) {
    for (int i = 0; link && i < VERDICTS; i++)
        if (link->gained[i]) {
            link->gained[i]--;
            return WORST_FIRST[i];
        }
    return 0;
}

bool range_watch_judge(range_watch *watch, int64_t time_ns, failure *why) {
    waiting_range *ranges = watch->waiting.rows;
    const size_t count = watch->waiting.count;
    if (!count)
        return true;
    if (!count_links(watch, why))
        return false;
    for (size_t i = 0; i < count; i++)
        ranges[i].fit->residual = residual_of(watch->robots, ranges[i].row);
    table_sort(&watch->waiting, sizeof *ranges, compare_worst_first);
    watch->waiting.count = 0;
    for (size_t i = 0; i < count; i++)
        if (ranges[i].row->stamp.time_ns > time_ns)
            ranges[watch->waiting.count++] = ranges[i];
        else
            ranges[i].fit->verdict =
                deal_verdict(find_tally(&watch->tallies, watch->tallies.count, ranges[i].link));
    return true;
}

void range_watch_free(range_watch *watch) {
    table_free(&watch->waiting);
    table_free(&watch->tallies);
}
