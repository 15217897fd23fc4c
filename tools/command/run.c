#include <string.h>
#include <unistd.h>

#include "command/command.h"
#include "support/folder.h"
#include "support/kalibr.h"
#include "support/recording_files.h"
#include "support/replay.h"

enum { MOST_SETTINGS = 128, FIXED_OPTIONS = 7, FIRST_SETTING_KEY = 256 };

/* Every method's settings are options too, spelled with hyphens. */
typedef struct {
    struct option options[FIXED_OPTIONS + MOST_SETTINGS + 1];
    dinekf_setting settings[MOST_SETTINGS];
    char spellings[MOST_SETTINGS][64];
    int count;
} option_list;

typedef struct {
    const char *recording, *output, *kalibr;
    const replay_method *method;
    replay_options options;
    setting_choice choices[MOST_SETTINGS];
} run_request;

static void hyphenate(const char *name, char spelling[64]) {
    snprintf(spelling, 64, "%s", name);
    for (char *c = spelling; (c = strchr(c, '_'));)
        *c = '-';
}

/* Methods that run the filter share its settings. */
static bool repeats_settings(const replay_method *const *method) {
    return method != REPLAY_METHODS &&
           (*method)->describe_setting == REPLAY_METHODS[0]->describe_setting;
}

static void list_settings(option_list *list) {
    for (const replay_method *const *method = REPLAY_METHODS; *method; method++) {
        dinekf_setting setting = {.size = sizeof setting};
        for (size_t i = 0; !repeats_settings(method) && list->count < MOST_SETTINGS &&
                           (*method)->describe_setting(i, &setting) == DINEKF_OK;
             i++) {
            const int slot = list->count++;
            list->settings[slot] = setting;
            hyphenate(setting.name, list->spellings[slot]);
            list->options[FIXED_OPTIONS + slot] = (struct option){
                list->spellings[slot], required_argument, NULL, FIRST_SETTING_KEY + slot};
        }
    }
}

static bool print_help(void) {
    puts("Estimates every robot's pose from a recording, and writes ID.csv and ID.tum for each.\n\n"
         "usage: dinekf run RECORDING -o FOLDER [OPTIONS]\n\n"
         "  -o, --output FOLDER  where to write\n"
         "  --method METHOD      by default, one that fits the recording\n"
         "  --reference ID       the robot in whose frame relative results are (default: the "
         "lowest)\n"
         "  --rate HZ            rows a second\n"
         "  --kalibr FILE        Kalibr's IMU file, for the four noise settings\n"
         "  --weights FILE       a safetensors file to use in place of the built-in network");
    for (const replay_method *const *method = REPLAY_METHODS; *method; method++) {
        dinekf_setting s = {.size = sizeof s};
        printf("\nMethod %s: %s\n", (*method)->name, (*method)->help);
        if (repeats_settings(method))
            printf("  It has the settings of distributed%s.\n",
                   (*method)->relative ? " and of neurio" : "");
        for (size_t i = 0;
             !repeats_settings(method) && (*method)->describe_setting(i, &s) == DINEKF_OK; i++) {
            char spelling[64];
            hyphenate(s.name, spelling);
            if (strcmp(s.name, "threads") == 0)
                printf("  --threads (one a processor)\n      %s\n", s.help);
            else
                printf("  --%s %g %s\n      %s\n", spelling, s.default_value, s.unit, s.help);
        }
    }
    return true;
}

/* A setting that is chosen twice keeps one slot. */
static setting_choice *choice_named(run_request *request, const char *name, bool *is_new) {
    size_t slot = 0;
    while (slot < request->options.setting_count && strcmp(request->choices[slot].name, name) != 0)
        slot++;
    *is_new = slot == request->options.setting_count;
    request->options.setting_count += *is_new;
    request->choices[slot].name = name;
    return &request->choices[slot];
}

