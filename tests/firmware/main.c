/* A robot starts itself among eight anchors and eight peers, each heard at 10 Hz. Half of its
 * ranges come 40 ms late. Its peers have filters of their own, and better radios. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "board.h"
#include "dinekf/dinekf.h"
#include "support/geometry.h"
#include "support/motion.h"

enum { ANCHORS = 8, ROBOTS = 9, FIRST_ID = 100, MOST_RAM = 16384, MOST_STACK = 2048 };
enum { TICK_NS = 10000000, SETTLING_TICKS = 1200, TICKS = 2000, LATE_TICKS = 4 };
enum { IMU, ANCHOR_RANGE, PEER_RANGE, TAKE_PACKET, MAKE_PACKET, ESTIMATE, CALLS };

typedef struct {
    uint32_t id;
    motion path;
    dinekf_filter *filter;
    unsigned char memory[MOST_RAM];
} robot;

static const double CENTRE[3] = {5, 3, 1.5};
static robot robots[ROBOTS], *const own = robots;
static random_source noise;
static cost costs[CALLS] = {{.name = "IMU sample"},      {.name = "anchor range"},
                            {.name = "peer range"},      {.name = "taking a packet"},
                            {.name = "making a packet"}, {.name = "estimate"}};
static dinekf_status status;

#define MEASURE(who, call, expression)                                                             \
    do {                                                                                           \
        if ((who) == own)                                                                          \
            measure_begin();                                                                       \
        status = (expression);                                                                     \
        if ((who) == own)                                                                          \
            measure_end(&costs[call]);                                                             \
    } while (0)

static void require(int condition, const char *what) {
    if (condition)
        return;
    printf("FAILED: %s (last status: %s)\n", what, dinekf_status_message(status));
    exit(EXIT_FAILURE);
}

static void place_anchor(uint32_t anchor, double position[3]) {
    for (int axis = 0; axis < 3; axis++)
        position[axis] = (anchor >> axis & 1) * 2 * CENTRE[axis];
}

static void switch_on(robot *r) {
    r->id = FIRST_ID + (uint32_t)(r - robots);
    r->path = motion_wandering(&noise, CENTRE);
    status = dinekf_filter_init(r->memory, sizeof r->memory, r->id, NULL, &r->filter);
    for (uint32_t anchor = 0; !status && anchor < ANCHORS; anchor++) {
        double position[3];
        place_anchor(anchor, position);
        status = dinekf_filter_set_anchor(r->filter, anchor, position);
    }
    require(!status, "a filter fits its RAM");
}

static motion_state truth_of(const robot *r, int64_t tick) {
    return motion_at(&r->path, (double)tick * TICK_NS * 1e-9);
}

static void feel(robot *r, int64_t tick) {
    motion_state felt = truth_of(r, tick);
    for (int axis = 0; axis < 3; axis++) {
        felt.gyro[axis] += 0.01 + random_normal(&noise, 0.01);
        felt.accel[axis] += 0.05 + random_normal(&noise, 0.1);
    }
    MEASURE(r, IMU, dinekf_filter_add_imu(r->filter, tick * TICK_NS, felt.gyro, felt.accel));
    require(!status, "an IMU sample is taken");
}

static void range_to_anchor(robot *r, uint32_t anchor, int64_t tick) {
    double position[3];
    place_anchor(anchor, position);
    const double range = distance3(truth_of(r, tick).position, position) +
                         random_normal(&noise, r == own ? 0.15 : 0.03);
    MEASURE(r, ANCHOR_RANGE,
            dinekf_filter_add_range(r->filter, tick * TICK_NS, r->id, anchor, fabs(range),
                                    DINEKF_DEFAULT_SIGMA, NULL));
    require(!status, "a range to an anchor is taken");
}

/* True if the range had a share in the estimate. */
static int range_to_peer(robot *peer, int64_t tick) {
    const int64_t time_ns = tick * TICK_NS;
    uint8_t packet[DINEKF_PACKET_SIZE];
    if (dinekf_filter_make_packet(peer->filter, time_ns, peer->id, packet))
        return 0;
    MEASURE(own, TAKE_PACKET,
            dinekf_filter_add_packet(own->filter, time_ns, packet, sizeof packet));
    require(!status, "a packet is taken");
    const double range = distance3(truth_of(own, tick).position, truth_of(peer, tick).position) +
                         random_normal(&noise, 0.15);
    dinekf_outcome outcome = {.size = sizeof outcome};
    MEASURE(own, PEER_RANGE,
            dinekf_filter_add_range(own->filter, time_ns, own->id, peer->id, fabs(range),
                                    DINEKF_DEFAULT_SIGMA, &outcome));
    require(!status, "a range to a peer is taken");
    return outcome.verdict == DINEKF_USED;
}

