/* Paths and folders. */
#ifndef DINEKF_TOOLS_FOLDER_H
#define DINEKF_TOOLS_FOLDER_H

#include "support/table.h"

typedef struct {
    char text[4096];
} file_path;

bool path_join(const char *folder, const char *name, file_path *path, failure *why);

/* Makes the folder and any missing parents. */
bool folder_make(const char *folder, failure *why);

/* Looks for `name` in any letter case. The path is empty if there is no such file. */
bool folder_find(const char *folder, const char *name, file_path *path, failure *why);

/* Fills `ids` with the ascending uint32_t of the files named ID + suffix. */
bool folder_numbered_files(const char *folder, const char *suffix, table *ids, failure *why);

#endif
