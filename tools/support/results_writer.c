#include "support/results_writer.h"

#include <string.h>

#include "support/folder.h"
#include "support/results.h"

enum { TUM_FILE, CSV_FILE, FILE_KINDS };
enum { POSE_COLUMNS = 8, MOST_UNWRITTEN = 1 << 19, LEAST_WRITE = 1 << 13 };

typedef struct {
    uint32_t robot;
    bool begun;
    table texts[FILE_KINDS]; /* of char */
} robot_files;

static int file_kinds(const results_writer *writer) {
    return writer->layout->tum ? 1 : FILE_KINDS;
}

static bool path_of(const results_writer *writer, const robot_files *files, int kind,
                    file_path *path, failure *why) {
    return path_numbered(writer->folder, files->robot, kind == TUM_FILE ? ".tum" : ".csv", path,
                         why);
}

/* Files are opened anew each time, as a team can outnumber the files that a process may hold. */
static bool write_texts(results_writer *writer, failure *why) {
    robot_files *first = writer->robots.rows;
    for (robot_files *files = first; files < first + writer->robots.count; files++) {
        const bool begun = files->begun;
        files->begun = true;
        for (int kind = 0; kind < file_kinds(writer); kind++) {
            table *text = &files->texts[kind];
            file_path path;
            if (!path_of(writer, files, kind, &path, why) ||
                !draft_write(path.text, text->rows, text->count, begun, why))
                return false;
            text->count = 0;
        }
    }
    writer->unwritten = 0;
    return true;
}

bool results_writer_has(const results_writer *writer, uint32_t robot) {
    return find_id(&writer->robots, sizeof(robot_files), robot) >= 0;
}

static robot_files *files_of(results_writer *writer, uint32_t robot, failure *why) {
    if (!results_writer_has(writer, robot)) {
        robot_files fresh = {.robot = robot};
        table *csv = &fresh.texts[CSV_FILE];
        char *header = table_room(csv, SHEET_LONGEST_LINE, 1, why);
        if (!header || !TABLE_APPEND(&writer->robots, fresh, why)) {
            table_free(csv);
            return NULL;
        }
        ((robot_files *)writer->robots.rows)[writer->robots.count - 1].texts[CSV_FILE].count =
            (size_t)(sheet_print_line(header, writer->layout, 1, NULL) - header);
        table_sort(&writer->robots, sizeof fresh, compare_ids);
    }
    return (robot_files *)writer->robots.rows +
           find_id(&writer->robots, sizeof(robot_files), robot);
}

bool results_writer_add(results_writer *writer, const void *row, failure *why) {
    robot_files *files = files_of(writer, ((const pose_row *)row)->robot, why);
    char *tum = files ? table_room(&files->texts[TUM_FILE], SHEET_LONGEST_LINE, 1, why) : NULL;
    char *csv = tum ? table_room(&files->texts[CSV_FILE], SHEET_LONGEST_LINE, 1, why) : NULL;
    if (!csv)
        return false;
    /* The two files share the pose's text, which is a third of the work. */
    char *end = csv;
    size_t pose_length = 0;
    for (int i = 0; writer->layout->columns[i].name; i++) {
        end = sheet_print_field(end, &writer->layout->columns[i], row);
        *end++ = ',';
        pose_length = i < POSE_COLUMNS ? (size_t)(end - csv) : pose_length;
    }
    end[-1] = '\n';
    for (size_t i = 0; i < pose_length; i++)
        tum[i] = (char)(csv[i] == ',' ? ' ' : csv[i]);
    tum[pose_length - 1] = '\n';
    files->texts[TUM_FILE].count += pose_length;
    files->texts[CSV_FILE].count += writer->layout->tum ? 0 : (size_t)(end - csv);
    writer->rows++;
    writer->unwritten += (size_t)(end - csv);
    return writer->unwritten < MOST_UNWRITTEN + LEAST_WRITE * writer->robots.count ||
           write_texts(writer, why);
}

bool results_writer_close(results_writer *writer, bool keep, failure *why) {
    keep = keep && write_texts(writer, why);
    robot_files *first = writer->robots.rows;
    for (robot_files *files = first; files < first + writer->robots.count; files++) {
        for (int kind = 0; files->begun && kind < file_kinds(writer); kind++) {
            file_path path;
            failure already_reported;
            if (path_of(writer, files, kind, &path, &already_reported))
                keep = draft_close(path.text, keep, why);
        }
        for (int kind = 0; kind < FILE_KINDS; kind++)
            table_free(&files->texts[kind]);
    }
    table_free(&writer->robots);
    return keep;
}
