/* Three robots drive in circles. With no anchors and no starting guess, the network finds where
 * the other two are as seen from the first. */
#include <dinekf/dinekf.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROBOTS = 3, IMU_RATE = 100, SAMPLES_PER_FRAME = 4, SECONDS = 5 };

static const double CENTRES[ROBOTS][3] = {{0, 0, 0}, {4, 1, 0.5}, {1, -4, 1}};
static const double TURN_RATES[ROBOTS] = {0.5, -0.7, 0.9}; /* rad/s, on circles of 1 m */

static void check(dinekf_status status) {
    if (status != DINEKF_OK) {
        (void)fprintf(stderr, "%s\n", dinekf_status_message(status));
        exit(EXIT_FAILURE);
    }
}

/* Stands in for the sensors: where `to` is in the body frame of `from`, whose x points outwards. */
static double true_offset(uint32_t from, uint32_t to, double time, double offset[3]) {
    const double own = TURN_RATES[from] * time, other = TURN_RATES[to] * time;
    const double x = CENTRES[to][0] + cos(other) - CENTRES[from][0] - cos(own);
    const double y = CENTRES[to][1] + sin(other) - CENTRES[from][1] - sin(own);
    offset[0] = cos(own) * x + sin(own) * y;
    offset[1] = cos(own) * y - sin(own) * x;
    offset[2] = CENTRES[to][2] - CENTRES[from][2];
    return sqrt(x * x + y * y + offset[2] * offset[2]);
}

static void measure_each_other(dinekf_neurio *stream, int64_t time_ns) {
    for (uint32_t from = 0; from < ROBOTS; from++)
        for (uint32_t to = 0; to < ROBOTS; to++) {
            if (to == from)
                continue;
            double offset[3];
            const double range = true_offset(from, to, (double)time_ns * 1e-9, offset);
            const double bearing[3] = {offset[0] / range, offset[1] / range, offset[2] / range};
            check(dinekf_neurio_add_bearing(stream, time_ns, from, to, bearing));
            check(dinekf_neurio_add_range(stream, time_ns, from, to, range, NULL, NULL));
        }
}

int main(void) {
    dinekf_neurio_weights *weights;
    dinekf_neurio *stream;
    check(dinekf_neurio_weights_default(&weights));
    check(dinekf_neurio_create(weights, ROBOTS, ROBOTS * (ROBOTS - 1), &stream));

    for (int64_t sample = 0; sample <= SECONDS * IMU_RATE; sample++) {
        const int64_t time_ns = sample * 1000000000 / IMU_RATE;
        for (uint32_t robot = 0; robot < ROBOTS; robot++) {
            const double rate = TURN_RATES[robot];
            const double gyro[3] = {0, 0, rate}, accel[3] = {-rate * rate, 0, 9.81};
            check(dinekf_neurio_add_imu(stream, time_ns, robot, gyro, accel));
        }
        if (sample % SAMPLES_PER_FRAME == 0) {
            measure_each_other(stream, time_ns);
            check(dinekf_neurio_step(stream, time_ns, 0));
        }
    }

    int found = 0;
    for (uint32_t robot = 1; robot < ROBOTS; robot++) {
        dinekf_neurio_pose pose = {.size = sizeof pose};
        check(dinekf_neurio_estimate(stream, robot, &pose));
        double truth[3];
        true_offset(0, robot, SECONDS, truth);
        const double *p = pose.position;
        const double error = hypot(hypot(p[0] - truth[0], p[1] - truth[1]), p[2] - truth[2]);
        printf("robot %u is at (%.2f, %.2f, %.2f) m, sigma %.3f m, error %.3f m\n", robot, p[0],
               p[1], p[2], sqrt(pose.position_covariance[0]), error);
        found += pose.placement == DINEKF_NEURIO_PLACED && error < 0.05;
    }
    dinekf_neurio_destroy(stream);
    dinekf_neurio_weights_destroy(weights);
    return found == ROBOTS - 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
