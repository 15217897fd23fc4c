/* A growing array of rows of one type. A zeroed table is empty. */
#ifndef DINEKF_TOOLS_TABLE_H
#define DINEKF_TOOLS_TABLE_H

#include <stddef.h>

#include "support/failure.h"

typedef struct {
    void *rows;
    size_t count, capacity;
} table;

/* The place for `count` more rows, or null. The caller fills them and adds to the count. */
void *table_room(table *to, size_t count, size_t row_size, failure *why);

bool table_append(table *to, const void *row, size_t row_size, failure *why);
void table_free(table *rows);

/* qsort, skipped when the rows are already in order. */
void table_sort(table *rows, size_t row_size, int (*compare)(const void *, const void *));

#define TABLE_APPEND(to, row, why) table_append(to, &(row), sizeof(row), why)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