static bool choose_setting(const option_list *list, int index, run_request *request, failure *why) {
    const dinekf_setting *s = &list->settings[index];
    bool is_new;
    return option_number(list->spellings[index], s->minimum, s->maximum,
                         &choice_named(request, s->name, &is_new)->value, why);
}

/* Options win over the file. */
static bool add_kalibr_settings(run_request *request, failure *why) {
    setting_choice read[KALIBR_SETTINGS];
    if (!kalibr_read(request->kalibr, read, why))
        return false;
    for (int i = 0; i < KALIBR_SETTINGS; i++) {
        bool is_new;
        setting_choice *choice = choice_named(request, read[i].name, &is_new);
        choice->value = is_new ? read[i].value : choice->value;
    }
    return true;
}

/* Results left by an earlier run would be taken for this one's. */
static bool warn_of_leftovers(const results_writer *writer, failure *why) {
    table ids = {0};
    const bool ok = folder_numbered_files(writer->folder, ".csv", &ids, why);
    for (const uint32_t *id = ids.rows; id && id < (const uint32_t *)ids.rows + ids.count; id++)
        if (!results_writer_has(writer, *id))
            fprintf(stderr, "warning: %u.csv in %s is not from this run\n", *id, writer->folder);
    table_free(&ids);
    return ok;
}

static bool run(const run_request *request, failure *why) {
    recording data = {0};
    results_writer writer = {request->output, .layout = &ESTIMATE_CSV};
    replay_options options = request->options;
    options.writer = &writer;
    bool ok =
        recording_read(request->recording, &data, stderr, why) && folder_make(request->output, why);
    const replay_method *method = request->method ? request->method : replay_fitting_method(&data);
    if (ok && !request->method)
        printf("method: %s\n", method->name);
    ok = ok && replay_run(method, &data, &options, NULL, why) && warn_of_leftovers(&writer, why);
    recording_free(&data);
    ok = results_writer_close(&writer, ok, why);
    if (ok)
        printf("wrote %zu rows to %s\n", writer.rows, request->output);
    return ok;
}

bool command_run(int argc, char **argv, failure *why) {
    option_list list = {.options = {{"help", no_argument, NULL, 'h'},
                                    {"output", required_argument, NULL, 'o'},
                                    {"method", required_argument, NULL, 'm'},
                                    {"reference", required_argument, NULL, 'r'},
                                    {"rate", required_argument, NULL, 'z'},
                                    {"kalibr", required_argument, NULL, 'k'},
                                    {"weights", required_argument, NULL, 'w'}}};
    list_settings(&list);
    run_request request = {.options = {.settings = request.choices,
                                       .progress = progress_show,
                                       .threads = (unsigned)sysconf(_SC_NPROCESSORS_ONLN),
                                       .summary = stdout}};
    for (int key; (key = next_option(argc, argv, list.options, why)) != -1;) {
        if (key == 'h')
            return print_help();
        request.output = key == 'o' ? optarg : request.output;
        request.options.weights = key == 'w' ? optarg : request.options.weights;
        request.kalibr = key == 'k' ? optarg : request.kalibr;
        request.options.has_reference |= key == 'r';
        if (key == '?' || (key == 'm' && !(request.method = replay_method_named(optarg, why))) ||
            (key == 'r' &&
             !option_whole("reference", 0, UINT32_MAX, &request.options.reference, why)) ||
            (key == 'z' && !option_number("rate", REPLAY_LEAST_RATE, REPLAY_GREATEST_RATE,
                                          &request.options.output_rate, why)) ||
            (key >= FIRST_SETTING_KEY &&
             !choose_setting(&list, key - FIRST_SETTING_KEY, &request, why)))
            return false;
    }
    if (!expect_arguments(argc, argv, 1, 1, "a recording", why) ||
        (request.kalibr && !add_kalibr_settings(&request, why)))
        return false;
    request.recording = argv[optind];
    return request.output ? run(&request, why) : FAIL(why, "run needs -o FOLDER");
}
