#include "support/recording.h"

void recording_free(recording *data) {
    table *tables[] = {&data->imu,     &data->ranges,  &data->tdoa, &data->bearings,
                       &data->heights, &data->anchors, &data->tags, &data->starts};
    for (size_t i = 0; i < sizeof tables / sizeof(table *); i++)
        table_free(tables[i]);
}

int compare_ids(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Every row of a run is looked up, so this avoids bsearch's calls and branches. */
ptrdiff_t find_id(const table *rows, size_t row_size, uint32_t id) {
    const char *first = rows->rows;
    size_t low = 0;
    for (size_t left = rows->count; left > 1; left -= left / 2)
        low += *(const uint32_t *)(first + (low + left / 2) * row_size) <= id ? left / 2 : 0;
    return rows->count && *(const uint32_t *)(first + low * row_size) == id ? (ptrdiff_t)low : -1;
}

const anchor_row *recording_anchor(const recording *data, uint32_t id) {
    const ptrdiff_t place = find_id(&data->anchors, sizeof(anchor_row), id);
    return place < 0 ? NULL : (const anchor_row *)data->anchors.rows + place;
}

const tag_row *recording_tag(const recording *data, uint32_t id) {
    const ptrdiff_t place = find_id(&data->tags, sizeof(tag_row), id);
    return place < 0 ? NULL : (const tag_row *)data->tags.rows + place;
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
