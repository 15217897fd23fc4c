/* Paths and folders. */
#ifndef DINEKF_TOOLS_FOLDER_H
#define DINEKF_TOOLS_FOLDER_H

#include <stdint.h>

#include "support/table.h"

typedef struct {
    char text[4096];
} file_path;

bool path_join(const char *folder, const char *name, file_path *path, failure *why);

/* The file ID + suffix in the folder. */
bool path_numbered(const char *folder, uint32_t id, const char *suffix, file_path *path,
                   failure *why);

/* A file is written as a draft beside `path`, which it replaces only once it is whole. */
bool draft_write(const char *path, const void *text, size_t length, bool append, failure *why);

/* Puts the draft in place if `keep`, and else removes it and is false. */
bool draft_close(const char *path, bool keep, failure *why);

/* Makes the folder and any missing parents. */
bool folder_make(const char *folder, failure *why);

/* Looks for `name` in any letter case. The path is empty if there is no such file. */
bool folder_find(const char *folder, const char *name, file_path *path, failure *why);

/* Fills `ids` with the ascending uint32_t of the files named ID + suffix. */
bool folder_numbered_files(const char *folder, const char *suffix, table *ids, failure *why);

#endif
