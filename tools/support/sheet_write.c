#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "support/decimal.h"
#include "support/folder.h"
#include "support/sheet.h"

/* Bit g is set if the row has a value in optional group g. Bit 0 stands for the required columns.
 */
static uint32_t groups_in_use(const sheet_layout *layout, const char *row) {
    uint32_t groups = 1;
    for (const sheet_column *column = layout->columns; column->name; column++)
        if (column->optional_group &&
            memcmp(row + column->offset, &(int64_t){0}, sizeof(int64_t)) != 0)
            groups |= 1U << column->optional_group;
    return groups;
}

static char *print_field(char *out, const sheet_column *column, const char *row) {
    const void *field = row + column->offset;
    switch (column->type) {
    case COLUMN_TIME:
        return decimal_print_scaled(out, *(const int64_t *)field, 9);
    case COLUMN_ARRIVAL:
        return decimal_print_scaled(out, *(const int64_t *)row + *(const int64_t *)field, 9);
    case COLUMN_ID:
        return decimal_print_scaled(out, *(const uint32_t *)field, 0);
    case COLUMN_NUMBER:
        return decimal_print_fixed(out, *(const double *)field);
    default:
        return decimal_print_scientific(out, *(const double *)field);
    }
}

/* A null row stands for the header. */
static void print_line(FILE *file, const sheet_layout *layout, uint32_t groups, const char *row) {
    char line[SHEET_MOST_COLUMNS * DECIMAL_ROOM], *end = line;
    const uint32_t filled = row ? groups_in_use(layout, row) : 0;
    for (const sheet_column *column = layout->columns; column->name; column++) {
        if (!(groups >> column->optional_group & 1))
            continue;
        if (end != line)
            *end++ = layout->tum ? ' ' : ',';
        if (!row)
            end = stpcpy(end, column->name);
        else if (filled >> column->optional_group & 1)
            end = print_field(end, column, row);
    }
    *end++ = '\n';
    fwrite(line, 1, (size_t)(end - line), file);
}

bool sheet_write(const char *path, const sheet_layout *layout, const void *rows, size_t count,
                 failure *why) {
    char draft[sizeof(file_path) + 8];
    snprintf(draft, sizeof draft, "%s.part", path);
    FILE *file = fopen(draft, "wb");
    if (!file)
        return FAIL(why, "cannot write %s: %s", path, strerror(errno));
    uint32_t groups = 1;
    for (size_t i = 0; i < count; i++)
        groups |= groups_in_use(layout, (const char *)rows + i * layout->row_size);
    if (!layout->tum)
        print_line(file, layout, groups, NULL);
    for (size_t i = 0; i < count; i++)
        print_line(file, layout, groups, (const char *)rows + i * layout->row_size);
    const bool written = !ferror(file);
    if (fclose(file) == 0 && written && rename(draft, path) == 0)
        return true;
    failure_set(why, "cannot write %s: %s", path, strerror(errno));
    remove(draft);
    return false;
}
