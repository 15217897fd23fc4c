/* Any bytes as a recording: form feeds part its files. What is read must also run. */
#include <unistd.h>

#include "fuzz.h"
#include "support/recording_files.h"
#include "support/replay.h"

static const char *const FILES[] = {"imu.csv",  "anchors.csv",  "tags.csv",    "ranges.csv",
                                    "tdoa.csv", "bearings.csv", "heights.csv", "start.csv"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const replay_method *const METHODS[] = {&REPLAY_DISTRIBUTED, &REPLAY_JOINT};
    char folder[] = "recording-XXXXXX", paths[sizeof FILES / sizeof *FILES][64];
    INSIST(mkdtemp(folder));
    size_t count = 0;
    for (const uint8_t *end = data + size; data < end && count < sizeof FILES / sizeof *FILES;
         count++) {
        const uint8_t *cut = memchr(data, '\f', (size_t)(end - data));
        const size_t length = (size_t)((cut ? cut : end) - data);
        snprintf(paths[count], sizeof *paths, "%s/%s", folder, FILES[count]);
        FILE *file = length ? fopen(paths[count], "wb") : NULL;
        INSIST(!length || (file && fwrite(data, 1, length, file) == length && fclose(file) == 0));
        data = cut ? cut + 1 : end;
    }
    recording rows = {0};
    table estimates = {0};
    failure why = {""};
    INSIST((recording_read(folder, &rows, NULL, &why) &&
            METHODS[size % 2]->run(&rows, &(replay_options){0}, &estimates, &why)) ||
           *why.message);
    table_free(&estimates);
    recording_free(&rows);
    while (count > 0)
        unlink(paths[--count]);
    rmdir(folder);
    return 0;
}
