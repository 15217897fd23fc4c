/* Writes each robot's files as its rows come, so that a long run need not hold them. */
#ifndef DINEKF_TOOLS_RESULTS_WRITER_H
#define DINEKF_TOOLS_RESULTS_WRITER_H

#include "support/sheet.h"

/* Set the first two fields, and zero the rest. Rows start with a pose_row. */
typedef struct {
    const char *folder;
    const sheet_layout *layout; /* with no optional column; ID.tum gets the first eight */
    table robots;               /* rows that start with the robot's id, in order */
    size_t rows, unwritten;     /* in all; bytes in memory */
} results_writer;

bool results_writer_add(results_writer *writer, const void *row, failure *why);
bool results_writer_has(const results_writer *writer, uint32_t robot);

/* Frees the writer. Only if `keep` do its files replace those in the folder, and is it true. */
bool results_writer_close(results_writer *writer, bool keep, failure *why);

#endif
