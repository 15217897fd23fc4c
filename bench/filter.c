/* bench/run filter: the per-robot filter, through the public API at default settings. */
#include <stdlib.h>
#include <string.h>

#include "flight.h"
#include "fusion.h"
#include "support/geometry.h"
#include "timing.h"

enum { ROBOT = 100, CYCLE_NS = CYCLE_SAMPLES * SAMPLE_NS };

static dinekf_filter *make_filter(const flight *f, uint32_t robot, bool with_start) {
    dinekf_filter *filter;
    require_ok(dinekf_filter_create(robot, NULL, &filter));
    for (uint32_t a = 0; a < FLIGHT_ANCHORS; a++)
        require_ok(dinekf_filter_set_anchor(filter, a, f->anchors[a]));
    dinekf_start start = {.size = sizeof start};
    memcpy(start.position, f->position, sizeof start.position);
    memcpy(start.quaternion, f->quaternion, sizeof start.quaternion);
    if (with_start)
        require_ok(dinekf_filter_start(filter, &start));
    return filter;
}

static dinekf_status feed_cycle(dinekf_filter *filter, uint32_t robot, const flight *f, int64_t c) {
    const flight_cycle *cycle = &f->cycles[c];
    dinekf_status status = DINEKF_OK;
    for (uint32_t k = 0, a = 0; k < CYCLE_SAMPLES; k++) {
        status |= dinekf_filter_add_imu(filter, c * CYCLE_NS + k * SAMPLE_NS, cycle->gyro[k],
                                        cycle->accel[k]);
        for (; a < FLIGHT_ANCHORS && f->range_ns[a] / SAMPLE_NS == k; a++)
            status |= dinekf_filter_add_range(filter, c * CYCLE_NS + f->range_ns[a], robot, a,
                                              cycle->ranges[a], DINEKF_DEFAULT_SIGMA, NULL);
    }
    return status;
}

static void require_on_track(const flight *f, const double position[3]) {
    require(distance3(position, f->cycles[f->count - 1].position) < 0.5, "a filter lost track");
}

/* The filter puts work off until it is asked, so the last estimate is always within the timing. */
static double time_cycles(const flight *f, bool reads_every_cycle) {
    dinekf_filter *filter = make_filter(f, ROBOT, true);
    dinekf_estimate estimate = {.size = sizeof estimate};
    dinekf_status status = DINEKF_OK;
    const double begin = now_ns();
    for (int c = 0; c < f->count; c++) {
        status |= feed_cycle(filter, ROBOT, f, c);
        if (reads_every_cycle || c == f->count - 1)
            status |= dinekf_filter_estimate(filter, &estimate);
    }
    const double elapsed = now_ns() - begin;
    require_ok(status);
    require_on_track(f, estimate.position);
    dinekf_filter_destroy(filter);
    return elapsed / f->count;
}

static double our_cycles(void *context) {
    return time_cycles(context, false);
}

static double our_cycles_with_estimates(void *context) {
    return time_cycles(context, true);
}

static double eigen_cycles(void *context) {
    const flight *f = context;
    double position[3];
    const double begin = now_ns();
    eigen_filter_run(f, position);
    const double elapsed = now_ns() - begin;
    require_on_track(f, position);
    return elapsed / f->count;
}

static bool bench_cycles(void) {
    flight together = flight_make(1, 6000, false), staggered = flight_make(2, 6000, true);
    print_heading("Ten IMU samples and four ranges, 15 states", "Eigen (ns)");
    const bool met = compare("ranges with the last sample", our_cycles, eigen_cycles, &together, 6);
    compare("the same, reading pose and covariance each cycle", our_cycles_with_estimates,
            eigen_cycles, &together, 0);
    compare("each range at its own time, between samples", our_cycles, eigen_cycles, &staggered, 0);
    free(together.cycles);
    free(staggered.cycles);
    return met;
}

