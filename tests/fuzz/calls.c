/* Any sequence of calls, on one kind of handle. Some bytes play a sound team of three for a while,
 * so that the wild calls between them meet a running estimator. */
#include "fuzz.h"
#include "support/geometry.h"
#include "support/motion.h"

enum { ROBOTS = 3, ANCHORS = 5, FIRST_ANCHOR = 4, IDS = 12, TICK_NS = 40000000, MOST_TICKS = 150 };

typedef struct {
    const uint8_t *next, *end;
    dinekf_filter *filters[ROBOTS];
    dinekf_joint *joint;
    dinekf_relative *relative;
    motion paths[ROBOTS];
    int64_t epoch_ns;
    int ticks;
} script;

static unsigned byte(script *s) {
    return s->next < s->end ? *s->next++ : 0;
}

static double number(script *s) {
    static const double EDGES[] = {0,    1,   -1,  NAN,  INFINITY, 1e-300,
                                   1e-7, 1e4, 1e6, -1e8, 1e300,    9.81};
    const unsigned kind = byte(s);
    const double digits = (double)byte(s) - 100;
    return kind < 12 ? EDGES[kind] : digits * pow(10, kind < 128 ? -1.5 : (double)(kind % 10) - 6);
}

static int64_t stamp(script *s) {
    const unsigned kind = byte(s);
    const int64_t now_ns = s->epoch_ns + (int64_t)s->ticks * TICK_NS;
    if (kind >= 250)
        return (kind % 2 ? INT64_MAX : INT64_MIN) / ((kind - 248) / 2);
    return now_ns + (kind < 100 ? 0 : ((int64_t)kind - 175) * (kind % 8 ? 3000000 : 200000000));
}

static void add_imu(script *s, int64_t time_ns, uint32_t robot, const double *gyro,
                    const double *accel) {
    dinekf_filter_add_imu(s->filters[robot % ROBOTS], time_ns, gyro, accel);
    dinekf_joint_add_imu(s->joint, time_ns, robot, gyro, accel);
    dinekf_relative_add_imu(s->relative, time_ns, robot, gyro, accel);
}

static void add_range(script *s, int64_t time_ns, uint32_t from, uint32_t to, double range,
                      double sigma) {
    dinekf_outcome outcome = {.size = sizeof outcome};
    dinekf_filter_add_range(s->filters[from % ROBOTS], time_ns, from, to, range, sigma,
                            to % 2 ? &outcome : NULL);
    dinekf_joint_add_range(s->joint, time_ns, from, to, range, sigma);
    dinekf_relative_add_range(s->relative, time_ns, from, to, range, sigma);
}

static void add_bearing(script *s, int64_t time_ns, uint32_t from, uint32_t to, double *towards,
                        double sigma) {
    const double length = sqrt(dot3(towards, towards));
    for (int i = 0; length > 0 && i < 3; i++)
        towards[i] /= length;
    dinekf_filter_add_bearing(s->filters[from % ROBOTS], time_ns, to, towards, sigma, NULL);
    dinekf_joint_add_bearing(s->joint, time_ns, from, to, towards, sigma);
    dinekf_relative_add_bearing(s->relative, time_ns, from, to, towards, sigma);
}

static void send_packet(script *s, int64_t time_ns, uint32_t from, uint32_t to) {
    uint8_t packet[DINEKF_PACKET_SIZE];
    if (!dinekf_filter_make_packet(s->filters[from % ROBOTS], time_ns, from, packet))
        dinekf_filter_add_packet(s->filters[to % ROBOTS], time_ns, packet, sizeof packet);
}

static void step_and_read(script *s, int64_t time_ns, uint32_t reference, uint32_t robot) {
    dinekf_estimate e = {.size = sizeof e};
    dinekf_health health = {.size = sizeof health};
    dinekf_link link = {.size = sizeof link};
    dinekf_filter *filter = s->filters[robot % ROBOTS];
    dinekf_joint_step(s->joint, time_ns);
    dinekf_relative_step(s->relative, time_ns, reference);
    if (!dinekf_filter_estimate_at(filter, time_ns, &e) ||
        !dinekf_joint_estimate(s->joint, robot, &e) ||
        !dinekf_relative_estimate(s->relative, reference, robot, &e))
        insist_sound(&e);
    if (!dinekf_joint_estimate_from(s->joint, reference, robot, &e))
        insist_sound(&e);
    dinekf_filter_health(filter, &health);
    dinekf_joint_health(s->joint, robot, &health);
    dinekf_relative_health(s->relative, robot, &health);
    dinekf_filter_link(filter, reference, &link);
    dinekf_relative_link(s->relative, robot, reference, &link);
}

