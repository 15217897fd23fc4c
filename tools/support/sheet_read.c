/* libcsv splits the fields. This finds the header row and the separator, and fills the rows. */
#include <csv.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/decimal_scan.h"
#include "support/sheet.h"

enum { LAST_HEADER_LINE = 100, MOST_FIELDS = 1024, LONGEST_FIELD = 1 << 16, UNUSED_FIELD = 255 };

static const int64_t FARTHEST_TIME_NS = 4500000000000000000;

typedef struct sheet_reader {
    const char *path;
    const sheet_layout *layout;
    sheet_visitor *visit;
    void *context;
    failure *why;
    bool failed, in_memory;

    unsigned char separator;
    bool has_header;
    size_t header_fields;
    uint8_t column_of_field[MOST_FIELDS];
    uint32_t required, repeated, arrivals, in_other_units;
    uint32_t closest_header; /* the most required names seen in one row */
    size_t closest_line;
    char decimal_mark;

    size_t line, field;
    int last_terminator;
    bool has_text, is_comment, between_rows;
    uint32_t named; /* fields of this row that hold a column's name */
    sheet_row row;
    union {
        unsigned char bytes[SHEET_LARGEST_ROW];
        int64_t time_ns;
    } values;
} sheet_reader;

void sheet_blame(const sheet_row *row, uint32_t columns, failure *why) {
    const sheet_reader *reader = row->reader;
    const failure cause = *why;
    failure_set(why, "%s, %s %zu, column %s: %s", reader->path, reader->in_memory ? "row" : "line",
                reader->line, reader->layout->columns[__builtin_ctz(columns)].name, cause.message);
}

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

static bool spells_no_value(const char *text, size_t length) {
    static const char *const WORDS[] = {"nan", "inf",  "infinity", "na",
                                        "n/a", "#n/a", "null",     "none"};
    const size_t sign = *text == '-' || *text == '+';
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
        if (is_word(text + sign, length - sign, WORDS[i]))
            return true;
    return false;
}

/* The length of `name` at the start of the text, or 0. Its words may be parted in any way. */
static size_t starts_with_name(const char *text, size_t length, const char *name) {
    size_t taken = 0;
    for (; *name; name++) {
        const bool is_break = taken < length && text[taken] && strchr("_ -", text[taken]);
        if (*name != '_' && (taken == length || strncasecmp(text + taken, name, 1) != 0))
            return 0;
        taken += *name != '_' || is_break;
    }
    return taken;
}

static bool is_unit_of(const sheet_column *column, const char *text, size_t length) {
    static const char *const SI[] = {"",         "-",   "s",     "m",    "rad",         "rad/s",
                                     "rad s^-1", "m/s", "m/s^2", "m/s2", "m/s\xC2\xB2", "m s^-2"};
    if (column->type == COLUMN_NANOSECONDS)
        return is_word(text, length, "ns");
    for (size_t i = 0; i < sizeof SI / sizeof *SI; i++)
        if (is_word(text, length, SI[i]))
            return true;
    return false;
}

/* A name may be followed by its unit in brackets. */
static void take_name(sheet_reader *reader, const char *text, size_t length) {
    for (; length && (*text == '#' || *text == ' '); length--)
        text++;
    reader->column_of_field[reader->field] = UNUSED_FIELD;
    for (uint8_t i = 0; reader->layout->columns[i].name; i++) {
        size_t end = starts_with_name(text, length, reader->layout->columns[i].name);
        end += end && end < length && text[end] == ' ';
        const bool has_unit = end + 2 <= length && (text[end] == '(' || text[end] == '[') &&
                              (text[length - 1] == ')' || text[length - 1] == ']');
        if (!end || (end < length && !has_unit))
            continue;
        if (has_unit &&
            !is_unit_of(&reader->layout->columns[i], text + end + 1, length - end - 2)) {
            reader->in_other_units |= 1U << i;
            continue;
        }
        reader->column_of_field[reader->field] = i;
        reader->repeated |= reader->named & 1U << i;
        reader->named |= 1U << i;
    }
}

