#include <string.h>

#include "support/decimal.h"
#include "support/folder.h"
#include "support/sheet.h"

_Static_assert(SHEET_MOST_COLUMNS *DECIMAL_ROOM < SHEET_LONGEST_LINE, "a line must fit");

uint32_t sheet_groups_in_use(const sheet_layout *layout, const void *row) {
    uint32_t groups = 1;
    for (const sheet_column *column = layout->columns; column->name; column++)
        if (column->optional_group &&
            memcmp((const char *)row + column->offset, &(int64_t){0}, sizeof(int64_t)) != 0)
            groups |= 1U << column->optional_group;
    return groups;
}

char *sheet_print_field(char *out, const sheet_column *column, const void *row) {
    const void *field = (const char *)row + column->offset;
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

char *sheet_print_line(char *out, const sheet_layout *layout, uint32_t groups, const void *row) {
    char *end = out;
    const uint32_t filled = row ? sheet_groups_in_use(layout, row) : 0;
    for (const sheet_column *column = layout->columns; column->name; column++) {
        if (!(groups >> column->optional_group & 1))
            continue;
        if (!row)
            end = stpcpy(end, column->name);
        else if (filled >> column->optional_group & 1)
            end = sheet_print_field(end, column, row);
        *end++ = ',';
    }
    end[-1] = '\n';
    return end;
}

bool sheet_write(const char *path, const sheet_layout *layout, const void *rows, size_t count,
                 failure *why) {
    enum { BATCH = 1 << 16 };
    uint32_t groups = 1;
    for (size_t i = 0; i < count; i++)
        groups |= sheet_groups_in_use(layout, (const char *)rows + i * layout->row_size);
    char text[BATCH + SHEET_LONGEST_LINE], *end = sheet_print_line(text, layout, groups, NULL);
    bool ok = draft_write(path, text, (size_t)(end - text), false, why);
    for (size_t i = 0; ok && i < count;) {
        for (end = text; i < count && end < text + BATCH; i++)
            end = sheet_print_line(end, layout, groups, (const char *)rows + i * layout->row_size);
        ok = draft_write(path, text, (size_t)(end - text), true, why);
    }
    return draft_close(path, ok, why);
}
