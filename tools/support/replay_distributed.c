/* One filter per robot. They exchange nothing but their encoded packets. */
#include <math.h>
#include <string.h>

#include "support/geometry.h"
#include "support/random.h"
#include "support/team.h"
#include "support/timeline.h"

static const double USUAL_OUTPUT_RATE = 50;
static const uint32_t UNIT_FAULTS = DINEKF_FAULT_ACCEL_ZERO | DINEKF_FAULT_ACCEL_IN_G |
                                    DINEKF_FAULT_ACCEL_SCALE | DINEKF_FAULT_GYRO_IN_DEGREES;

/* A measurement of a peer, on its way together with that peer's packet. */
typedef struct {
    int64_t due_ns;
    member *receiver;
    timeline_entry measured;
    bool has_packet;
    uint8_t packet[DINEKF_PACKET_SIZE];
} delivery;

typedef struct {
    team robots;
    const replay_options *options;
    random_source radio;
    table in_flight;
    size_t delivered;
    int64_t next_row_ns, row_period_ns, next_check_ns;
    table *estimates;
    failure *why;
} replay;

static void note(member *m, dinekf_status status) {
    m->refusals[status % STATUS_CODES]++;
}

static double sigma_or_default(double sigma) {
    return sigma > 0 ? sigma : DINEKF_DEFAULT_SIGMA;
}

static dinekf_status add_range(member *m, const range_row *row) {
    return dinekf_filter_add_range(m->filter, row->stamp.time_ns, row->from, row->to, row->range,
                                   sigma_or_default(row->sigma), NULL);
}

static dinekf_status add_bearing(member *m, const bearing_row *row) {
    const double *d = row->direction, length = sqrt(dot3(d, d));
    return dinekf_filter_add_bearing(m->filter, row->stamp.time_ns, row->to,
                                     (double[]){d[0] / length, d[1] / length, d[2] / length},
                                     sigma_or_default(row->sigma), NULL);
}

static int64_t stamp_of(const timeline_entry *entry) {
    return ((const row_stamp *)entry->row)->time_ns;
}

/* A sender that has no position yet has nothing to tell. */
static bool send(replay *r, const timeline_entry *entry, member *sender, uint32_t radio,
                 member *receiver) {
    const int64_t time_ns = stamp_of(entry);
    if (!sender->has_packet || sender->packet_radio != radio || sender->packet_ns != time_ns) {
        const dinekf_status status =
            dinekf_filter_make_packet(sender->filter, time_ns, radio, sender->packet);
        sender->has_packet = status == DINEKF_OK;
        sender->packet_radio = radio;
        sender->packet_ns = time_ns;
        if (status == DINEKF_TOO_OLD)
            note(receiver, status);
    }
    if (!sender->has_packet)
        return true;
    delivery d = {entry->arrival_ns + llround(r->options->packet_delay * NS_PER_S),
                  receiver,
                  *entry,
                  !random_chance(&r->radio, r->options->packet_loss),
                  {0}};
    memcpy(d.packet, sender->packet, sizeof d.packet);
    return TABLE_APPEND(&r->in_flight, d, r->why);
}

static void deliver_until(replay *r, int64_t time_ns) {
    delivery *all = r->in_flight.rows;
    for (; r->delivered < r->in_flight.count && all[r->delivered].due_ns <= time_ns;
         r->delivered++) {
        const delivery *d = &all[r->delivered];
        if (d->has_packet)
            dinekf_filter_add_packet(d->receiver->filter, stamp_of(&d->measured), d->packet,
                                     sizeof d->packet);
        note(d->receiver, d->measured.kind == ROW_RANGE
                              ? add_range(d->receiver, d->measured.row)
                              : add_bearing(d->receiver, d->measured.row));
    }
    if (r->delivered && 2 * r->delivered >= r->in_flight.count) {
        r->in_flight.count -= r->delivered;
        memmove(all, all + r->delivered, r->in_flight.count * sizeof *all);
        r->delivered = 0;
    }
}

static void take_imu(member *m, const imu_row *row) {
    m->slow_samples += row->stamp.time_ns - m->previous_imu_ns > NS_PER_S / 2;
    m->previous_imu_ns = row->stamp.time_ns;
    note(m, dinekf_filter_add_imu(m->filter, row->stamp.time_ns, row->gyro, row->accel));
}

static void take_own_measurement(const team *robots, const timeline_entry *entry) {
    const int64_t time_ns = stamp_of(entry);
    if (entry->kind == ROW_IMU) {
        take_imu(team_owner(robots, ((const imu_row *)entry->row)->robot), entry->row);
    } else if (entry->kind == ROW_HEIGHT) {
        const height_row *row = entry->row;
        member *m = team_owner(robots, row->robot);
        note(m, dinekf_filter_add_height(m->filter, time_ns, row->height,
                                         sigma_or_default(row->sigma), NULL));
    } else if (entry->kind == ROW_TDOA) {
        const tdoa_row *row = entry->row;
        member *m = team_owner(robots, row->tag);
        note(m, dinekf_filter_add_tdoa(m->filter, time_ns, row->tag, row->anchor_a, row->anchor_b,
                                       row->difference, sigma_or_default(row->sigma), NULL));
    } else if (entry->kind == ROW_RANGE) {
        const range_row *row = entry->row;
        member *from = team_owner(robots, row->from), *to = team_owner(robots, row->to);
        if (from && (from == to || !to))
            note(from, add_range(from, row));
        else if (to && !from)
            note(to, add_range(to, row));
    }
}

