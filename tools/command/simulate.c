#include "command/command.h"
#include "support/recording_files.h"
#include "support/scenes.h"

static bool print_help(void) {
    puts("Writes a simulated recording, with ground truth.\n\n"
         "usage: dinekf simulate [SCENE] -o FOLDER [OPTIONS]\n\n"
         "  -o, --output FOLDER  where to write; it must not hold a recording already\n"
         "  --seed N             the same seed gives the same recording (default 1)\n"
         "  --robots N           the size of the team\n"
         "  --duration SECONDS   the length of the recording\n"
         "  --imu-rate HZ        a multiple of 50, for the scenes with anchors (default 100)\n"
         "  --no-start           leave out start.csv, so that the robots must find themselves\n\n"
         "Scenes (the first is the default):");
    for (const scene *const *list = SCENE_LISTS; *list; list++)
        for (const scene *s = *list; s->name; s++)
            printf("  %-20s %s\n", s->name, s->help);
    return true;
}

static bool write_scene(const scene *chosen, const scene_options *options, uint32_t imu_rate,
                        bool with_start, const char *folder, failure *why) {
    recording data = {0};
    table truth = {0};
    bool ok = recording_make_folder(&data, folder, why) &&
              scene_simulate(chosen, options, imu_rate, &data, &truth, why);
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
    static const struct option OPTIONS[] = {
        {"help", no_argument, NULL, 'h'},           {"output", required_argument, NULL, 'o'},
        {"seed", required_argument, NULL, 's'},     {"robots", required_argument, NULL, 'r'},
        {"duration", required_argument, NULL, 'd'}, {"imu-rate", required_argument, NULL, 'i'},
        {"no-start", no_argument, NULL, 'n'},       {0}};
    scene_options options = {0};
    const char *folder = NULL;
    uint32_t seed = 1, imu_rate = 0;
    bool with_start = true;
    for (int key; (key = next_option(argc, argv, OPTIONS, why)) != -1;) {
        if (key == 'h')
            return print_help();
        folder = key == 'o' ? optarg : folder;
        with_start &= key != 'n';
        if (key == '?' || (key == 's' && !option_whole("seed", 0, UINT32_MAX, &seed, why)) ||
            (key == 'r' && !option_whole("robots", 1, SCENE_MOST_ROBOTS, &options.robots, why)) ||
            (key == 'i' && !option_whole("imu-rate", 50, 10000, &imu_rate, why)) ||
            (key == 'd' && !option_number("duration", 0.1, 1e6, &options.duration, why)))
            return false;
    }
    options.seed = seed;
    if (!expect_arguments(argc, argv, 0, 1, "", why))
        return false;
    const scene *chosen = optind < argc ? scene_named(argv[optind], why) : ANCHORED_SCENES;
    if (!chosen)
        return false;
    return folder ? write_scene(chosen, &options, imu_rate, with_start, folder, why)
                  : FAIL(why, "simulate needs -o FOLDER");
}
