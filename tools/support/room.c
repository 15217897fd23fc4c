#include "support/room.h"

#include <stdlib.h>
#include <string.h>

#include "dinekf/dinekf.h"
#include "support/geometry.h"
#include "support/motion.h"

enum {
    ANCHORS = 4,
    IMU_RATE = 100, /* Hz */
    RANGE_RATE = 10,
    TRUTH_RATE = 25,
    MOST_ROBOTS = 1000
};

static const double REACH = 10, MOST_ROWS = 1e8;
static const double ANCHOR_PLACES[ANCHORS][3] = {{-5, -5, 0}, {5, -5, 5}, {5, 5, 0}, {-5, 5, 5}};

const room_scene ROOM_PAPER = {"paper", 4, HEAR_ALL, {2e-3, 2e-2, 0, 0, 0, 0}, IMU_RATE};
const room_scene ROOM_HALF_ANCHORED = {
    "half-anchored", 6, HEAR_HALF, {2e-3, 2e-2, 3e-3, 0.05, 1e-4, 1e-3}, IMU_RATE};
const room_scene ROOM_TWO_ANCHORS = {
    "two-anchors", 4, HEAR_TWO, {2e-3, 2e-2, 3e-3, 0.05, 1e-4, 1e-3}, IMU_RATE};

typedef struct {
    motion path;
    motion_state now;
    double gyro_bias[3], accel_bias[3];
} simulated_robot;

typedef struct {
    const room_scene *room;
    simulated_robot *robots;
    uint32_t count;
    random_source noise;
    recording *data;
    failure *why;
} simulation;

const room_scene *room_named(const char *name) {
    static const room_scene *const ROOMS[] = {&ROOM_PAPER, &ROOM_HALF_ANCHORED, &ROOM_TWO_ANCHORS,
                                              NULL};
    const room_scene *const *room = ROOMS;
    while (*room && strcmp((*room)->name, name) != 0)
        room++;
    return *room;
}

bool room_robot_is_deaf(const room_scene *room, uint32_t index, uint32_t robots) {
    return room->hearing == HEAR_HALF && index >= (robots + 1) / 2;
}

static void perturb(random_source *noise, double v[3], double sigma) {
    for (int i = 0; i < 3; i++)
        v[i] += random_normal(noise, sigma);
}

static bool add_start(simulation *sim, uint32_t index) {
    const motion_state first = motion_at(&sim->robots[index].path, 0);
    start_row row = {ROOM_FIRST_ROBOT + index, .position_sigma = 0.05, .rotation_sigma = 0.02,
                     .velocity_sigma = 0.05};
    double error[3] = {0}, rotation[9];
    memcpy(row.position, first.position, sizeof row.position);
    memcpy(row.velocity, first.velocity, sizeof row.velocity);
    perturb(&sim->noise, row.position, row.position_sigma);
    perturb(&sim->noise, row.velocity, row.velocity_sigma);
    perturb(&sim->noise, error, row.rotation_sigma);
    dinekf_so3_exp(error, rotation);
    dinekf_so3_compose(rotation, first.rotation, rotation);
    dinekf_so3_to_quaternion(rotation, row.quaternion);
    return TABLE_APPEND(&sim->data->starts, row, sim->why);
}

static bool add_imu(simulation *sim, uint32_t index, int64_t time_ns) {
    simulated_robot *robot = &sim->robots[index];
    const imu_errors *imu = &sim->room->imu;
    const double root_rate = sqrt(sim->room->imu_rate);
    imu_row row = {{time_ns, 0}, ROOM_FIRST_ROBOT + index, {0}, {0}};
    for (int i = 0; i < 3; i++) {
        row.gyro[i] = robot->now.gyro[i] + robot->gyro_bias[i];
        row.accel[i] = robot->now.accel[i] + robot->accel_bias[i];
    }
    perturb(&sim->noise, row.gyro, imu->gyro_noise * root_rate);
    perturb(&sim->noise, row.accel, imu->accel_noise * root_rate);
    perturb(&sim->noise, robot->gyro_bias, imu->gyro_walk / root_rate);
    perturb(&sim->noise, robot->accel_bias, imu->accel_walk / root_rate);
    return TABLE_APPEND(&sim->data->imu, row, sim->why);
}

static bool add_range(simulation *sim, int64_t time_ns, uint32_t index, uint32_t to,
                      const double place[3]) {
    const double distance = distance3(sim->robots[index].now.position, place);
    const range_row row = {{time_ns, 0},
                           ROOM_FIRST_ROBOT + index,
                           to,
                           fabs(distance + random_normal(&sim->noise, ROOM_RANGE_SIGMA)),
                           0};
    return distance > REACH || TABLE_APPEND(&sim->data->ranges, row, sim->why);
}

