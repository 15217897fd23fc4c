/* Five robots, each its own process with its own clock, exchange packets over UDP on loopback.
 * None is given a starting pose, and the last hears no anchor.
 *
 * The sensors are simulated, faster than real time. Ten times a second every robot sends its packet
 * and waits for the others', which stands in for a ranging exchange. */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#endif

#include <arpa/inet.h>
#include <dinekf/dinekf.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROBOTS = 5, FIRST_ID = 101, ANCHORS = 6, STEPS = 4000, STEPS_PER_EXCHANGE = 10 };

static const double ANCHOR_PLACES[ANCHORS][3] = {{-6, -6, 0}, {6, -6, 4}, {6, 6, 0},
                                                 {-6, 6, 4},  {0, -6, 0}, {0, 6, 4}};

typedef struct {
    int socket;
    struct sockaddr_in address;
} radio;

/* The simulated world: each robot circles its own spot, level and at a heading of its own. */
static void true_position(int robot, double time, double position[3]) {
    static const double SPOTS[ROBOTS][3] = {
        {-3, -3, 0.5}, {3, -3, 3.5}, {3, 3, 0.5}, {-3, 3, 3.5}, {0, 0, 2}};
    position[0] = SPOTS[robot][0] + cos(1.3 * time + robot);
    position[1] = SPOTS[robot][1] + sin(1.3 * time + robot);
    position[2] = SPOTS[robot][2];
}

static double noise(unsigned *seed, double sigma) {
    return sigma * sqrt(12) * (rand_r(seed) / (double)RAND_MAX - 0.5);
}

static double true_distance(int robot, double time, const double to[3]) {
    double from[3];
    true_position(robot, time, from);
    return hypot(hypot(from[0] - to[0], from[1] - to[1]), from[2] - to[2]);
}

static void read_imu(int robot, double time, unsigned *seed, double gyro[3], double accel[3]) {
    const double heading = 2.0 * robot, angle = 1.3 * time + robot - heading;
    const double force[3] = {-1.69 * cos(angle), -1.69 * sin(angle), 9.81};
    for (int i = 0; i < 3; i++) {
        gyro[i] = 0.01 + noise(seed, 0.01);
        accel[i] = force[i] + noise(seed, 0.1);
    }
}

/* A robot with no position yet sends an empty datagram, so that the others need not wait for it. */
static void exchange(dinekf_filter *filter, const radio *radios, int robot, int64_t time_ns) {
    uint8_t packet[DINEKF_PACKET_SIZE];
    const size_t length = dinekf_filter_make_packet(filter, time_ns, (uint32_t)(FIRST_ID + robot),
                                                    packet) == DINEKF_OK
                              ? sizeof packet
                              : 0;
    for (int other = 0; other < ROBOTS; other++)
        if (other != robot)
            sendto(radios[robot].socket, packet, length, 0,
                   (const struct sockaddr *)&radios[other].address, sizeof radios->address);
    for (int heard = 0; heard < ROBOTS - 1; heard++) {
        const ssize_t received = recv(radios[robot].socket, packet, sizeof packet, 0);
        if (received < 0) {
            perror("a peer has fallen silent");
            exit(EXIT_FAILURE);
        }
        /* Stamped on our clock; the sender's never matters. Empty packets are refused. */
        dinekf_filter_add_packet(filter, time_ns, packet, (size_t)received);
    }
}

static int run_robot(const radio *radios, int robot) {
    const uint32_t id = (uint32_t)(FIRST_ID + robot);
    unsigned seed = id;
    dinekf_filter *filter;
    if (dinekf_filter_create(id, NULL, &filter) != DINEKF_OK)
        return EXIT_FAILURE;
    for (uint32_t i = 0; i < ANCHORS; i++)
        dinekf_filter_set_anchor(filter, i, ANCHOR_PLACES[i]);

    for (int step = 1; step <= STEPS; step++) {
        const double time = step * 0.01;
        const int64_t time_ns = (step + robot * INT64_C(100000)) * 10000000;
        double gyro[3], accel[3], place[3];
        read_imu(robot, time, &seed, gyro, accel);
        dinekf_filter_add_imu(filter, time_ns, gyro, accel);
        if (step % STEPS_PER_EXCHANGE)
            continue;
        for (uint32_t i = 0; i < ANCHORS && robot < ROBOTS - 1; i++)
            dinekf_filter_add_range(filter, time_ns, id, i,
                                    true_distance(robot, time, ANCHOR_PLACES[i]) +
                                        noise(&seed, 0.05),
                                    DINEKF_DEFAULT_SIGMA, NULL);
        exchange(filter, radios, robot, time_ns);
        for (int other = 0; other < ROBOTS; other++) {
            true_position(other, time, place);
            if (other != robot)
                dinekf_filter_add_range(filter, time_ns, id, (uint32_t)(FIRST_ID + other),
                                        true_distance(robot, time, place) + noise(&seed, 0.05),
                                        DINEKF_DEFAULT_SIGMA, NULL);
        }
    }

    dinekf_estimate estimate = {.size = sizeof estimate};
    const dinekf_status status = dinekf_filter_estimate(filter, &estimate);
    if (status == DINEKF_OK)
        printf("robot %u is off by %.3f m; heading %s\n", id,
               true_distance(robot, STEPS * 0.01, estimate.position),
               estimate.validity & DINEKF_HEADING_VALID ? "valid" : "unknown");
    dinekf_filter_destroy(filter);
    return status == DINEKF_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The system picks a free port. */
static int open_radio(radio *r) {
    const struct timeval patience = {.tv_sec = 10};
    socklen_t size = sizeof r->address;
    r->address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    r->socket = socket(AF_INET, SOCK_DGRAM, 0);
    return r->socket >= 0 && bind(r->socket, (struct sockaddr *)&r->address, size) == 0 &&
           getsockname(r->socket, (struct sockaddr *)&r->address, &size) == 0 &&
           setsockopt(r->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0;
}

int main(void) {
    radio radios[ROBOTS];
    for (int robot = 0; robot < ROBOTS; robot++)
        if (!open_radio(&radios[robot])) {
            perror("cannot open a UDP socket");
            return EXIT_FAILURE;
        }
    for (int robot = 0; robot < ROBOTS; robot++)
        if (fork() == 0)
            return run_robot(radios, robot);
    int succeeded = 0;
    for (int status; wait(&status) > 0;)
        succeeded += status == 0;
    return succeeded == ROBOTS ? EXIT_SUCCESS : EXIT_FAILURE;
}
