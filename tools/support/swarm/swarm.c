/* The devices, their clocks and their IMUs. */
#include <math.h>
#include <stdlib.h>

#include "dinekf/dinekf.h"
#include "support/swarm/devices.h"

#define LARGEST_GYRO_BIAS 0.1 /* rad/s */
#define LARGEST_ACCEL_BIAS 0.6

static platform draw_platform(random_source *random, const double shares[PLATFORMS]) {
    double total = 0;
    for (int kind = 0; kind < PLATFORMS; kind++)
        total += shares[kind];
    double pick = random_uniform(random, 0, total);
    int kind = 0;
    for (; kind < PLATFORMS - 1 && pick >= shares[kind]; kind++)
        pick -= shares[kind];
    return (platform)kind;
}

static sensor_clock draw_clock(random_source *random, const swarm_plan *plan, double rate,
                               double latency) {
    sensor_clock clock = {.random = random_seeded(random_bits(random)),
                          .period_ns = llround(NS_PER_S / rate)};
    if (!plan->synchronous) {
        clock.latency_ns = llround(random_uniform(random, 0, latency) * NS_PER_S);
        clock.next_ns = clock.latency_ns + llround(random_uniform(random, 0, NS_PER_S / rate));
    }
    return clock;
}

static inertial_sensor draw_inertial(random_source *random, const swarm_plan *plan, double noise,
                                     double bias, double largest_bias) {
    inertial_sensor sensor = {.noise = noise * random_scale(random, 0.5, 2) * sqrt(plan->imu_rate)};
    sensor.walk = noise * random_scale(random, 0.01, 0.1) / sqrt(plan->imu_rate);
    bias *= random_scale(random, 0.5, 2);
    for (int i = 0; i < 3; i++)
        sensor.bias[i] = fmax(-largest_bias, fmin(random_normal(random, bias), largest_bias));
    for (int i = 0; i < 9; i++)
        sensor.distortion[i] = (i % 4 == 0) + random_normal(random, plan->imu_distortion);
    return sensor;
}

static void draw_camera(device *robot, random_source *random, const swarm_plan *plan) {
    robot->camera = draw_clock(random, plan, plan->camera_rate, plan->latency);
    robot->bearing_noise = plan->bearing_noise * random_scale(random, 0.6, 1.6);
    double misalignment[3];
    for (int i = 0; i < 3; i++)
        misalignment[i] = random_normal(random, plan->camera_misalignment);
    dinekf_so3_exp(misalignment, robot->misalignment);
    random_direction(random, 3, robot->view_axis);
    robot->least_view_cosine = -2;
    if (random_chance(random, plan->narrow_camera_share))
        robot->least_view_cosine = cos(random_uniform(random, 0.8, 2.4));
    if (random_chance(random, plan->no_camera_share))
        robot->camera.next_ns = INT64_MAX;
}

static device draw_device(const swarm_plan *plan, uint32_t index) {
    random_source random = random_seeded(plan->seed);
    random = random_seeded(random_bits(&random) + index);
    const double centre[3] = {plan->chain_spacing * index, 0, 0};
    const platform kind = draw_platform(&random, plan->platform_shares);
    device robot = {.pose_ns = INT64_MIN, .nearest_second = INT64_MIN};
    robot.path = trajectory_draw(&random, kind, centre, plan->half_extent, plan->agility);
    robot.imu = draw_clock(&random, plan, plan->imu_rate, 0);
    robot.gyro = draw_inertial(&random, plan, plan->gyro_noise, plan->gyro_bias, LARGEST_GYRO_BIAS);
    robot.accel =
        draw_inertial(&random, plan, plan->accel_noise, plan->accel_bias, LARGEST_ACCEL_BIAS);
    draw_camera(&robot, &random, plan);
    robot.radio = draw_clock(&random, plan, plan->radio_rate, plan->latency);
    robot.range_noise = plan->range_noise * random_scale(&random, 0.6, 1.6);
    robot.range_offset = random_normal(&random, plan->range_offset);
    if (random_chance(&random, plan->no_radio_share))
        robot.radio.next_ns = INT64_MAX;
    return robot;
}

static void draw_obstacles(swarm *team) {
    random_source random = random_seeded(~team->plan.seed);
    const double centre[3] = {0}, half_extent = team->plan.half_extent;
    for (uint32_t i = 0; i < team->plan.obstacles; i++) {
        const platform kind = random_chance(&random, 0.5) ? STATIC : AERIAL;
        team->obstacles[i].path = trajectory_draw(&random, kind, centre, half_extent, 1);
        team->obstacles[i].radius = random_uniform(&random, 0.01, 0.1) * half_extent;
    }
    team->obstacles_ns = INT64_MIN;
}

