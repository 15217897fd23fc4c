/* Text files of named numeric columns, read into and written from C structs. */
#ifndef DINEKF_TOOLS_SHEET_H
#define DINEKF_TOOLS_SHEET_H

#include <stdint.h>

#include "support/table.h"

enum { SHEET_MOST_COLUMNS = 24, SHEET_LARGEST_ROW = 256, SHEET_LONGEST_LINE = 1024 };

typedef enum {
    COLUMN_TIME,        /* seconds in the file, int64_t nanoseconds in the row */
    COLUMN_ARRIVAL,     /* the same, but the row holds the delay after its first field's time */
    COLUMN_NANOSECONDS, /* int64_t; only for reading other programs' files */
    COLUMN_ID,          /* uint32_t */
    COLUMN_NUMBER,      /* double */
    COLUMN_VARIANCE     /* double, written with its exponent */
} column_type;

typedef struct {
    const char *name;
    column_type type;
    size_t offset;
    /* 0 if required. Otherwise the column may be absent or empty, and reads as zero. It is
     * written if it, or another with the same number, is not zero. */
    int optional_group;
} sheet_column;

typedef struct {
    size_t row_size;
    bool tum;                                     /* no header, and spaces between the fields */
    sheet_column columns[SHEET_MOST_COLUMNS + 1]; /* ends with a null name */
} sheet_layout;

/* One row as it was read. Bit i of a mask stands for the layout's column i. */
typedef struct {
    void *values;
    uint32_t given;    /* holds a finite number */
    uint32_t unusable; /* not finite, or required and empty */
    const struct sheet_reader *reader;
} sheet_row;

/* Returns false to stop reading, with the cause in `why`. */
typedef bool sheet_visitor(const sheet_row *row, void *context, failure *why);

bool sheet_read(const char *path, const sheet_layout *layout, sheet_visitor *visit, void *context,
                failure *why);

/* Visits rows that are in memory already, as if they were read from a file called `name`. */
bool sheet_visit(const char *name, const sheet_layout *layout, const table *rows,
                 sheet_visitor *visit, void *context, failure *why);

/* Puts the row's file and line, and the first of `columns` (a mask), before why's message. */
void sheet_blame(const sheet_row *row, uint32_t columns, failure *why);

#define FAIL_AT(row, columns, why, ...)                                                            \
    (failure_set(why, __VA_ARGS__), sheet_blame(row, columns, why), false)

/* Bit g is set if the row has a value in optional group g. Bit 0 stands for the other columns. */
uint32_t sheet_groups_in_use(const sheet_layout *layout, const void *row);

/* These return the end of the text. A line has the columns of `groups`, or for a null row their
 * names, and needs room for SHEET_LONGEST_LINE. */
char *sheet_print_field(char *out, const sheet_column *column, const void *row);
char *sheet_print_line(char *out, const sheet_layout *layout, uint32_t groups, const void *row);

/* An existing file is replaced only once the new one is whole. */
bool sheet_write(const char *path, const sheet_layout *layout, const void *rows, size_t count,
                 failure *why);

#endif
