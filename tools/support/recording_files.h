/* A recording as a folder of CSV files. */
#ifndef DINEKF_TOOLS_RECORDING_FILES_H
#define DINEKF_TOOLS_RECORDING_FILES_H

#include <stdio.h>

#include "support/recording.h"

/* Fills an empty recording, which the caller frees even on failure. Rows with an unusable
 * measurement are skipped, and counted on `warnings` unless it is null. */
bool recording_read(const char *folder, recording *data, FILE *warnings, failure *why);

bool recording_write(const recording *data, const char *folder, failure *why);

#endif
