#include "support/network_replay.h"

#define SLOWEST_FRAME_RATE 10.0
#define FASTEST_FRAME_RATE 50.0

static int compare_pairs(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void drop_repeats(table *pairs) {
    table_sort(pairs, sizeof(uint64_t), compare_pairs);
    uint64_t *keys = pairs->rows;
    size_t kept = 0;
    for (size_t i = 0; i < pairs->count; i++)
        if (kept == 0 || keys[i] != keys[kept - 1])
            keys[kept++] = keys[i];
    pairs->count = kept;
}

/* The ordered pairs that ever measure each other, so that a sparse team gets a small stream. */
static bool count_links(const recording *data, size_t robots, size_t *links, failure *why) {
    enum { SMALL_TEAM = 128 };
    *links = robots * (robots - 1);
    if (robots <= SMALL_TEAM)
        return true;
    table pairs = {0};
    bool done = true;
    const bearing_row *bearings = data->bearings.rows;
    const range_row *ranges = data->ranges.rows;
    for (size_t i = 0; done && i < data->bearings.count; i++) {
        const uint64_t key = (uint64_t)bearings[i].from << 32 | bearings[i].to;
        done = TABLE_APPEND(&pairs, key, why);
    }
    for (size_t i = 0; done && i < data->ranges.count; i++) {
        const uint64_t key = (uint64_t)ranges[i].from << 32 | ranges[i].to;
        done = TABLE_APPEND(&pairs, key, why);
    }
    drop_repeats(&pairs);
    *links = pairs.count < *links ? pairs.count : *links;
    table_free(&pairs);
    return done;
}

bool network_prepare(const team *robots, network_choices *chosen, failure *why) {
    const replay_options *options = robots->options;
    const double rate = options->output_rate;
    if (rate > 0 && (rate < SLOWEST_FRAME_RATE || rate > FASTEST_FRAME_RATE))
        return FAIL(why, "the network runs at %g to %g Hz, not %g", SLOWEST_FRAME_RATE,
                    FASTEST_FRAME_RATE, rate);
    if (robots->members.count < 2 || robots->data->bearings.count == 0)
        return FAIL(why,
                    "the network needs two or more robots with IMUs, and bearings between them");
    chosen->reference =
        options->has_reference ? options->reference : ((const member *)robots->members.rows)->id;
    if (find_id(&robots->members, sizeof(member), chosen->reference) < 0)
        return FAIL(why, "the reference, %u, is no robot of the recording", chosen->reference);
    if (options->details)
        options->details->reference = chosen->reference;
    char cause[256] = "";
    const dinekf_status status =
        options->weights ? dinekf_neurio_weights_from_file(options->weights, &chosen->weights,
                                                           cause, sizeof cause)
                         : dinekf_neurio_weights_default(&chosen->weights);
    if (status)
        return FAIL(why, "%s: %s", options->weights ? options->weights : "the built-in weights",
                    *cause ? cause : dinekf_status_message(status));
    return count_links(robots->data, robots->members.count, &chosen->links, why);
}

bool network_made(const team *robots, const network_choices *chosen, dinekf_status status,
                  failure *why) {
    return !status || FAIL(why, "no estimator for %zu robots and %zu links: %s",
                           robots->members.count, chosen->links, dinekf_status_message(status));
}

bool network_uses(const team *robots, const timeline_entry *entry, network_choices *chosen) {
    const entry_ends ends = ends_of(entry);
    const bool is_used = entry->kind == ROW_IMU || entry->kind == ROW_BEARING ||
                         (entry->kind == ROW_RANGE &&
                          (!robots->data->anchors.count ||
                           (team_owner(robots, ends.from) && team_owner(robots, ends.to))));
    chosen->unused_rows += !is_used;
    return is_used;
}

bool network_conclude(const team *robots, const network_choices *chosen, failure *why) {
    FILE *out = robots->options->summary;
    if (out && chosen->unused_rows)
        fprintf(out, "warning: this method has no use for %zu heights and anchor measurements\n",
                chosen->unused_rows);
    if (out)
        fprintf(out, "results are in the body frame of robot %u\n", chosen->reference);
    const member *first = robots->members.rows;
    for (const member *m = first; m < first + robots->members.count; m++)
        if (m->rows && m->id != chosen->reference)
            return true;
    return FAIL(why, "no bearing ties any robot to the reference, %u", chosen->reference);
}