swarm *swarm_create(const swarm_plan *plan, failure *why) {
    if (plan->robots < 2 || plan->robots > SWARM_MAX_ROBOTS ||
        plan->obstacles > SWARM_MAX_OBSTACLES) {
        failure_set(why, "a swarm has 2 to %d robots and at most %d obstacles", SWARM_MAX_ROBOTS,
                    SWARM_MAX_OBSTACLES);
        return NULL;
    }
    swarm *team = calloc(1, sizeof *team);
    if (team) {
        team->plan = *plan;
        if (plan->neighbours >= plan->robots - 1)
            team->plan.neighbours = 0;
        team->devices = calloc(plan->robots, sizeof *team->devices);
        team->candidates = calloc(plan->robots, sizeof *team->candidates);
        team->nearest = calloc((size_t)plan->robots * team->plan.neighbours + 1, sizeof(uint32_t));
    }
    if (!team || !team->devices || !team->candidates || !team->nearest) {
        swarm_destroy(team);
        failure_set(why, "out of memory");
        return NULL;
    }
    for (uint32_t i = 0; i < plan->robots; i++) {
        team->devices[i] = draw_device(plan, i);
        team->devices[i].nearest = team->nearest + (size_t)i * team->plan.neighbours;
    }
    draw_obstacles(team);
    return team;
}

void swarm_destroy(swarm *team) {
    if (!team)
        return;
    free(team->devices);
    free(team->candidates);
    free(team->nearest);
    free(team);
}

trajectory_pose swarm_pose(swarm *team, uint32_t index, int64_t time_ns) {
    device *robot = &team->devices[index];
    if (robot->pose_ns != time_ns) {
        robot->pose_ns = time_ns;
        robot->pose = trajectory_at(&robot->path, (double)time_ns / NS_PER_S);
    }
    return robot->pose;
}

/* Time is cut into slots, and a slot holds at most one episode, which fills half of it on
 * average. */
bool swarm_fault(const swarm *team, fault_kind kind, uint32_t a, uint32_t b, int64_t time_ns,
                 random_source *episode) {
    const fault_rate rate = team->plan.faults[kind];
    if (rate.share == 0)
        return false;
    random_source pair = random_seeded(team->plan.seed * 0x2545f4914f6cdd1dU +
                                       ((uint64_t)kind << 48 | (uint64_t)a << 24 | b));
    const uint64_t pair_seed = random_bits(&pair);
    if (rate.duration == 0) {
        *episode = random_seeded(pair_seed + (uint64_t)time_ns);
        return random_chance(episode, rate.share);
    }
    const double slot_length = 2 * rate.duration * random_uniform(&pair, 0.4, 1.6);
    const double place = (double)time_ns / NS_PER_S / slot_length + random_uniform(&pair, 1, 2);
    *episode = random_seeded(pair_seed + (uint64_t)place);
    if (!random_chance(episode, 2 * rate.share))
        return false;
    const double length = random_uniform(episode, 0, 1);
    const double since_start = place - floor(place) - random_uniform(episode, 0, 1 - length);
    return since_start >= 0 && since_start < length;
}

static void corrupt(inertial_sensor *sensor, random_source *random, const double truth[3],
                    double reading[3]) {
    unrotate3(sensor->distortion, truth, reading);
    for (int i = 0; i < 3; i++) {
        sensor->bias[i] += random_normal(random, sensor->walk);
        reading[i] += sensor->bias[i] + random_normal(random, sensor->noise);
    }
}

static bool sample_imu(swarm *team, uint32_t index, row_stamp stamp, recording *data,
                       failure *why) {
    random_source episode;
    if (swarm_fault(team, IMU_GAP, index, 0, stamp.time_ns, &episode) ||
        swarm_fault(team, POWERED_OFF, index, 0, stamp.time_ns, &episode))
        return true;
    device *robot = &team->devices[index];
    imu_row row = {.stamp = stamp, .robot = SWARM_FIRST_ID + index};
    double gyro[3], accel[3];
    trajectory_sense(&robot->path, (double)stamp.time_ns / NS_PER_S, gyro, accel);
    corrupt(&robot->gyro, &robot->imu.random, gyro, row.gyro);
    corrupt(&robot->accel, &robot->imu.random, accel, row.accel);
    return TABLE_APPEND(&data->imu, row, why);
}

static bool run_sensor(swarm *team, uint32_t index, sensor_clock *clock, int64_t until_ns,
                       bool (*tick)(swarm *, uint32_t, row_stamp, recording *, failure *),
                       recording *data, failure *why) {
    for (; clock->next_ns <= until_ns; clock->next_ns += clock->period_ns) {
        const row_stamp stamp = {clock->next_ns - clock->latency_ns, clock->latency_ns};
        if (!tick(team, index, stamp, data, why))
            return false;
    }
    return true;
}

bool swarm_advance(swarm *team, int64_t until_ns, recording *data, failure *why) {
    bool done = true;
    for (uint32_t i = 0; done && i < team->plan.robots; i++) {
        device *robot = &team->devices[i];
        done = run_sensor(team, i, &robot->imu, until_ns, sample_imu, data, why) &&
               run_sensor(team, i, &robot->camera, until_ns, swarm_look, data, why) &&
               run_sensor(team, i, &robot->radio, until_ns, swarm_range, data, why);
    }
    return done;
}