static bool send_peer_measurement(replay *r, const timeline_entry *entry) {
    if (entry->kind != ROW_RANGE && entry->kind != ROW_BEARING)
        return true;
    const range_row *range = entry->row;
    const bearing_row *bearing = entry->row;
    const bool is_range = entry->kind == ROW_RANGE;
    const uint32_t from_id = is_range ? range->from : bearing->from,
                   to_id = is_range ? range->to : bearing->to;
    member *from = team_owner(&r->robots, from_id), *to = team_owner(&r->robots, to_id);
    if (!from || !to || from == to)
        return true;
    return send(r, entry, to, to_id, from) && (!is_range || send(r, entry, from, from_id, to));
}

static void check_units(member *m) {
    dinekf_health health = {.size = sizeof health};
    dinekf_filter_health(m->filter, &health);
    m->checks++;
    m->unit_faults += (health.faults & UNIT_FAULTS) != 0;
    m->unit_fault = health.faults & UNIT_FAULTS ? health.faults & UNIT_FAULTS : m->unit_fault;
}

/* Writes the rows that are due before `time_ns`, and skips stretches in which no IMU runs. */
static bool write_rows_before(replay *r, int64_t time_ns) {
    member *first = r->robots.members.rows, *end = first + r->robots.members.count;
    for (; r->next_row_ns < time_ns; r->next_row_ns += r->row_period_ns) {
        const int64_t now_ns = r->next_row_ns;
        const bool is_check = now_ns >= r->next_check_ns;
        bool any_running = false;
        deliver_until(r, now_ns);
        for (member *m = first; m < end; m++) {
            if (now_ns > m->last_imu_ns + r->row_period_ns ||
                now_ns - m->previous_imu_ns > NS_PER_S)
                continue;
            any_running = true;
            if (is_check)
                check_units(m);
            dinekf_estimate estimate;
            estimate.size = sizeof estimate;
            if (dinekf_filter_estimate_at(m->filter, now_ns, &estimate) != DINEKF_OK)
                continue;
            const estimate_row row = row_of_estimate(&estimate, m->id);
            m->rows++;
            if (!TABLE_APPEND(r->estimates, row, r->why))
                return false;
        }
        r->next_check_ns = is_check ? now_ns + NS_PER_S : r->next_check_ns;
        if (!any_running)
            r->next_row_ns += (time_ns - 1 - now_ns) / r->row_period_ns * r->row_period_ns;
    }
    return true;
}

/* Within one moment, every robot first takes its own measurements and then makes its packet. */
static bool play(replay *r, const timeline_entry *entries, size_t count) {
    r->next_row_ns = entries->arrival_ns;
    r->next_check_ns = entries->arrival_ns + NS_PER_S / 5;
    for (size_t first = 0, end = 0, reported = 0; first < count; first = end) {
        const int64_t now_ns = entries[first].arrival_ns;
        if (!write_rows_before(r, now_ns))
            return false;
        for (; end < count && entries[end].arrival_ns == now_ns; end++)
            take_own_measurement(&r->robots, &entries[end]);
        deliver_until(r, now_ns);
        for (size_t i = first; i < end; i++)
            if (!send_peer_measurement(r, &entries[i]))
                return false;
        deliver_until(r, now_ns);
        if (r->options->progress && end - reported > 50000) {
            reported = end;
            r->options->progress((double)end / (double)count);
        }
    }
    return write_rows_before(r, entries[count - 1].arrival_ns + 1);
}

static bool run(const recording *data, const replay_options *options, table *estimates,
                failure *why) {
    const double rate = options->output_rate > 0 ? options->output_rate : USUAL_OUTPUT_RATE;
    replay r = {.options = options,
                .radio = random_seeded(options->packet_seed),
                .row_period_ns = llround(NS_PER_S / rate),
                .estimates = estimates,
                .why = why};
    table timeline = {0};
    const bool ok = (data->imu.count || FAIL(why, "the recording has no IMU samples")) &&
                    team_create(data, options, &r.robots, why) &&
                    timeline_build(data, &timeline, why) && play(&r, timeline.rows, timeline.count);
    if (ok && options->summary)
        team_report(&r.robots, options->summary);
    const bool sound = ok && team_check(&r.robots, why);
    team_destroy(&r.robots);
    table_free(&timeline);
    table_free(&r.in_flight);
    return sound;
}

const replay_method REPLAY_DISTRIBUTED = {"distributed",
                                          "one filter per robot, sharing only packets; world frame",
                                          false, dinekf_filter_describe_setting, run};