static void place_anchor(uint32_t index, double position[3]) {
    for (int axis = 0; axis < 3; axis++)
        position[axis] = (index >> axis & 1) ? 6 : -4;
}

static void play_tick(script *s) {
    const int64_t time_ns = s->epoch_ns + (int64_t)++s->ticks * TICK_NS;
    motion_state truth[ROBOTS];
    for (uint32_t i = 0; i < ROBOTS; i++) {
        truth[i] = motion_at(&s->paths[i], s->ticks * 1e-9 * TICK_NS);
        add_imu(s, time_ns, i, truth[i].gyro, truth[i].accel);
    }
    for (uint32_t i = 0; i < ROBOTS; i++) {
        const uint32_t anchor = (uint32_t)s->ticks % ANCHORS,
                       peer = (i + 1 + (uint32_t)s->ticks % 2) % ROBOTS;
        double offset[3], towards[3];
        place_anchor(anchor, offset);
        add_range(s, time_ns, i, FIRST_ANCHOR + anchor, distance3(truth[i].position, offset), 0.05);
        send_packet(s, time_ns, peer, i);
        subtract3(truth[peer].position, truth[i].position, offset);
        unrotate3(truth[i].rotation, offset, towards);
        add_range(s, time_ns, i, peer, sqrt(dot3(offset, offset)), DINEKF_DEFAULT_SIGMA);
        add_bearing(s, time_ns, i, peer, towards, DINEKF_DEFAULT_SIGMA);
    }
    step_and_read(s, time_ns, 0, (uint32_t)s->ticks % ROBOTS);
}

static void change_setting(script *s, dinekf_filter *filter) {
    dinekf_setting setting = {.size = sizeof setting};
    const unsigned index = byte(s), kind = byte(s) % 3;
    if (dinekf_filter_describe_setting(index % 40, &setting) &&
        dinekf_neurio_describe_setting(index % 6, &setting))
        return;
    const double value = kind == 0 ? setting.minimum : kind == 1 ? setting.maximum : number(s);
    dinekf_filter_set(filter, setting.name, value);
    dinekf_joint_set(s->joint, setting.name, value);
    dinekf_relative_set(s->relative, setting.name, value);
}

static void change_site(script *s, uint32_t a, uint32_t b, const double v[3], const double w[3]) {
    dinekf_filter *filter = s->filters[a % ROBOTS];
    const dinekf_start start = {
        sizeof start, {v[0], v[1], v[2]}, {0, 0, 0, b % 2}, {0, 0, w[2]}, w[0], w[1], w[2]};
    switch (byte(s) % 8) {
    case 0:
        dinekf_filter_set_anchor(filter, b, v);
        dinekf_joint_set_anchor(s->joint, b, v);
        break;
    case 1:
        dinekf_filter_remove_anchor(filter, b);
        dinekf_joint_remove_anchor(s->joint, b);
        break;
    case 2:
        dinekf_filter_set_tag(filter, b, v);
        dinekf_joint_set_tag(s->joint, b, a, v);
        dinekf_relative_set_tag(s->relative, b, a, v);
        break;
    case 3:
        dinekf_filter_set_offset(filter, b, v[0]);
        dinekf_joint_set_offset(s->joint, b, v[0]);
        dinekf_relative_set_offset(s->relative, b, v[0]);
        break;
    case 4:
        dinekf_filter_start(filter, &start);
        dinekf_joint_start(s->joint, a, &start);
        break;
    case 5:
        dinekf_joint_remove_robot(s->joint, a);
        dinekf_relative_remove_robot(s->relative, a);
        break;
    case 6:
        dinekf_filter_reset(filter);
        dinekf_joint_reset(s->joint);
        dinekf_relative_reset(s->relative);
        break;
    default:
        change_setting(s, filter);
    }
}

