/* A recording as a folder of CSV files. */
#ifndef DINEKF_TOOLS_RECORDING_FILES_H
#define DINEKF_TOOLS_RECORDING_FILES_H

#include <stdio.h>

#include "support/recording.h"
#include "support/sheet.h"

/* Fills an empty recording, which the caller frees even on failure. Rows with an unusable
 * measurement are skipped, and counted on `warnings` unless it is null. */
bool recording_read(const char *folder, recording *data, FILE *warnings, failure *why);

/* The same from rows in memory, which pass the checks that a file's rows do. */
bool recording_take(const recording *given, recording *data, FILE *warnings, failure *why);

/* Reads one file of any name in the format of `name`, such as "anchors.csv". Its ids are not held
 * against the other tables. */
bool recording_read_file(const char *path, const char *name, recording *data, failure *why);

/* The columns of the file `name`, or null. */
const sheet_layout *recording_layout(const char *name);

/* Makes the folder. Fails if it has one of the files that `data` would be written to. */
bool recording_make_folder(const recording *data, const char *folder, failure *why);

/* It overwrites nothing. */
bool recording_write(const recording *data, const char *folder, failure *why);

#endif
