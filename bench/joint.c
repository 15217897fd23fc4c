/* bench/run joint: whole frames of the relative estimator on complete graphs, with two threads. */
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "swarm_frames.h"
#include "timing.h"

enum { SETTLING_FRAMES = 25, FRAMES = 75, THREADS = 2, LARGEST_TEAM = 54 };

static const double FRAME_BUDGET_NS = 20e6;

static double time_relative_frame(dinekf_relative *handle, const swarm_frames *frames,
                                  uint32_t robots, uint32_t *flags) {
    const imu_row *imu = frames->rows.imu.rows;
    const range_row *ranges = frames->rows.ranges.rows;
    const bearing_row *bearings = frames->rows.bearings.rows;
    dinekf_estimate estimate = {.size = sizeof estimate};
    const double begin = now_ns();
    for (size_t i = 0; i < frames->rows.imu.count; i++)
        require_ok(dinekf_relative_add_imu(handle, imu[i].stamp.time_ns, imu[i].robot, imu[i].gyro,
                                           imu[i].accel));
    for (size_t i = 0; i < frames->rows.ranges.count; i++)
        require_ok(dinekf_relative_add_range(handle, ranges[i].stamp.time_ns, ranges[i].from,
                                             ranges[i].to, ranges[i].range, DINEKF_DEFAULT_SIGMA));
    for (size_t i = 0; i < frames->rows.bearings.count; i++)
        require_ok(dinekf_relative_add_bearing(handle, bearings[i].stamp.time_ns, bearings[i].from,
                                               bearings[i].to, bearings[i].direction,
                                               DINEKF_DEFAULT_SIGMA));
    require_ok(dinekf_relative_step(handle, frames->time_ns, SWARM_FIRST_ID));
    *flags = 0;
    for (uint32_t i = 0; i < robots; i++)
        *flags |= dinekf_relative_estimate(handle, SWARM_FIRST_ID, SWARM_FIRST_ID + i, &estimate)
                      ? DINEKF_FROM_NETWORK
                      : estimate.validity;
    return now_ns() - begin;
}

typedef struct {
    double whole, slowest, filter;
} frame_times;

/* The filter's part is all that a frame costs beyond the network alone on the same input. */
static frame_times time_team(const dinekf_neurio_weights *weights, uint32_t robots) {
    swarm_frames frames = frames_open(swarm_plan_clean(robots, robots));
    dinekf_relative *handle;
    dinekf_neurio *network;
    require_ok(dinekf_relative_create(weights, robots, (size_t)robots * robots, &handle));
    require_ok(dinekf_neurio_create(weights, robots, (size_t)robots * robots, &network));
    double whole[FRAMES], filter[FRAMES];
    for (int frame = -SETTLING_FRAMES; frame < FRAMES; frame++) {
        uint32_t flags;
        frames_next(&frames);
        const double both = time_relative_frame(handle, &frames, robots, &flags);
        const double alone = time_network_frame(network, &frames, robots);
        if (frame < 0)
            continue;
        require(!(flags & DINEKF_FROM_NETWORK), "the filter does not hold every robot");
        whole[frame] = both;
        filter[frame] = both - alone;
    }
    dinekf_relative_destroy(handle);
    dinekf_neurio_destroy(network);
    frames_close(&frames);
    return (frame_times){quantile(whole, FRAMES, 0.5), quantile(whole, FRAMES, 0.99),
                         quantile(filter, FRAMES, 0.5)};
}

int main(void) {
    static const uint32_t TEAMS[] = {5, 10, 27, LARGEST_TEAM};
    enum { CASES = sizeof TEAMS / sizeof *TEAMS };
    dinekf_neurio_weights *weights;
    frame_times times[CASES];
    char name[64];
    openblas_set_num_threads(THREADS);
    require_ok(dinekf_neurio_weights_default(&weights));
    bool met = true;
    print_heading("A whole frame, network included", "budget (ns)");
    for (int i = 0; i < CASES; i++) {
        times[i] = time_team(weights, TEAMS[i]);
        snprintf(name, sizeof name, "%u robots (99th percentile %.2f ms)", TEAMS[i],
                 times[i].slowest * 1e-6);
        met &= print_row(name, times[i].whole, FRAME_BUDGET_NS, 1);
    }
    print_heading("The filter's part, beside the update alone in NumPy", "NumPy (ns)");
    for (int i = 0; i < CASES; i++) {
        double numpy_ns;
        snprintf(name, sizeof name, "information_form.py %u", TEAMS[i]);
        ask_python(name, &numpy_ns, 1);
        snprintf(name, sizeof name, "%u robots", TEAMS[i]);
        met &= print_row(name, times[i].filter, numpy_ns, 2);
    }
    dinekf_neurio_weights_destroy(weights);
    return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
