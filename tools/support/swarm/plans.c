/* The fixed scenes, and the distribution that the network is trained on. */
#include <math.h>

#include "support/swarm/swarm.h"

#define DEGREE (HALF_TURN / 180)

swarm_plan swarm_plan_clean(uint64_t seed, uint32_t robots) {
    return (swarm_plan){.seed = seed,
                        .robots = robots,
                        .half_extent = 5,
                        .agility = 1,
                        .platform_shares = {4, 2, 3, 1},
                        .imu_rate = 100,
                        .camera_rate = 25,
                        .radio_rate = 25,
                        .synchronous = true,
                        .gyro_noise = 5e-4,
                        .accel_noise = 5e-3,
                        .gyro_bias = 5e-3,
                        .accel_bias = 0.05,
                        .bearing_noise = 1 * DEGREE,
                        .range_noise = 0.05};
}

swarm_plan swarm_plan_faulty(uint64_t seed, uint32_t robots) {
    swarm_plan plan = swarm_plan_clean(seed, robots);
    plan.obstacles = 10;
    plan.spike_share = 0.005;
    plan.faults[CAMERA_GAP] = (fault_rate){0.25, 1};
    plan.faults[FALSE_DETECTION] = (fault_rate){0.04, 0.7};
    plan.faults[IDENTITY_SWAP] = (fault_rate){0.03, 1};
    plan.faults[RADIO_GAP] = (fault_rate){0.15, 1};
    plan.faults[REFLECTION] = (fault_rate){0.04, 1};
    plan.faults[CAMERA_OUT] = (fault_rate){0.03, 1};
    return plan;
}

static void line_up(swarm_plan *plan, double spacing) {
    plan->chain_spacing = spacing;
    plan->half_extent = 0.4 * spacing;
    plan->obstacles = 0;
}

swarm_plan swarm_plan_chain(uint64_t seed, uint32_t robots) {
    swarm_plan plan = swarm_plan_clean(seed, robots);
    line_up(&plan, 2);
    return plan;
}

static double pick(random_source *random, const double *choices, size_t count) {
    return choices[random_bits(random) % count];
}

#define PICK(random, ...)                                                                          \
    pick(random, (const double[]){__VA_ARGS__},                                                    \
         sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

static double sometimes(random_source *random, double chance, double least, double most) {
    return random_chance(random, chance) ? random_uniform(random, least, most) : 0;
}

static void draw_sensors(swarm_plan *plan, random_source *random) {
    plan->imu_rate = PICK(random, 50, 100, 100, 100, 200, 200, 250, 400);
    plan->synchronous = random_chance(random, 0.6);
    plan->camera_rate = PICK(random, 5, 10, 15, 25, 25, 25, 25, 25, 25, 30, 50);
    plan->radio_rate = PICK(random, 5, 10, 10, 25, 25, 25, 25, 25, 25, 50);
    plan->latency = sometimes(random, 0.3, 0, 0.15);
    plan->gyro_noise = random_scale(random, 1e-4, 2e-3);
    plan->accel_noise = random_scale(random, 1.5e-3, 3e-2);
    plan->gyro_bias = random_scale(random, 1e-3, 0.04);
    plan->accel_bias = random_scale(random, 0.02, 0.15);
    plan->imu_distortion = random_scale(random, 2e-4, 8e-3);
    plan->bearing_noise = random_scale(random, 0.3, 2) * DEGREE;
    plan->camera_misalignment = sometimes(random, 0.25, 0, 0.4 * DEGREE);
    plan->range_noise = random_scale(random, 0.025, 0.12);
    plan->range_offset = sometimes(random, 0.35, 0, 0.04);
    plan->narrow_camera_share = sometimes(random, 0.2, 0.2, 1);
    plan->no_camera_share = sometimes(random, 0.05, 0.1, 0.4);
    plan->no_radio_share = sometimes(random, 0.05, 0.1, 0.4);
    plan->one_range_per_pair = random_chance(random, 0.25);
}

static void draw_faults(swarm_plan *plan, random_source *random) {
    static const struct {
        double chance, largest_share, shortest, longest;
    } BOUNDS[FAULT_KINDS] = {
        [CAMERA_GAP] = {0.9, 0.45, 0.1, 2.5},     [FALSE_DETECTION] = {0.85, 0.1, 0.15, 2},
        [IDENTITY_SWAP] = {0.85, 0.08, 0.2, 2.5}, [RADIO_GAP] = {0.9, 0.3, 0.1, 2},
        [REFLECTION] = {0.85, 0.1, 0.2, 2.5},     [CAMERA_OUT] = {0.4, 0.15, 0.3, 2},
        [RADIO_OUT] = {0.3, 0.1, 0.3, 2},         [UNSEEN_AND_UNHEARD] = {0.3, 0.06, 0.3, 2},
        [IMU_GAP] = {0.08, 0.02, 0.03, 0.15},     [POWERED_OFF] = {0.1, 0.05, 0.5, 2},
        [TEAM_BLINDED] = {0.12, 0.12, 0.5, 2},
    };
    for (int kind = 0; kind < FAULT_KINDS; kind++) {
        plan->faults[kind].share =
            sometimes(random, BOUNDS[kind].chance, 0, BOUNDS[kind].largest_share);
        plan->faults[kind].duration =
            random_scale(random, BOUNDS[kind].shortest, BOUNDS[kind].longest);
    }
    plan->spike_share = sometimes(random, 0.5, 0, 0.03);
}

swarm_plan swarm_plan_random(uint64_t seed, uint32_t robots, bool chain) {
    random_source random = random_seeded(seed ^ 0x5bd1e9955bd1e995U);
    swarm_plan plan = swarm_plan_clean(seed, robots);
    plan.half_extent = random_uniform(&random, 1.5, 8);
    plan.agility = random_chance(&random, 0.8) ? 1 : random_scale(&random, 0.15, 2);
    if (random_chance(&random, 0.3)) {
        const size_t favourite = (size_t)PICK(&random, AERIAL, GROUND, HANDHELD, HANDHELD, STATIC);
        plan.platform_shares[favourite] = 100;
    }
    draw_sensors(&plan, &random);
    if (random_chance(&random, chain ? 0.4 : 0.8)) {
        plan.obstacles = (uint32_t)random_uniform(&random, 0, SWARM_MAX_OBSTACLES + 1);
        draw_faults(&plan, &random);
    }
    if (chain) {
        line_up(&plan, random_uniform(&random, 1.5, 4));
        plan.narrow_camera_share = plan.no_camera_share = plan.no_radio_share = 0;
    } else if (robots > 5 && random_chance(&random, 0.15)) {
        plan.neighbours = (uint32_t)random_uniform(&random, 2, 5);
    }
    return plan;
}
