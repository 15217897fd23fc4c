#include "python/bindings.h"

#include <math.h>
#include <stdlib.h>

bool transcript_open(transcript *notes) {
    notes->file = open_memstream(&notes->text, &notes->length);
    return notes->file;
}

const char *transcript_text(transcript *notes) {
    return fflush(notes->file) == 0 ? notes->text : "";
}

void transcript_close(transcript *notes) {
    fclose(notes->file);
    free(notes->text);
}

typedef struct {
    table *rows;
    size_t row_size;
} gathering;

static bool gather_row(const sheet_row *row, void *context, failure *why) {
    const gathering *into = context;
    if (row->unusable & 1)
        *(int64_t *)row->values = INT64_MIN;
    for (uint32_t rest = row->unusable & ~1U; rest; rest &= rest - 1)
        ((double *)row->values)[__builtin_ctz(rest)] = (double)NAN;
    return table_append(into->rows, row->values, into->row_size, why);
}

bool sheet_gather(const char *path, const sheet_layout *layout, table *rows, failure *why) {
    return sheet_read(path, layout, gather_row, &(gathering){rows, layout->row_size}, why);
}

void stack_map(void (*function)(const double *, double *), size_t count, const double *in,
               size_t in_width, double *out, size_t out_width) {
    for (size_t i = 0; i < count; i++)
        function(in + i * in_width, out + i * out_width);
}

void stack_combine(void (*function)(const double *, const double *, double *), size_t count,
                   const double *a, const double *b, double *out, size_t width) {
    for (size_t i = 0; i < count * width; i += width)
        function(a + i, b + i, out + i);
}
