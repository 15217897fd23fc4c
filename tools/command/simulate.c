#include <string.h>

#include "command/command.h"
#include "support/folder.h"
#include "support/recording_files.h"
#include "support/scenes.h"

static const scene *const SCENE_LISTS[] = {ANCHORED_SCENES, SWARM_SCENES, NULL};

static bool print_help(void) {
    puts("Writes a simulated recording, with ground truth.\n\n"
         "usage: dinekf simulate [SCENE] -o FOLDER [OPTIONS]\n\n"
         "  -o, --output FOLDER  where to write; it must not hold a recording already\n"
         "  --seed N             the same seed gives the same recording (default 1)\n"
         "  --robots N           the size of the team\n"
         "  --duration SECONDS   the length of the recording\n"
         "  --no-start           leave out start.csv, so that the robots must find themselves\n\n"
         "Scenes (the first is the default):");
    for (const scene *const *list = SCENE_LISTS; *list; list++)
        for (const scene *s = *list; s->name; s++)
            printf("  %-20s %s\n", s->name, s->help);
    return true;
}

static const scene *find_scene(const char *name) {
    for (const scene *const *list = SCENE_LISTS; *list; list++)
        for (const scene *s = *list; s->name; s++)
            if (strcmp(s->name, name) == 0)
                return s;
    return NULL;
}

/* Overwriting would lose a user's data, or mix two recordings. */
static bool check_unused(const char *folder, failure *why) {
    file_path found;
    return folder_make(folder, why) && folder_find(folder, "imu.csv", &found, why) &&
           (!found.text[0] ||
            FAIL(why, "%s already holds a recording; remove it or choose another folder", folder));
}

static bool write_scene(const scene *chosen, const scene_options *options, bool with_start,
                        const char *folder, failure *why) {
    recording data = {0};
    table truth = {0};
    bool ok = check_unused(folder, why) && chosen->simulate(options, &data, &truth, why);
    if (!with_start)
        table_free(&data.starts);
    ok = ok && recording_write(&data, folder, why) && truth_write(&truth, folder, why);
    if (ok)
        printf("wrote %s: %zu IMU samples, %zu ranges, %zu bearings\n", folder, data.imu.count,
               data.ranges.count, data.bearings.count);
    recording_free(&data);
    table_free(&truth);
    return ok;
}

bool command_simulate(int argc, char **argv, failure *why) {
    static const struct option OPTIONS[] = {{"help", no_argument, NULL, 'h'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"seed", required_argument, NULL, 's'},
                                            {"robots", required_argument, NULL, 'r'},
                                            {"duration", required_argument, NULL, 'd'},
                                            {"no-start", no_argument, NULL, 'n'},
                                            {0}};
    scene_options options = {0};
    const char *folder = NULL;
    uint32_t seed = 1;
    bool with_start = true;
    for (int key; (key = next_option(argc, argv, OPTIONS, why)) != -1;) {
        if (key == 'h')
            return print_help();
        folder = key == 'o' ? optarg : folder;
        with_start &= key != 'n';
        if (key == '?' || (key == 's' && !option_whole("seed", 0, UINT32_MAX, &seed, why)) ||
            (key == 'r' && !option_whole("robots", 1, 10000, &options.robots, why)) ||
            (key == 'd' && !option_number("duration", 0.1, 1e6, &options.duration, why)))
            return false;
    }
    options.seed = seed;
    if (!expect_arguments(argc, argv, 0, 1, "", why))
        return false;
    const scene *chosen = optind < argc ? find_scene(argv[optind]) : ANCHORED_SCENES;
    if (!chosen)
        return FAIL(why, "unknown scene \"%s\"; see dinekf simulate --help", argv[optind]);
    return folder ? write_scene(chosen, &options, with_start, folder, why)
                  : FAIL(why, "simulate needs -o FOLDER");
}