/* Returns what is wrong with the number, or null. */
static inline const char *store_number(sheet_reader *reader, unsigned index, decimal number) {
    const sheet_column *column = &reader->layout->columns[index];
    unsigned char *slot = reader->values.bytes + column->offset;
    if (number.mark) {
        if (reader->decimal_mark && number.mark != reader->decimal_mark)
            return "is ambiguous: this file has numbers with both points and commas";
        reader->decimal_mark = number.mark;
    }
    const bool in_seconds = column->type == COLUMN_TIME || column->type == COLUMN_ARRIVAL;
    if (in_seconds || column->type == COLUMN_NANOSECONDS) {
        int64_t time_ns;
        if (!decimal_scaled(number, in_seconds ? 9 : 0, &time_ns) ||
            llabs(time_ns) > FARTHEST_TIME_NS)
            return in_seconds ? "is too large for a time in seconds" : "is too large for a time";
        memcpy(slot, &time_ns, sizeof time_ns);
    } else if (column->type == COLUMN_ID) {
        const double value = decimal_value_inline(number);
        if (!(value >= 0 && value <= UINT32_MAX) || value != (uint32_t)value)
            return "is not an id, a whole number from 0 to 4294967295";
        const uint32_t id = (uint32_t)value;
        memcpy(slot, &id, sizeof id);
    } else {
        const double value = decimal_value_inline(number);
        reader->row.unusable |= (uint32_t)!isfinite(value) << index;
        memcpy(slot, &value, sizeof value);
    }
    reader->row.given |= 1U << index;
    return NULL;
}

/* Spreadsheets in some languages write the minus sign U+2212. */
static bool parse_number(const char *text, size_t length, decimal *number) {
    const size_t minus = length > 3 && memcmp(text, "\xE2\x88\x92", 3) == 0 ? 3 : 0;
    if (!decimal_parse(text + minus, length - minus, number) || (minus && number->negative))
        return false;
    number->negative |= minus > 0;
    return true;
}

static void take_value(sheet_reader *reader, unsigned index, const char *text, size_t length) {
    decimal number;
    const char *fault = NULL;
    if (parse_number(text, length, &number))
        fault = store_number(reader, index, number);
    else if (spells_no_value(text, length))
        reader->row.unusable |= 1U << index;
    else if (starts_with_name(text, length, reader->layout->columns[index].name) == length)
        reader->named |= 1U << index;
    else
        fault = "is not a number";
    if (fault)
        reader->failed = !FAIL_AT(&reader->row, 1U << index, reader->why, "\"%.*s\" %s",
                                  (int)(length < 40 ? length : 40), text, fault);
}

static void on_field(void *data, size_t length, void *context) {
    sheet_reader *reader = context;
    const char *text = data;
    if (reader->failed || (reader->layout->tum && !length))
        return;
    if (reader->has_header && !reader->field && length && *text == '#')
        reader->is_comment =
            !spells_no_value(text, length) && !strchr("!?", text[length - 1]); /* not #REF! */
    reader->has_text |= length > 0;
    const bool in_header = reader->field < reader->header_fields;
    if (!reader->has_header && reader->field < MOST_FIELDS)
        take_name(reader, text, length);
    else if (!length || reader->is_comment || !reader->has_header)
        ;
    else if (!in_header)
        reader->failed =
            !FAIL(reader->why, "%s, line %zu, column %zu: the row has more than %zu fields",
                  reader->path, reader->line, reader->field + 1, reader->header_fields);
    else if (reader->column_of_field[reader->field] != UNUSED_FIELD)
        take_value(reader, reader->column_of_field[reader->field], text, length);
    if (length && (!in_header || reader->column_of_field[reader->field] == UNUSED_FIELD))
        for (size_t i = 0; i < length; i++)
            reader->line += text[i] == '\n';
    reader->field++;
}

