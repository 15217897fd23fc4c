/* All that Python calls. The build preprocesses this file for cffi, so the headers below can hold
 * declarations only. */
#ifndef DINEKF_TOOLS_PYTHON_BINDINGS_H
#define DINEKF_TOOLS_PYTHON_BINDINGS_H

#include "dinekf/dinekf.h"
#include "support/blas.h"
#include "support/kalibr.h"
#include "support/recording_files.h"
#include "support/study.h"

/* Gathers what the support library prints. */
typedef struct {
    FILE *file;
    char *text;
    size_t length;
} transcript;

bool transcript_open(transcript *notes);
const char *transcript_text(transcript *notes);
void transcript_close(transcript *notes);

/* Reads rows of a time and then doubles. What is unusable becomes INT64_MIN or NaN. */
bool sheet_gather(const char *path, const sheet_layout *layout, table *rows, failure *why);

/* These call a Lie function on each row of a stack. Widths count the numbers in a row. */
void stack_map(void (*function)(const double *, double *), size_t count, const double *in,
               size_t in_width, double *out, size_t out_width);
void stack_combine(void (*function)(const double *, const double *, double *), size_t count,
                   const double *a, const double *b, double *out, size_t width);

#endif
