#include "support/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "support/recording.h"

bool path_join(const char *folder, const char *name, file_path *path, failure *why) {
    const size_t length = strlen(folder);
    const char *slash = length && folder[length - 1] != '/' ? "/" : "";
    const int written = snprintf(path->text, sizeof path->text, "%s%s%s", folder, slash, name);
    return written < (int)sizeof path->text || FAIL(why, "the path is too long: %.200s", folder);
}

bool path_numbered(const char *folder, uint32_t id, const char *suffix, file_path *path,
                   failure *why) {
    char name[32];
    snprintf(name, sizeof name, "%u%s", id, suffix);
    return path_join(folder, name, path, why);
}

typedef struct {
    char text[sizeof(file_path) + 8];
} draft_path;

static void name_draft(const char *path, draft_path *draft) {
    snprintf(draft->text, sizeof draft->text, "%s.part", path);
}

bool draft_write(const char *path, const void *text, size_t length, bool append, failure *why) {
    draft_path draft;
    name_draft(path, &draft);
    FILE *file = fopen(draft.text, append ? "ab" : "wb");
    const bool written = file && fwrite(text, 1, length, file) == length;
    return (file && fclose(file) == 0 && written) ||
           FAIL(why, "cannot write %s: %s", path, strerror(errno));
}

bool draft_close(const char *path, bool keep, failure *why) {
    draft_path draft;
    name_draft(path, &draft);
    keep = keep && (rename(draft.text, path) == 0 ||
                    FAIL(why, "cannot write %s: %s", path, strerror(errno)));
    if (!keep)
        remove(draft.text);
    return keep;
}

bool folder_make(const char *folder, failure *why) {
    file_path path;
    if (!*folder)
        return FAIL(why, "the output folder's name is empty");
    if (!path_join(folder, ".", &path, why))
        return false;
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        if (mkdir(path.text, 0777) != 0 && errno != EEXIST)
            return FAIL(why, "cannot make the folder %s: %s", path.text, strerror(errno));
        *slash = '/';
    }
    struct stat status;
    return stat(path.text, &status) == 0 ||
           FAIL(why, "cannot make the folder %s: %s", folder, strerror(errno));
}

static DIR *open_folder(const char *folder, failure *why) {
    DIR *listing = opendir(folder);
    if (!listing)
        failure_set(why, "cannot open the folder %s: %s", folder, strerror(errno));
    return listing;
}

bool folder_find(const char *folder, const char *name, file_path *path, failure *why) {
    DIR *listing = open_folder(folder, why);
    if (!listing)
        return false;
    bool ok = true;
    path->text[0] = 0;
    for (const struct dirent *entry; ok && (entry = readdir(listing));)
        if (strcasecmp(entry->d_name, name) == 0)
            ok = path->text[0]
                     ? FAIL(why, "both %s and %s exist; keep one", path->text, entry->d_name)
                     : path_join(folder, entry->d_name, path, why);
    closedir(listing);
    return ok;
}

bool folder_numbered_files(const char *folder, const char *suffix, table *ids, failure *why) {
    DIR *listing = open_folder(folder, why);
    if (!listing)
        return false;
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(listing));) {
        const uint32_t id = (uint32_t)strtoul(entry->d_name, NULL, 10);
        char expected[64];
        snprintf(expected, sizeof expected, "%u%s", id, suffix);
        if (strcmp(entry->d_name, expected) == 0)
            ok = TABLE_APPEND(ids, id, why);
    }
    closedir(listing);
    table_sort(ids, sizeof(uint32_t), compare_ids);
    return ok;
}