/* Also starts the counts afresh. */
static void report(int ticks) {
    uint64_t instructions = 0;
    printf("%-16s %18s %10s %12s\n", "call", "mean instructions", "most", "most stack");
    for (cost *c = costs; c < costs + CALLS; c++) {
        printf("%-16s %18.0f %10u %12u\n", c->name, (double)c->instructions / c->calls,
               (unsigned)c->most_instructions, (unsigned)c->most_stack);
        instructions += c->instructions;
        require(c->most_stack <= MOST_STACK, "the stack is within its budget");
        *c = (cost){.name = c->name};
    }
    printf("%.1f million instructions a second\n", (double)instructions / (ticks * 1e-3 * TICK_NS));
}

int main(void) {
    printf("RAM: %u bytes of %d\n", (unsigned)dinekf_filter_size(NULL), MOST_RAM);
    noise = random_seeded(1);
    for (robot *r = robots; r < robots + ROBOTS; r++)
        switch_on(r);
    dinekf_estimate estimate = {.size = sizeof estimate};
    double squares = 0, variances = 0;
    int peer_ranges_used = 0;
    for (int64_t tick = 0; tick < TICKS; tick++) {
        const uint32_t turn = (uint32_t)(tick % 10);
        const int64_t ranged = tick - (turn % 2 && tick > LATE_TICKS ? LATE_TICKS : 0);
        for (robot *r = robots; r < robots + ROBOTS; r++) {
            feel(r, tick);
            if (turn < ANCHORS)
                range_to_anchor(r, turn, r == own ? ranged : tick);
        }
        if (turn + 1 < ROBOTS) {
            peer_ranges_used += range_to_peer(&robots[turn + 1], ranged);
        } else if (turn == 9) {
            uint8_t packet[DINEKF_PACKET_SIZE];
            MEASURE(own, MAKE_PACKET,
                    dinekf_filter_make_packet(own->filter, tick * TICK_NS, own->id, packet));
        }
        MEASURE(own, ESTIMATE, dinekf_filter_estimate(own->filter, &estimate));
        if (tick == SETTLING_TICKS) {
            puts("While it starts, with up to eight hypotheses:");
            report(SETTLING_TICKS);
        }
        if (tick < SETTLING_TICKS)
            continue;
        require(!status && (estimate.validity & DINEKF_HEADING_VALID), "the pose is valid");
        squares += pow(distance3(estimate.position, truth_of(own, tick).position), 2);
        variances += estimate.covariance[60] + estimate.covariance[70] + estimate.covariance[80];
    }
    puts("Afterwards:");
    report(TICKS - SETTLING_TICKS);
    const double rmse = sqrt(squares / (TICKS - SETTLING_TICKS));
    printf("position: %.3f m RMS, %.3f m expected; %d peer ranges used\n", rmse,
           sqrt(variances / (TICKS - SETTLING_TICKS)), peer_ranges_used);
    require(rmse < 0.1 && squares < 2 * variances, "the position is accurate and honest");
    require(peer_ranges_used > 500, "the peers help");
    return EXIT_SUCCESS;
}
