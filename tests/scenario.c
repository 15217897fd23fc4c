#include "scenario.h"

#include "dense.h"

static const double CENTRE[3] = {5, 3, 1.5};

scenario scenario_make(uint64_t seed) {
    scenario s = {.imu_rate = 100,
                  .gyro_noise = 1e-3,
                  .accel_noise = 1e-2,
                  .gyro_scale = 1,
                  .accel_scale = 1,
                  .accel_limit = 1e3,
                  .anchor_count = 8,
                  .range_rate = 10,
                  .range_noise = 0.1,
                  .reach = 1e3,
                  .id = ROBOT,
                  .random = random_seeded(seed)};
    for (int i = 0; i < s.anchor_count; i++)
        for (int axis = 0; axis < 3; axis++)
            s.anchors[i][axis] = (i >> axis & 1) * 2 * CENTRE[axis];
    s.path = motion_wandering(&s.random, CENTRE);
    s.path.axes[AXIS_Y].centre = CENTRE[1];
    for (int i = 0; i < 3; i++) {
        s.gyro_bias[i] = random_normal(&s.random, 3e-3);
        s.accel_bias[i] = random_normal(&s.random, 0.05);
    }
    return s;
}

motion circle(double radius, double rate, double heading, double rest) {
    return (motion){{{CENTRE[0], 0, {{radius, rate, PI / 2}}},
                     {CENTRE[1], 0, {{radius, rate, 0}}},
                     {.centre = CENTRE[2]},
                     {.centre = heading}},
                    rest,
                    {0}};
}

double liveliness(const motion *path) {
    double squares = 0;
    for (int i = 0; i < 100; i++) {
        motion_state state = motion_at(path, path->rest + 0.1 * i);
        rotate3(state.rotation, state.accel, state.accel);
        squares += state.accel[0] * state.accel[0] + state.accel[1] * state.accel[1];
    }
    return sqrt(squares / 100);
}

static uint32_t radio_of(const scenario *s) {
    return dot3(s->lever_arm, s->lever_arm) > 0 ? s->id + (TAG - ROBOT) : s->id;
}

void scenario_begin(scenario *s) {
    const dinekf_filter_capacity room = {sizeof room, .anchors = MOST_ANCHORS,
                                         .links = s->anchor_count > 8 ? 64 : 0};
    ASSERT_OK(dinekf_filter_create(s->id, &room, &s->filter));
    for (int i = 0; i < s->anchor_count; i++)
        ASSERT_OK(dinekf_filter_set_anchor(s->filter, (uint32_t)i, s->anchors[i]));
    if (radio_of(s) != s->id)
        ASSERT_OK(dinekf_filter_set_tag(s->filter, radio_of(s), s->lever_arm));
}

dinekf_start start_at(const motion_state *truth) {
    dinekf_start start = {.size = sizeof start};
    memcpy(start.position, truth->position, sizeof start.position);
    memcpy(start.quaternion, truth->quaternion, sizeof start.quaternion);
    memcpy(start.velocity, truth->velocity, sizeof start.velocity);
    return start;
}

/* The pose, but not the velocity. */
void scenario_give_start(scenario *s) {
    const motion_state truth = scenario_truth(s);
    dinekf_start start = start_at(&truth);
    memset(start.velocity, 0, sizeof start.velocity);
    ASSERT_OK(dinekf_filter_start(s->filter, &start));
}

void scenario_set(scenario *s, const char *name, double value) {
    ASSERT_OK(dinekf_filter_set(s->filter, name, value));
}

void scenario_end(scenario *s) {
    dinekf_filter_destroy(s->filter);
}

int64_t scenario_now(const scenario *s) {
    return s->epoch_ns + SECONDS(s->time);
}

motion_state scenario_truth(const scenario *s) {
    motion_state truth = motion_at(&s->path, s->time);
    for (int i = 0; i < 3; i++)
        truth.position[i] += s->carried[i];
    return truth;
}

static void send_imu(scenario *s) {
    motion_state felt = scenario_truth(s);
    for (int i = 0; i < 3; i++) {
        const double gyro = felt.gyro[i] + s->gyro_bias[i] +
                            random_normal(&s->random, s->gyro_noise * sqrt(s->imu_rate));
        const double accel = felt.accel[i] + s->accel_bias[i] +
                             random_normal(&s->random, s->accel_noise * sqrt(s->imu_rate));
        felt.gyro[i] = gyro * s->gyro_scale;
        felt.accel[i] = fmax(fmin(accel, s->accel_limit), -s->accel_limit) * s->accel_scale;
    }
    if (!s->imu_silent)
        dinekf_filter_add_imu(s->filter, scenario_now(s), felt.gyro, felt.accel);
}

static double measure_range(scenario *s, int anchor) {
    const motion_state truth = scenario_truth(s);
    double radio[3];
    rotate3(truth.rotation, s->lever_arm, radio);
    for (int i = 0; i < 3; i++)
        radio[i] += truth.position[i];
    const double spike = random_chance(&s->random, s->spike_share) ? 50 : 0;
    return distance3(radio, s->anchors[anchor]) + s->range_errors[anchor] +
           random_normal(&s->random, s->range_noise) + spike;
}