static bool end_header_candidate(sheet_reader *reader) {
    const uint32_t in_other_units = reader->in_other_units & ~reader->named;
    const uint32_t found = (reader->named | in_other_units) & reader->required;
    if (__builtin_popcount(found) > __builtin_popcount(reader->closest_header)) {
        reader->closest_header = found;
        reader->closest_line = reader->line;
    }
    const uint32_t repeated = reader->repeated;
    reader->repeated = reader->in_other_units = 0;
    if (found != reader->required)
        return true;
    if (reader->field > MOST_FIELDS)
        return FAIL(reader->why, "%s, line %zu: over %d columns", reader->path, reader->line,
                    MOST_FIELDS);
    if (in_other_units)
        return FAIL_AT(&reader->row, in_other_units, reader->why,
                       "the unit in its name is not the one wanted; use s, m and rad");
    reader->has_header = true;
    reader->header_fields = reader->field;
    return !repeated || FAIL_AT(&reader->row, repeated, reader->why, "two columns have this name");
}

static bool end_data_row(sheet_reader *reader) {
    sheet_row *row = &reader->row;
    if (reader->named) /* Files that were joined repeat their header. */
        return !row->given ||
               FAIL_AT(row, reader->named, reader->why, "the column's name is not a number");
    row->unusable |= reader->required & ~row->given;
    if (row->given & reader->arrivals) {
        const size_t offset = reader->layout->columns[__builtin_ctz(reader->arrivals)].offset;
        *(int64_t *)(reader->values.bytes + offset) -= reader->values.time_ns;
    }
    return reader->visit(row, reader->context, reader->why);
}

static void clear_row(sheet_reader *reader) {
    reader->named = reader->row.given = reader->row.unusable = 0;
    memset(reader->values.bytes, 0, reader->layout->row_size);
}

static void on_row_end(int terminator, void *context) {
    sheet_reader *reader = context;
    if (reader->failed)
        return;
    if (reader->has_text && !reader->is_comment)
        reader->failed =
            !(reader->has_header ? end_data_row(reader) : end_header_candidate(reader));
    reader->line += terminator != '\n' || reader->last_terminator != '\r' || reader->field;
    reader->last_terminator = terminator;
    reader->field = 0;
    reader->has_text = reader->is_comment = false;
    reader->between_rows = terminator == '\n';
    clear_row(reader);
}

static bool still_reading(const sheet_reader *reader) {
    return !reader->failed && (reader->has_header || reader->line <= LAST_HEADER_LINE);
}

/* Nearly every line of a large file is bare numbers, and libcsv would double the time that they
 * take. This stores such a line and returns its end. Any other is left to libcsv, faults too. */
static const char *store_plain_line(sheet_reader *reader, const char *at, const char *end) {
    const char separator = (char)reader->separator, other_mark = separator == ',' ? '.' : ',';
    for (size_t field = 0; field < reader->header_fields; field++) {
        const unsigned column = reader->column_of_field[field];
        decimal number;
        at = decimal_scan(at, end, other_mark, &number);
        if (!at || end - at < 2 || (column != UNUSED_FIELD && store_number(reader, column, number)))
            return NULL;
        at += *at == '\r' && at[1] == '\n';
        if (*at++ != (field + 1 < reader->header_fields ? separator : '\n'))
            return NULL;
    }
    return at;
}

static const char *take_plain_lines(sheet_reader *reader, const char *text, const char *end) {
    for (const char *next; !reader->failed && (next = store_plain_line(reader, text, end));
         text = next) {
        reader->has_text = true;
        reader->field = 1;
        on_row_end('\n', reader);
    }
    clear_row(reader);
    return text;
}

/* Above the header, a quote in a title must not swallow the lines that follow. */
static bool feed(sheet_reader *reader, struct csv_parser *parser, const char *text, size_t length) {
    for (const char *end = text + length; text < end && !reader->failed; text += length) {
        const bool had_header = reader->has_header;
        if (had_header && reader->between_rows)
            text = take_plain_lines(reader, text, end);
        const char *line_end = memchr(text, '\n', (size_t)(end - text));
        length = (size_t)((line_end ? line_end + 1 : end) - text);
        reader->between_rows = false;
        if (csv_parse(parser, text, length, on_field, on_row_end, reader) != length)
            return false;
        if (!had_header && line_end) {
            const size_t line = reader->line;
            csv_fini(parser, on_field, on_row_end, reader);
            reader->line = line + (reader->line > line);
        }
    }
    return true;
}

