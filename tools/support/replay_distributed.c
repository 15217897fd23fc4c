/* One filter per robot. They exchange nothing but their encoded packets. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/random.h"
#include "support/team.h"

typedef struct {
    dinekf_filter *filter;
    /* Its newest packet, which serves every peer that ranged to that radio at that moment. */
    bool has_packet;
    uint32_t packet_radio;
    int64_t packet_ns;
    uint8_t packet[DINEKF_PACKET_SIZE];
} node;

/* A measurement of a peer, on its way together with that peer's packet. */
typedef struct {
    int64_t due_ns;
    member *receiver;
    timeline_entry measured;
    bool has_packet;
    uint8_t packet[DINEKF_PACKET_SIZE];
} delivery;

typedef struct {
    random_source radio;
    table in_flight;
    size_t delivered;
    node nodes[];
} network;

static node *node_of(const team *robots, const member *m) {
    return &((network *)robots->state)->nodes[member_index(robots, m)];
}

static dinekf_filter *filter_at(const team *robots, size_t index) {
    return ((network *)robots->state)->nodes[index].filter;
}

static dinekf_filter *filter_of(const team *robots, uint32_t radio) {
    return node_of(robots, team_owner(robots, radio))->filter;
}

/* Room for 10000 inputs a second. */
static uint32_t history_for(const replay_options *options) {
    double window = 0.2;
    for (size_t i = 0; i < options->setting_count; i++)
        window = strcmp(options->settings[i].name, "late_window") == 0 ? options->settings[i].value
                                                                       : window;
    return (uint32_t)(20000 * fmin(fmax(window, 0.02), 5));
}

static bool create(team *robots, failure *why) {
    network *net = robots->state = calloc(1, sizeof *net + robots->members.count * sizeof(node));
    const dinekf_filter_capacity capacity = {sizeof capacity,
                                             (uint32_t)robots->data->anchors.count,
                                             64,
                                             64,
                                             256,
                                             history_for(robots->options),
                                             0};
    dinekf_status status = net ? DINEKF_OK : DINEKF_NO_MEMORY;
    for (size_t i = 0; !status && i < robots->members.count; i++)
        status = dinekf_filter_create(((const member *)robots->members.rows)[i].id, &capacity,
                                      &net->nodes[i].filter);
    if (status)
        return FAIL(why, "cannot make the filters: %s", dinekf_status_message(status));
    net->radio = random_seeded(robots->options->packet_seed);
    return true;
}

static void destroy(team *robots) {
    network *net = robots->state;
    for (size_t i = 0; i < robots->members.count; i++)
        dinekf_filter_destroy(net->nodes[i].filter);
    table_free(&net->in_flight);
    free(net);
}

static dinekf_status set(team *robots, const char *name, double value) {
    dinekf_status status = DINEKF_OK;
    for (size_t i = 0; !status && i < robots->members.count; i++)
        status = dinekf_filter_set(filter_at(robots, i), name, value);
    return status;
}

static dinekf_status set_anchor(team *robots, const anchor_row *row) {
    dinekf_status status = DINEKF_OK;
    for (size_t i = 0; !status && i < robots->members.count; i++) {
        status = dinekf_filter_set_anchor(filter_at(robots, i), row->anchor, row->position);
        status = status ? status
                        : dinekf_filter_set_offset(filter_at(robots, i), row->anchor, row->offset);
    }
    return status;
}

static dinekf_status set_tag(team *robots, const tag_row *row) {
    dinekf_filter *filter = filter_of(robots, row->robot);
    const dinekf_status status = dinekf_filter_set_tag(filter, row->tag, row->lever_arm);
    return status ? status : dinekf_filter_set_offset(filter, row->tag, row->offset);
}

static dinekf_status start(team *robots, uint32_t robot, const dinekf_start *given) {
    return dinekf_filter_start(filter_of(robots, robot), given);
}

static dinekf_status add(dinekf_filter *filter, const timeline_entry *entry) {
    const int64_t time_ns = entry_time(entry);
    const imu_row *imu = entry->row;
    const height_row *height = entry->row;
    const range_row *range = entry->row;
    const tdoa_row *tdoa = entry->row;
    const bearing_row *bearing = entry->row;
    switch (entry->kind) {
    case ROW_IMU:
        return dinekf_filter_add_imu(filter, time_ns, imu->gyro, imu->accel);
    case ROW_HEIGHT:
        return dinekf_filter_add_height(filter, time_ns, height->height,
                                        sigma_or_default(height->sigma), NULL);
    case ROW_RANGE:
        return dinekf_filter_add_range(filter, time_ns, range->from, range->to, range->range,
                                       sigma_or_default(range->sigma), NULL);
    case ROW_TDOA:
        return dinekf_filter_add_tdoa(filter, time_ns, tdoa->tag, tdoa->anchor_a, tdoa->anchor_b,
                                      tdoa->difference, sigma_or_default(tdoa->sigma), NULL);
    default:
        return dinekf_filter_add_bearing(filter, time_ns, bearing->to, bearing->direction,
                                         sigma_or_default(bearing->sigma), NULL);
    }
}