static void add_other_aid(script *s, int64_t time_ns, uint32_t a, uint32_t b, const double v[3],
                          double sigma) {
    dinekf_filter *filter = s->filters[a % ROBOTS];
    switch (byte(s) % 6) {
    case 0:
        dinekf_filter_add_tdoa(filter, time_ns, a, b, FIRST_ANCHOR, v[0], sigma, NULL);
        dinekf_joint_add_tdoa(s->joint, time_ns, a, b, FIRST_ANCHOR, v[0], sigma);
        break;
    case 1:
        dinekf_filter_add_height(filter, time_ns, v[0], sigma, NULL);
        dinekf_joint_add_height(s->joint, time_ns, a, v[0], sigma);
        break;
    case 2:
        dinekf_filter_add_position(filter, time_ns, a, v, sigma, NULL);
        break;
    case 3:
        (b % 2 ? dinekf_filter_add_world_velocity
               : dinekf_filter_add_body_velocity)(filter, time_ns, v, sigma, NULL);
        break;
    case 4:
        dinekf_filter_add_standstill(filter, time_ns, NULL);
        break;
    default:
        dinekf_filter_add_heading(filter, time_ns, v[0], sigma, NULL);
    }
}

static void make_call(script *s) {
    const unsigned kind = byte(s);
    if (kind >= 192) {
        for (unsigned i = 192; i <= kind && s->ticks < MOST_TICKS; i++)
            play_tick(s);
        return;
    }
    const int64_t time_ns = stamp(s);
    const unsigned ids = byte(s);
    const uint32_t a = ids / 64, b = ids % IDS;
    double v[6];
    for (int i = 0; i < 6; i++)
        v[i] = number(s);
    if (kind % 8 == 0)
        add_imu(s, time_ns, a, v, v + 3);
    else if (kind % 8 == 1)
        add_range(s, time_ns, kind & 8 ? a : b, kind & 8 ? b : a, v[0], v[1]);
    else if (kind % 8 == 2)
        add_bearing(s, time_ns, a, b, v, v[3]);
    else if (kind % 8 == 3)
        send_packet(s, time_ns, b, a);
    else if (kind % 8 == 4)
        step_and_read(s, time_ns, b, a);
    else if (kind % 8 == 5)
        add_other_aid(s, time_ns, a, b, v, v[3]);
    else if (kind < 180)
        change_site(s, a, b, v, v + 3);
    else
        s->epoch_ns += (int64_t)(v[0] > 0 ? 1 : -1) * ids * TICK_NS;
}

/* The handles of the other kinds stay null, which every call must refuse. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static dinekf_neurio_weights *weights;
    INSIST(weights || !dinekf_neurio_weights_default(&weights));
    script s = {.next = data, .end = data + size};
    const unsigned kind = byte(&s);
    const dinekf_filter_capacity small = {sizeof small, 6, 2, 2, 16, kind & 4 ? 8 : 128, 8};
    const dinekf_joint_capacity few = {sizeof few, ROBOTS, 6, 3, 40};
    random_source random = random_seeded(kind);
    for (uint32_t i = 0; i < ROBOTS; i++) {
        s.paths[i] = motion_wandering(&random, (double[]){1, 1, 1});
        INSIST(kind % 3 != 0 || !dinekf_filter_create(i, &small, &s.filters[i]));
    }
    INSIST(kind % 3 != 1 || !dinekf_joint_create(&few, &s.joint));
    INSIST(kind % 3 != 2 ||
           !dinekf_relative_create(weights, ROBOTS, kind & 4 ? 4 : 6, &s.relative));
    for (uint32_t i = 0; i < ANCHORS * ROBOTS; i++) {
        double position[3];
        place_anchor(i % ANCHORS, position);
        dinekf_filter_set_anchor(s.filters[i / ANCHORS], FIRST_ANCHOR + i % ANCHORS, position);
        dinekf_joint_set_anchor(s.joint, FIRST_ANCHOR + i % ANCHORS, position);
    }
    while (s.next < s.end)
        make_call(&s);
    for (int i = 0; i < ROBOTS; i++)
        dinekf_filter_destroy(s.filters[i]);
    dinekf_joint_destroy(s.joint);
    dinekf_relative_destroy(s.relative);
    return 0;
}