/* One pass over the file with one separator. It gives up early if it meets no header. */
static void parse(sheet_reader *reader, FILE *file) {
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, reader->separator);
    on_row_end(0, reader);
    reader->line = 1;
    char chunk[1 << 16];
    size_t length = fread(chunk, 1, sizeof chunk, file);
    size_t skip = length >= 3 && memcmp(chunk, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    if (memchr(chunk, 0, length < 64 ? length : 64))
        reader->failed =
            !FAIL(reader->why, "%s is not UTF-8 text; save it as CSV in UTF-8", reader->path);
    for (; length && still_reading(reader);
         skip = 0, length = fread(chunk, 1, sizeof chunk, file)) {
        for (size_t i = 0; reader->layout->tum && i < length; i++)
            chunk[i] = (char)(chunk[i] == '\t' ? ' ' : chunk[i]);
        const bool parsed = feed(reader, &parser, chunk + skip, length - skip);
        if (!reader->failed && (!parsed || csv_get_buffer_size(&parser) > LONGEST_FIELD))
            reader->failed = !FAIL(
                reader->why, "%s, line %zu: a field is longer than %d bytes; is a quote left open?",
                reader->path, reader->line, LONGEST_FIELD);
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (still_reading(reader) && csv_fini(&parser, on_field, on_row_end, reader) != 0 &&
        reader->has_header)
        reader->failed =
            !FAIL(reader->why, "%s, line %zu: a quote is left open", reader->path, reader->line);
    if (ferror(file))
        reader->failed = !FAIL(reader->why, "cannot read %s: %s", reader->path, strerror(errno));
    csv_free(&parser);
}

static bool explain_missing_header(sheet_reader *reader) {
    if (!reader->closest_header)
        reader->closest_line = 1;
    reader->line = reader->closest_line;
    return FAIL_AT(&reader->row, reader->required & ~reader->closest_header, reader->why, "%s",
                   reader->closest_header ? "the header has no such column"
                                          : "found no header row that names this column");
}

bool sheet_read(const char *path, const sheet_layout *layout, sheet_visitor *visit, void *context,
                failure *why) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return FAIL(why, "cannot open %s: %s", path, strerror(errno));
    sheet_reader reader = {path, layout, visit, context, why, .has_header = layout->tum};
    reader.row = (sheet_row){.values = reader.values.bytes, .reader = &reader};
    for (uint8_t i = 0; layout->columns[i].name; i++) {
        reader.required |= (uint32_t)!layout->columns[i].optional_group << i;
        reader.arrivals |= (uint32_t)(layout->columns[i].type == COLUMN_ARRIVAL) << i;
        reader.column_of_field[i] = i;
        reader.header_fields += layout->tum;
    }
    const char *separator = layout->tum ? " " : ",;\t|";
    do {
        reader.separator = (unsigned char)*separator++;
        reader.has_text = false;
        rewind(file);
        parse(&reader, file);
    } while (*separator && !reader.has_header && !reader.failed);
    fclose(file);
    return !reader.failed && (reader.has_header || explain_missing_header(&reader));
}

static bool is_usable(const sheet_column *column, const unsigned char *row) {
    const void *field = row + column->offset;
    if (column->type == COLUMN_TIME || column->type == COLUMN_ARRIVAL)
        return *(const int64_t *)field >= -FARTHEST_TIME_NS &&
               *(const int64_t *)field <= FARTHEST_TIME_NS;
    return column->type == COLUMN_ID || isfinite(*(const double *)field);
}

bool sheet_visit(const char *name, const sheet_layout *layout, const table *rows,
                 sheet_visitor *visit, void *context, failure *why) {
    sheet_reader reader = {name, layout, .in_memory = true};
    unsigned char *values = reader.values.bytes;
    for (; reader.line < rows->count; reader.line++) {
        memcpy(values, (const char *)rows->rows + reader.line * layout->row_size, layout->row_size);
        const uint32_t groups = sheet_groups_in_use(layout, values);
        sheet_row row = {.values = values, .reader = &reader};
        for (unsigned i = 0; layout->columns[i].name; i++) {
            row.given |= (groups >> layout->columns[i].optional_group & 1) << i;
            row.unusable |= (uint32_t)!is_usable(&layout->columns[i], values) << i;
        }
        if (!visit(&row, context, why))
            return false;
    }
    return true;
}