static bool add_ranges(simulation *sim, uint32_t index, int64_t time_ns) {
    bool ok = true;
    for (uint32_t anchor = 0; ok && anchor < ANCHORS; anchor++) {
        const bool is_near = (anchor - index) % ANCHORS < 2;
        if (!room_robot_is_deaf(sim->room, index, sim->count) &&
            (sim->room->hearing != HEAR_TWO || is_near))
            ok = add_range(sim, time_ns, index, anchor, ANCHOR_PLACES[anchor]);
    }
    for (uint32_t other = index + 1; ok && other < sim->count; other++)
        ok = add_range(sim, time_ns, index, ROOM_FIRST_ROBOT + other,
                       sim->robots[other].now.position);
    return ok;
}

static bool add_sample(simulation *sim, int64_t sample, table *truth) {
    const uint32_t rate = sim->room->imu_rate;
    const int64_t time_ns = sample * NS_PER_S / rate;
    bool ok = true;
    for (uint32_t i = 0; ok && i < sim->count; i++) {
        const motion_state *now = &sim->robots[i].now;
        sim->robots[i].now = motion_at(&sim->robots[i].path, (double)sample / rate);
        pose_row pose = {.time_ns = time_ns, .robot = ROOM_FIRST_ROBOT + i};
        memcpy(pose.position, now->position, sizeof pose.position);
        memcpy(pose.quaternion, now->quaternion, sizeof pose.quaternion);
        ok = add_imu(sim, i, time_ns) &&
             (sample % (rate / TRUTH_RATE) || TABLE_APPEND(truth, pose, sim->why));
    }
    for (uint32_t i = 0; ok && sample && sample % (rate / RANGE_RATE) == 0 && i < sim->count; i++)
        ok = add_ranges(sim, i, time_ns);
    return ok;
}

bool room_simulate(const room_scene *room, const scene_options *options, uint64_t motion_seed,
                   recording *data, table *truth, failure *why) {
    const uint32_t count = options->robots ? options->robots : room->robots;
    const uint32_t imu_rate = room->imu_rate;
    const double samples = (options->duration > 0 ? options->duration : 60) * imu_rate;
    if (imu_rate % RANGE_RATE || imu_rate % TRUTH_RATE)
        return FAIL(why, "the IMU's rate must be a multiple of 50 Hz, not %u", imu_rate);
    if (count > MOST_ROBOTS ||
        samples * count * (1 + (ANCHORS + count / 2.0) * RANGE_RATE / imu_rate) > MOST_ROWS)
        return FAIL(why, "a scene holds at most %d robots and %.0f rows", MOST_ROBOTS, MOST_ROWS);
    simulation sim = {
        room, calloc(count, sizeof *sim.robots), count, random_seeded(options->seed), data, why};
    random_source paths = random_seeded(~motion_seed);
    bool ok = sim.robots || FAIL(why, "out of memory");
    for (uint32_t i = 0; ok && i < ANCHORS; i++) {
        anchor_row row = {.anchor = i};
        memcpy(row.position, ANCHOR_PLACES[i], sizeof row.position);
        ok = TABLE_APPEND(&data->anchors, row, why);
    }
    for (uint32_t i = 0; ok && i < count; i++) {
        sim.robots[i].path = motion_wandering(&paths, (double[]){0, 0, 2.5});
        perturb(&sim.noise, sim.robots[i].gyro_bias, room->imu.gyro_bias);
        perturb(&sim.noise, sim.robots[i].accel_bias, room->imu.accel_bias);
        ok = add_start(&sim, i);
    }
    for (int64_t sample = 0; ok && (double)sample <= samples; sample++)
        ok = add_sample(&sim, sample, truth);
    free(sim.robots);
    return ok;
}

static bool simulate_paper(const scene_options *options, recording *data, table *truth,
                           failure *why) {
    return room_simulate(&ROOM_PAPER, options, options->seed, data, truth, why);
}

static bool simulate_half_anchored(const scene_options *options, recording *data, table *truth,
                                   failure *why) {
    return room_simulate(&ROOM_HALF_ANCHORED, options, options->seed, data, truth, why);
}

static bool simulate_two_anchors(const scene_options *options, recording *data, table *truth,
                                 failure *why) {
    return room_simulate(&ROOM_TWO_ANCHORS, options, options->seed, data, truth, why);
}

const scene ANCHORED_SCENES[] = {
    {"paper", "four robots and four anchors, as in the DInEKF paper", simulate_paper},
    {"half-anchored", "six robots with IMU biases; three hear no anchor", simulate_half_anchored},
    {"two-anchors", "four robots with IMU biases; each hears two anchors", simulate_two_anchors},
    {0}};
