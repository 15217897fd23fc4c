#include "python/bindings.h"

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
