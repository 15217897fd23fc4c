#include "support/recording.h"

#include <stdlib.h>

void recording_free(recording *data) {
    table *tables[] = {&data->imu,     &data->ranges,  &data->tdoa, &data->bearings,
                       &data->heights, &data->anchors, &data->tags, &data->starts};
    for (size_t i = 0; i < sizeof tables / sizeof(table *); i++)
        table_free(tables[i]);
}

int compare_ids(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

ptrdiff_t find_id(const table *rows, size_t row_size, uint32_t id) {
    const char *found =
        rows->count ? bsearch(&id, rows->rows, rows->count, row_size, compare_ids) : NULL;
    return found ? (found - (const char *)rows->rows) / (ptrdiff_t)row_size : -1;
}

bool recording_robots(const recording *data, table *ids, failure *why) {
    enum { MOST_ROBOTS = 10000 };
    const imu_row *imu = data->imu.rows;
    for (size_t i = 0; i < data->imu.count; i++) {
        if (find_id(ids, sizeof(uint32_t), imu[i].robot) >= 0)
            continue;
        if (ids->count == MOST_ROBOTS)
            return FAIL(why, "imu.csv names more than %d robots", MOST_ROBOTS);
        if (!TABLE_APPEND(ids, imu[i].robot, why))
            return false;
        table_sort(ids, sizeof(uint32_t), compare_ids);
    }
    return true;
}
