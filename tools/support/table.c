#include "support/table.h"

#include <stdlib.h>
#include <string.h>

void *table_room(table *to, size_t count, size_t row_size, failure *why) {
    if (to->capacity - to->count < count) {
        const size_t capacity = to->capacity + (count > to->capacity ? count + 15 : to->capacity);
        void *rows = realloc(to->rows, capacity * row_size);
        if (!rows) {
            failure_set(why, "out of memory");
            return NULL;
        }
        to->rows = rows;
        to->capacity = capacity;
    }
    return (char *)to->rows + to->count * row_size;
}

bool table_append(table *to, const void *row, size_t row_size, failure *why) {
    void *room = table_room(to, 1, row_size, why);
    if (room) {
        memcpy(room, row, row_size);
        to->count++;
    }
    return room;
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