static void send_range(scenario *s) {
    const int anchor = (int)(s->ranges % s->anchor_count),
              previous = (anchor + s->anchor_count - 1) % s->anchor_count;
    const double range = measure_range(s, anchor);
    if (s->ranges_silent || distance3(scenario_truth(s).position, s->anchors[anchor]) > s->reach)
        return;
    if (s->time_differences)
        dinekf_filter_add_tdoa(s->filter, scenario_now(s), radio_of(s), (uint32_t)previous,
                               (uint32_t)anchor, range - measure_range(s, previous),
                               DINEKF_DEFAULT_SIGMA, NULL);
    else
        dinekf_filter_add_range(s->filter, scenario_now(s), radio_of(s), (uint32_t)anchor, range,
                                DINEKF_DEFAULT_SIGMA, NULL);
}

static double heading_error_of(const dinekf_estimate *estimate, const motion_state *truth) {
    double turn[9];
    dinekf_so3_from_quaternion(estimate->quaternion, turn);
    dinekf_so3_inverse(turn, turn);
    dinekf_so3_compose(truth->rotation, turn, turn);
    return fabs(atan2(turn[3] - turn[1], turn[0] + turn[4]));
}

void score_against(score_sums *sums, const motion_state *truth, const dinekf_estimate *estimate) {
    const estimate_row row = row_of_estimate(estimate, 0);
    pose_row pose;
    memcpy(pose.position, truth->position, sizeof pose.position);
    memcpy(pose.quaternion, truth->quaternion, sizeof pose.quaternion);
    score_add_pose(sums, &pose, &row);
}

static void score_now(scenario *s) {
    dinekf_estimate estimate = {.size = sizeof estimate};
    s->errors.offered++;
    if (dinekf_filter_estimate_at(s->filter, scenario_now(s), &estimate) != DINEKF_OK)
        return;
    const motion_state truth = scenario_truth(s);
    score_against(&s->errors, &truth, &estimate);
    if (estimate.validity & DINEKF_HEADING_VALID)
        s->worst_valid_heading = fmax(s->worst_valid_heading, heading_error_of(&estimate, &truth));
}

score_figures scenario_run(scenario *s, double seconds) {
    const double end = s->time + seconds + 1e-9;
    s->errors = (score_sums){0};
    for (;;) {
        const double imu_time = (double)s->samples / s->imu_rate;
        const double range_time =
            s->anchor_count ? ((double)s->ranges + 0.3) / (s->range_rate * s->anchor_count)
                            : (double)INFINITY;
        if (imu_time > end)
            return score_figures_of(&s->errors);
        s->time = fmin(imu_time, range_time);
        if (s->anchor_count && range_time < imu_time) {
            send_range(s);
            s->ranges++;
        } else {
            send_imu(s);
            if (s->samples++ % lround(s->imu_rate / 10) == 0)
                score_now(s);
        }
    }
}

dinekf_estimate scenario_estimate(const scenario *s) {
    dinekf_estimate estimate = {.size = sizeof estimate};
    ASSERT_OK(dinekf_filter_estimate(s->filter, &estimate));
    return estimate;
}

dinekf_health scenario_health(const scenario *s) {
    dinekf_health health = {.size = sizeof health};
    ASSERT_OK(dinekf_filter_health(s->filter, &health));
    return health;
}

dinekf_link scenario_link(const scenario *s, uint32_t far_radio) {
    dinekf_link link = {.size = sizeof link};
    size_t index = 0;
    do
        ASSERT_OK(dinekf_filter_link(s->filter, index++, &link));
    while (link.far_radio != far_radio);
    return link;
}

double position_error(const scenario *s) {
    const dinekf_estimate estimate = scenario_estimate(s);
    const motion_state truth = scenario_truth(s);
    return distance3(estimate.position, truth.position);
}

double heading_error(const scenario *s) {
    const dinekf_estimate estimate = scenario_estimate(s);
    const motion_state truth = scenario_truth(s);
    return heading_error_of(&estimate, &truth);
}

double position_sigma(const dinekf_estimate *estimate) {
    return sqrt(estimate->covariance[60] + estimate->covariance[70] + estimate->covariance[80]);
}

double least_correlation_eigenvalue(const dinekf_estimate *estimate) {
    const double *p = estimate->covariance;
    double correlations[81];
    for (int i = 0; i < 81; i++)
        correlations[i] = p[i] / sqrt(p[i / 9 * 10] * p[i % 9 * 10]);
    REQUIRE(isfinite(largest_difference(correlations, correlations, 81)),
            "a variance is not positive at %lld ns", (long long)estimate->time_ns);
    return dense_least_eigenvalue(9, correlations);
}

bool same_estimate(const dinekf_estimate *a, const dinekf_estimate *b) {
    return a->time_ns == b->time_ns && largest_difference(a->position, b->position, 3) == 0 &&
           largest_difference(a->velocity, b->velocity, 3) == 0 &&
           largest_difference(a->quaternion, b->quaternion, 4) == 0 &&
           largest_difference(a->gyro_bias, b->gyro_bias, 3) == 0 &&
           largest_difference(a->accel_bias, b->accel_bias, 3) == 0 &&
           largest_difference(a->covariance, b->covariance, 81) == 0;
}
