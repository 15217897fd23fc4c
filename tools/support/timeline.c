#include "support/timeline.h"

#include <stdlib.h>

static int64_t arrival_of(const row_stamp *stamp) {
    return stamp->time_ns + stamp->delay_ns;
}

static const row_stamp *row_at(const timeline_source *source, size_t index) {
    return source->order
               ? source->order[index]
               : (const row_stamp *)((const char *)source->rows->rows + index * source->row_size);
}

static int compare_arrivals(const void *left, const void *right) {
    const row_stamp *a = *(const row_stamp *const *)left, *b = *(const row_stamp *const *)right;
    return arrival_of(a) != arrival_of(b) ? COMPARE(arrival_of(a), arrival_of(b)) : COMPARE(a, b);
}

static bool put_in_order(timeline_source *source, failure *why) {
    const size_t count = source->rows->count;
    size_t in_order = 1;
    while (in_order < count &&
           arrival_of(row_at(source, in_order - 1)) <= arrival_of(row_at(source, in_order)))
        in_order++;
    if (in_order >= count)
        return true;
    const row_stamp **order = malloc(count * sizeof(const row_stamp *));
    if (!order)
        return FAIL(why, "out of memory");
    for (size_t i = 0; i < count; i++)
        order[i] = row_at(source, i);
    qsort(order, count, sizeof(const row_stamp *), compare_arrivals);
    source->order = order;
    return true;
}

static void look_ahead(timeline_source *source) {
    source->next_ns = source->taken < source->rows->count
                          ? arrival_of(row_at(source, source->taken))
                          : TIMELINE_END;
}

static int64_t earliest(const timeline *line) {
    int64_t time_ns = TIMELINE_END;
    for (int kind = 0; kind < ROW_KINDS; kind++)
        time_ns = line->sources[kind].next_ns < time_ns ? line->sources[kind].next_ns : time_ns;
    return time_ns;
}

bool timeline_open(const recording *data, timeline *line, failure *why) {
    *line =
        (timeline){.sources = {[ROW_IMU] = {&data->imu, .row_size = sizeof(imu_row)},
                               [ROW_HEIGHT] = {&data->heights, .row_size = sizeof(height_row)},
                               [ROW_RANGE] = {&data->ranges, .row_size = sizeof(range_row)},
                               [ROW_TDOA] = {&data->tdoa, .row_size = sizeof(tdoa_row)},
                               [ROW_BEARING] = {&data->bearings, .row_size = sizeof(bearing_row)}}};
    for (timeline_source *source = line->sources; source < line->sources + ROW_KINDS; source++) {
        if (!put_in_order(source, why))
            return false;
        look_ahead(source);
        line->total += source->rows->count;
    }
    line->next_ns = earliest(line);
    return true;
}

void timeline_close(timeline *line) {
    for (int kind = 0; kind < ROW_KINDS; kind++)
        free(line->sources[kind].order);
    table_free(&line->moment);
}

bool timeline_take(timeline *line, failure *why) {
    line->moment.count = 0;
    for (int kind = 0; kind < ROW_KINDS; kind++)
        for (timeline_source *source = &line->sources[kind]; source->next_ns == line->next_ns;
             look_ahead(source)) {
            timeline_entry *entry = table_room(&line->moment, 1, sizeof *entry, why);
            if (!entry)
                return false;
            *entry =
                (timeline_entry){line->next_ns, (row_kind)kind, row_at(source, source->taken++)};
            line->moment.count++;
        }
    line->taken += line->moment.count;
    line->next_ns = earliest(line);
    return true;
}

int64_t timeline_first_frame(const timeline *line, int64_t period_ns) {
    const int64_t bearing_ns = line->sources[ROW_BEARING].next_ns;
    return line->next_ns +
           (bearing_ns == TIMELINE_END ? 0 : (bearing_ns - line->next_ns) % period_ns);
}
