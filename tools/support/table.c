#include "support/table.h"

#include <stdlib.h>
#include <string.h>

bool table_append(table *to, const void *row, size_t row_size, failure *why) {
    if (to->count == to->capacity) {
        const size_t capacity = to->capacity ? 2 * to->capacity : 16;
        void *rows = realloc(to->rows, capacity * row_size);
        if (!rows)
            return FAIL(why, "out of memory");
        to->rows = rows;
        to->capacity = capacity;
    }
    memcpy((char *)to->rows + to->count++ * row_size, row, row_size);
    return true;
}

void table_free(table *rows) {
    free(rows->rows);
    *rows = (table){0};
}

void table_sort(table *rows, size_t row_size, int (*compare)(const void *, const void *)) {
    const char *first = rows->rows;
    for (size_t i = 1; i < rows->count; i++)
        if (compare(first + (i - 1) * row_size, first + i * row_size) > 0) {
            qsort(rows->rows, rows->count, row_size, compare);
            return;
        }
}
