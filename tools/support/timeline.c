#include "support/timeline.h"

#include <stdlib.h>

static int compare_entries(const void *left, const void *right) {
    const timeline_entry *a = left, *b = right;
    if (a->arrival_ns != b->arrival_ns)
        return COMPARE(a->arrival_ns, b->arrival_ns);
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->row, b->row);
}

/* Merges from the back, into the room that `entries` already has. */
static void merge(table *entries, const table *more) {
    timeline_entry *into = entries->rows;
    const timeline_entry *from = more->rows;
    size_t kept = entries->count, left = more->count;
    entries->count += left;
    for (size_t slot = entries->count; left > 0;) {
        const bool keep = kept > 0 && into[kept - 1].arrival_ns > from[left - 1].arrival_ns;
        into[--slot] = keep ? into[--kept] : from[--left];
    }
}

bool timeline_build(const recording *data, table *entries, failure *why) {
    const table *sources[ROW_KINDS] = {&data->imu, &data->heights, &data->ranges, &data->tdoa,
                                       &data->bearings};
    static const size_t ROW_SIZES[ROW_KINDS] = {sizeof(imu_row), sizeof(height_row),
                                                sizeof(range_row), sizeof(tdoa_row),
                                                sizeof(bearing_row)};
    size_t total = 1;
    for (int kind = 0; kind < ROW_KINDS; kind++)
        total += sources[kind]->count;
    *entries = (table){calloc(total, sizeof(timeline_entry)), 0, total};
    timeline_entry *scratch = malloc(total * sizeof *scratch);
    const bool allocated = entries->rows && scratch;
    for (int kind = 0; allocated && kind < ROW_KINDS; kind++) {
        table one_kind = {scratch, sources[kind]->count, total};
        for (size_t i = 0; i < one_kind.count; i++) {
            const void *row = (const char *)sources[kind]->rows + i * ROW_SIZES[kind];
            const row_stamp *stamp = row;
            scratch[i] = (timeline_entry){stamp->time_ns + stamp->delay_ns, (row_kind)kind, row};
        }
        table_sort(&one_kind, sizeof *scratch, compare_entries);
        merge(entries, &one_kind);
    }
    free(scratch);
    return allocated || FAIL(why, "out of memory");
}

int64_t timeline_first_frame(const table *entries, int64_t period_ns) {
    const timeline_entry *first = entries->rows;
    for (const timeline_entry *entry = first; entry < first + entries->count; entry++)
        if (entry->kind == ROW_BEARING)
            return first->arrival_ns + (entry->arrival_ns - first->arrival_ns) % period_ns;
    return first->arrival_ns;
}
