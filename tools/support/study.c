#include "support/study.h"

#include "support/qdekf.h"

const study_estimator STUDY_LINEUP[STUDY_ESTIMATORS] = {
    {"DInEKF", STUDY_INVARIANT, DINEKF_FUSION_INVERSE},
    {"DInEKF, not told the noise", STUDY_UNTUNED, DINEKF_FUSION_INVERSE},
    {"joint filter, the centralized bound", STUDY_JOINT, DINEKF_FUSION_INVERSE},
    {"QDEKF", STUDY_QUATERNION, DINEKF_FUSION_INVERSE},
    {"invariant, split intersection", STUDY_INVARIANT, DINEKF_FUSION_SPLIT},
    {"quaternion, split intersection", STUDY_QUATERNION, DINEKF_FUSION_SPLIT},
    {"invariant, the paper's intersection", STUDY_INVARIANT, DINEKF_FUSION_PAPER},
    {"quaternion, the paper's intersection", STUDY_QUATERNION, DINEKF_FUSION_PAPER},
    {"invariant, correlation ignored", STUDY_INVARIANT, DINEKF_FUSION_INDEPENDENT},
    {"quaternion, correlation ignored", STUDY_QUATERNION, DINEKF_FUSION_INDEPENDENT},
    {"no cooperation", STUDY_INVARIANT, DINEKF_FUSION_NONE},
};

const study_scene STUDY_SCENES[STUDY_SCENE_COUNT] = {
    {&ROOM_PAPER, 3}, {&ROOM_HALF_ANCHORED, 0}, {&ROOM_TWO_ANCHORS, 0}};

static bool estimate(const study_plan *plan, const study_estimator *estimator,
                     const recording *data, uint64_t seed, table *estimates, failure *why) {
    const imu_errors *imu = &plan->room->imu;
    if (estimator->filter == STUDY_QUATERNION)
        return qdekf_run(data, imu, estimator->rule, estimates, why);
    const setting_choice told[] = {{"fusion_rule", estimator->rule},
                                   {"bias_states", imu->gyro_bias > 0},
                                   {"gyroscope_noise_density", imu->gyro_noise},
                                   {"accelerometer_noise_density", imu->accel_noise},
                                   {"gyroscope_bias_sigma", imu->gyro_bias},
                                   {"accelerometer_bias_sigma", imu->accel_bias},
                                   {"gyroscope_random_walk", imu->gyro_walk},
                                   {"accelerometer_random_walk", imu->accel_walk},
                                   {"gyroscope_scale_noise", 0},
                                   {"timing_sigma", 0},
                                   {"level_sigma", 0},
                                   {"range_sigma", ROOM_RANGE_SIGMA},
                                   {"range_lasting_sigma", 0},
                                   {"learn_noise", 0},
                                   {"robust", 0}};
    const replay_options options = {
        .settings = told,
        .setting_count = estimator->filter == STUDY_UNTUNED ? 1 : sizeof told / sizeof *told,
        .output_rate = 25,
        .packet_loss = plan->packet_loss,
        .packet_delay = plan->packet_delay,
        .packet_seed = ~seed};
    return (estimator->filter == STUDY_JOINT ? &REPLAY_JOINT : &REPLAY_DISTRIBUTED)
        ->run(data, &options, estimates, why);
}

static bool add_scores(const room_scene *room, table *truth, table *estimates, score_sums *sums,
                       failure *why) {
    table robots = {0};
    const bool ok = score_robots(truth, estimates, 0, &robots, why);
    for (uint32_t i = 0; i < robots.count; i++)
        if (room->hearing != HEAR_HALF || room_robot_is_deaf(room, i, room->robots))
            score_merge(sums, (const score_sums *)robots.rows + i);
    table_free(&robots);
    return ok;
}

bool study_run(const study_plan *plan, const study_estimator *estimators, size_t count,
               score_sums *sums, failure *why) {
    table estimates = {0};
    bool ok = true;
    for (uint64_t trial = 0; ok && trial < plan->trials; trial++) {
        const scene_options options = {.seed = (plan->seed << 32) + (plan->trajectory_set << 24) +
                                               trial};
        const uint64_t motion_seed =
            plan->trajectory_set ? (plan->seed << 32) - plan->trajectory_set : options.seed;
        recording data = {0};
        table truth = {0};
        ok = room_simulate(plan->room, &options, motion_seed, &data, &truth, why);
        for (size_t i = 0; ok && i < count; i++) {
            estimates.count = 0;
            ok = estimate(plan, &estimators[i], &data, options.seed, &estimates, why) &&
                 add_scores(plan->room, &truth, &estimates, &sums[i], why);
        }
        recording_free(&data);
        table_free(&truth);
        if (plan->trial_done)
            plan->trial_done();
    }
    table_free(&estimates);
    return ok;
}