/* A sender that has no position yet has nothing to tell. */
static bool send(team *robots, const timeline_entry *entry, uint32_t radio, member *receiver,
                 failure *why) {
    network *net = robots->state;
    node *sender = node_of(robots, team_owner(robots, radio));
    const int64_t time_ns = entry_time(entry);
    if (!sender->has_packet || sender->packet_radio != radio || sender->packet_ns != time_ns) {
        const dinekf_status status =
            dinekf_filter_make_packet(sender->filter, time_ns, radio, sender->packet);
        sender->has_packet = status == DINEKF_OK;
        sender->packet_radio = radio;
        sender->packet_ns = time_ns;
        if (status == DINEKF_TOO_OLD)
            member_note(receiver, status);
    }
    if (!sender->has_packet)
        return true;
    delivery d = {entry->arrival_ns + llround(robots->options->packet_delay * NS_PER_S),
                  receiver,
                  *entry,
                  !random_chance(&net->radio, robots->options->packet_loss),
                  {0}};
    memcpy(d.packet, sender->packet, sizeof d.packet);
    return TABLE_APPEND(&net->in_flight, d, why);
}

static void deliver_until(team *robots, int64_t time_ns) {
    network *net = robots->state;
    delivery *all = net->in_flight.rows;
    for (; net->delivered < net->in_flight.count && all[net->delivered].due_ns <= time_ns;
         net->delivered++) {
        const delivery *d = &all[net->delivered];
        dinekf_filter *filter = node_of(robots, d->receiver)->filter;
        if (d->has_packet)
            dinekf_filter_add_packet(filter, entry_time(&d->measured), d->packet, sizeof d->packet);
        member_note(d->receiver, add(filter, &d->measured));
    }
    if (net->delivered && 2 * net->delivered >= net->in_flight.count) {
        net->in_flight.count -= net->delivered;
        memmove(all, all + net->delivered, net->in_flight.count * sizeof *all);
        net->delivered = 0;
    }
}

/* Within one moment, every robot first takes its own measurements and then makes its packet. */
static bool take(team *robots, const timeline_entry *first, const timeline_entry *end,
                 failure *why) {
    for (const timeline_entry *entry = first; entry < end; entry++) {
        const entry_ends ends = ends_of(entry);
        member *from = team_owner(robots, ends.from),
               *to = ends.to == ends.from ? from : team_owner(robots, ends.to);
        member *only = from ? from : to;
        if (only && (!from || !to || from == to))
            member_note(only, add(node_of(robots, only)->filter, entry));
    }
    deliver_until(robots, first->arrival_ns);
    for (const timeline_entry *entry = first; entry < end; entry++) {
        const entry_ends ends = ends_of(entry);
        member *from = ends.to == ends.from ? NULL : team_owner(robots, ends.from),
               *to = from ? team_owner(robots, ends.to) : NULL;
        if (to && from != to &&
            !(send(robots, entry, ends.to, from, why) &&
              (entry->kind != ROW_RANGE || send(robots, entry, ends.from, to, why))))
            return false;
    }
    deliver_until(robots, first->arrival_ns);
    return true;
}

static dinekf_status estimate(team *robots, const member *m, int64_t time_ns,
                              dinekf_estimate *out) {
    return dinekf_filter_estimate_at(node_of(robots, m)->filter, time_ns, out);
}

static dinekf_status health(const team *robots, const member *m, dinekf_health *out) {
    return dinekf_filter_health(node_of(robots, m)->filter, out);
}

static dinekf_status link_of(const team *robots, const member *m, size_t index, dinekf_link *out) {
    return dinekf_filter_link(node_of(robots, m)->filter, index, out);
}

static bool run(const recording *data, const replay_options *options, table *estimates,
                failure *why) {
    static const team_method METHOD = {
        50,    false, create,        destroy,  set,    set_anchor, set_tag,
        start, take,  deliver_until, estimate, health, link_of,    team_check_placed};
    return team_replay(&METHOD, data, options, estimates, why);
}

const replay_method REPLAY_DISTRIBUTED = {"distributed",
                                          "one filter per robot, sharing only packets; world frame",
                                          false, dinekf_filter_describe_setting, run};