static void bench_costliest_calls(void) {
    enum { CYCLES = 400, STARTS = 21, STARTING_CYCLES = 30 };
    flight f = flight_make(3, CYCLES, true);
    dinekf_filter *filter = make_filter(&f, ROBOT, true);
    dinekf_estimate estimate = {.size = sizeof estimate};
    double late[CYCLES - 3], worst[STARTS] = {0};
    for (int c = 0; c < CYCLES; c++) {
        require_ok(feed_cycle(filter, ROBOT, &f, c) | dinekf_filter_estimate(filter, &estimate));
        if (c < 3)
            continue;
        const double begin = now_ns();
        require_ok(dinekf_filter_add_height(filter, estimate.time_ns - 2 * CYCLE_NS + 1,
                                            f.cycles[c - 2].position[2], 0.1, NULL));
        require_ok(dinekf_filter_estimate(filter, &estimate));
        late[c - 3] = now_ns() - begin;
    }
    dinekf_filter_destroy(filter);
    for (int round = 0; round < STARTS; round++) {
        filter = make_filter(&f, ROBOT, false);
        for (int c = 0; c < STARTING_CYCLES; c++) {
            const double begin = now_ns();
            require_ok(feed_cycle(filter, ROBOT, &f, c));
            dinekf_filter_estimate(filter, &estimate);
            worst[round] = fmax(worst[round], now_ns() - begin);
        }
        require_ok(dinekf_filter_estimate(filter, &estimate));
        dinekf_filter_destroy(filter);
    }
    print_heading("The costliest work", "");
    print_row("a measurement 200 ms late, and the new estimate", quantile(late, CYCLES - 3, 0.9), 0,
              0);
    print_row("the worst cycle of a start with no pose", quantile(worst, STARTS, 0.5), 0, 0);
    free(f.cycles);
}

enum { TEAM_CYCLES = 300, NEIGHBOURS = 3, LARGEST_TEAM = 400 };

/* Each robot makes one packet, and ranges to the next three robots round a ring. */
static dinekf_status exchange(dinekf_filter *const *filters, const flight *flights, uint32_t robots,
                              int c) {
    static uint8_t packets[LARGEST_TEAM][DINEKF_PACKET_SIZE];
    const int64_t time_ns = (int64_t)c * CYCLE_NS + CYCLE_NS - SAMPLE_NS;
    dinekf_status status = DINEKF_OK;
    for (uint32_t i = 0; i < robots; i++) {
        status |= feed_cycle(filters[i], ROBOT + i, &flights[i], c);
        status |= dinekf_filter_make_packet(filters[i], time_ns, ROBOT + i, packets[i]);
    }
    for (uint32_t i = 0; i < robots; i++)
        for (uint32_t step = 1; step <= NEIGHBOURS; step++) {
            const uint32_t j = (i + step) % robots;
            const double range =
                distance3(flights[i].cycles[c].position, flights[j].cycles[c].position);
            status |= dinekf_filter_add_packet(filters[i], time_ns, packets[j], DINEKF_PACKET_SIZE);
            status |= dinekf_filter_add_range(filters[i], time_ns, ROBOT + i, ROBOT + j, range,
                                              DINEKF_DEFAULT_SIGMA, NULL);
        }
    return status;
}

static double team_cycle(const flight *flights, uint32_t robots) {
    static dinekf_filter *filters[LARGEST_TEAM];
    double times[TEAM_CYCLES];
    for (uint32_t i = 0; i < robots; i++)
        filters[i] = make_filter(&flights[i], ROBOT + i, true);
    for (int c = 0; c < TEAM_CYCLES; c++) {
        const double begin = now_ns();
        require_ok(exchange(filters, flights, robots, c));
        times[c] = (now_ns() - begin) / robots;
    }
    for (uint32_t i = 0; i < robots; i++)
        dinekf_filter_destroy(filters[i]);
    return quantile(times, TEAM_CYCLES, 0.5);
}

/* The work per robot is the same in any team. One process that holds them all outgrows its cache.
 */
static bool bench_teams(void) {
    static flight flights[LARGEST_TEAM];
    for (uint64_t i = 0; i < LARGEST_TEAM; i++)
        flights[i] = flight_make(10 + i, TEAM_CYCLES, false);
    print_heading("A cycle with three neighbours, per robot", "team of 4 (ns)");
    const double smallest = team_cycle(flights, 4);
    print_row("4 robots", smallest, 0, 0);
    bool met = print_row("40 robots", team_cycle(flights, 40), smallest, 0.67);
    met &= print_row("400 robots", team_cycle(flights, LARGEST_TEAM), smallest, 0.67);
    for (int i = 0; i < LARGEST_TEAM; i++)
        free(flights[i].cycles);
    return met;
}

int main(void) {
    bool met = bench_cycles();
    met &= bench_fusion();
    bench_costliest_calls();
    met &= bench_teams();
    return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
