#include <string.h>
#include <unistd.h>

#include "command/command.h"
#include "support/folder.h"
#include "support/recording_files.h"
#include "support/replay.h"

static const replay_method *const METHODS[] = {&REPLAY_DISTRIBUTED, &REPLAY_JOINT, &REPLAY_NEURIO,
                                               &REPLAY_RELATIVE, NULL};

enum { MOST_SETTINGS = 128, FIXED_OPTIONS = 6, FIRST_SETTING_KEY = 256 };

/* Every method's settings are options too, spelled with hyphens. */
typedef struct {
    struct option options[FIXED_OPTIONS + MOST_SETTINGS + 1];
    dinekf_setting settings[MOST_SETTINGS];
    char spellings[MOST_SETTINGS][64];
    int count;
} option_list;

typedef struct {
    const char *recording, *output;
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
    return method != METHODS && (*method)->describe_setting == METHODS[0]->describe_setting;
}

static void list_settings(option_list *list) {
    for (const replay_method *const *method = METHODS; *method; method++) {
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
         "  --weights FILE       a safetensors file to use in place of the built-in network");
    for (const replay_method *const *method = METHODS; *method; method++) {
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

static bool choose_method(const char *name, run_request *request, failure *why) {
    for (const replay_method *const *method = METHODS; *method; method++)
        if (strcmp((*method)->name, name) == 0) {
            request->method = *method;
            return true;
        }
    return FAIL(why, "unknown method \"%s\"; see dinekf run --help", name);
}

static bool choose_setting(const option_list *list, int index, run_request *request, failure *why) {
    const dinekf_setting *s = &list->settings[index];
    size_t slot = 0;
    while (slot < request->options.setting_count && request->choices[slot].name != s->name)
        slot++;
    request->options.setting_count += slot == request->options.setting_count;
    request->choices[slot].name = s->name;
    return option_number(list->spellings[index], s->minimum, s->maximum,
                         &request->choices[slot].value, why);
}

/* With nothing to tie the team to the world, only a relative method can place it. */
static const replay_method *fitting_method(const recording *data) {
    const replay_method *fitting =
        !data->anchors.count && data->bearings.count ? &REPLAY_RELATIVE : &REPLAY_DISTRIBUTED;
    printf("method: %s\n", fitting->name);
    return fitting;
}

/* Results left by an earlier run would be taken for this one's. */
static bool warn_of_leftovers(const table *estimates, const char *folder, failure *why) {
    table ids = {0};
    const bool ok = folder_numbered_files(folder, ".csv", &ids, why);
    const estimate_row *row = estimates->rows, *end = row + estimates->count;
    for (size_t i = 0; i < ids.count; i++) {
        const uint32_t id = ((const uint32_t *)ids.rows)[i];
        while (row < end && row->pose.robot < id)
            row++;
        if (row == end || row->pose.robot != id)
            fprintf(stderr, "warning: %u.csv in %s is not from this run\n", id, folder);
    }
    table_free(&ids);
    return ok;
}

static bool run(const run_request *request, failure *why) {
    recording data = {0};
    table estimates = {0};
    bool ok =
        recording_read(request->recording, &data, stderr, why) && folder_make(request->output, why);
    if (ok) {
        const replay_method *method = request->method ? request->method : fitting_method(&data);
        ok = method->relative || (!request->options.has_reference && !request->options.weights) ||
             FAIL(why, "--reference and --weights do not apply to the method %s", method->name);
        ok = ok && method->run(&data, &request->options, &estimates, why);
    }
    recording_free(&data);
    ok = ok && results_write(&estimates, request->output, why) &&
         warn_of_leftovers(&estimates, request->output, why);
    if (ok)
        printf("wrote %zu rows to %s\n", estimates.count, request->output);
    table_free(&estimates);
    return ok;
}

bool command_run(int argc, char **argv, failure *why) {
    option_list list = {.options = {{"help", no_argument, NULL, 'h'},
                                    {"output", required_argument, NULL, 'o'},
                                    {"method", required_argument, NULL, 'm'},
                                    {"reference", required_argument, NULL, 'r'},
                                    {"rate", required_argument, NULL, 'z'},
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
        request.options.has_reference |= key == 'r';
        if (key == '?' || (key == 'm' && !choose_method(optarg, &request, why)) ||
            (key == 'r' &&
             !option_whole("reference", 0, UINT32_MAX, &request.options.reference, why)) ||
            (key == 'z' && !option_number("rate", 1, 1000, &request.options.output_rate, why)) ||
            (key >= FIRST_SETTING_KEY &&
             !choose_setting(&list, key - FIRST_SETTING_KEY, &request, why)))
            return false;
    }
    if (!expect_arguments(argc, argv, 1, 1, "a recording", why))
        return false;
    request.recording = argv[optind];
    return request.output ? run(&request, why) : FAIL(why, "run needs -o FOLDER");
}
