/* The library's filter against the textbook one: dense matrices, the world's origin, and a matrix
 * exponential for every IMU sample. */
#include "dense.h"
#include "scenario.h"

enum { N = 15 };

static const double GYRO_NOISE = 2e-3, ACCEL_NOISE = 2e-2, GYRO_WALK = 1e-4, ACCEL_WALK = 1e-3,
                    DT = 0.01, SIGMA = 0.05;
static const double START_SIGMAS[] = {0.005, 0.05, 0.04, 1e-3, 0.05},
                    LEVER_ARM[3] = {0.2, -0.1, 0.05};

typedef struct {
    double x[15], biases[6], p[N * N];
    double has_biases;
} dense_filter;

static dense_filter dense_start(const motion_state *truth, bool has_biases) {
    dense_filter f = {.has_biases = has_biases};
    double shear[N * N], element[15] = {1, 0, 0, 0, 1, 0, 0, 0, 1}, adjoint[81];
    memcpy(f.x, truth->rotation, sizeof truth->rotation);
    memcpy(f.x + 9, truth->velocity, sizeof truth->velocity);
    memcpy(f.x + 12, truth->position, sizeof truth->position);
    memcpy(element + 9, f.x + 9, 6 * sizeof(double));
    dinekf_se23_adjoint(element, adjoint);
    dense_identity(N, shear);
    for (size_t i = 0; i < N; i++) {
        f.p[i * N + i] = (i < 9 || has_biases) * START_SIGMAS[i / 3] * START_SIGMAS[i / 3];
        if (i < 9)
            memcpy(shear + i * N, adjoint + i * 9, 9 * sizeof(double));
    }
    dense_congruence(N, N, shear, f.p, f.p);
    return f;
}

static void dense_step(dense_filter *f, const motion_state *from, const motion_state *to) {
    double turn[3], force[3], step[9], middle[15], adjoint[81], a[N * N] = {0}, transition[N * N];
    for (int i = 0; i < 3; i++) {
        turn[i] = ((from->gyro[i] + to->gyro[i]) / 2 - f->biases[i]) * DT;
        force[i] = (from->accel[i] + to->accel[i]) / 2 - f->biases[3 + i];
    }
    memcpy(middle, f->x, sizeof middle);
    dinekf_so3_exp(turn, step);
    dinekf_so3_compose(f->x, step, f->x);
    for (int i = 0; i < 9; i++)
        middle[i] = (middle[i] + f->x[i]) / 2;
    rotate3(middle, force, force);
    for (int i = 0; i < 3; i++) {
        const double gained = (force[i] - (i == 2) * STANDARD_GRAVITY) * DT;
        f->x[9 + i] += gained;
        middle[9 + i] += gained / 2;
        f->x[12 + i] += middle[9 + i] * DT;
        middle[12 + i] += middle[9 + i] * DT / 2;
        a[(6 + i) * N + 3 + i] = DT / 2;
    }
    a[3 * N + 1] = STANDARD_GRAVITY * DT / 2;
    a[4 * N + 0] = -STANDARD_GRAVITY * DT / 2;
    dinekf_se23_adjoint(middle, adjoint);
    for (int i = 0; i < 9; i++)
        for (int j = 0; j < 6; j++)
            a[i * N + 9 + j] = -adjoint[i * 9 + j] * DT / 2;
    dense_exponential(N, a, transition);
    dense_congruence(N, N, transition, f->p, f->p);
    for (int i = 0; i < 9; i++)
        for (int j = 0; j < 9; j++)
            for (int k = 0; k < 6; k++)
                f->p[i * N + j] += adjoint[i * 9 + k] * adjoint[j * 9 + k] *
                                   pow(k < 3 ? GYRO_NOISE : ACCEL_NOISE, 2) * DT;
    for (int i = 9; i < N; i++)
        f->p[i * N + i] += f->has_biases * pow(i < 12 ? GYRO_WALK : ACCEL_WALK, 2) * DT;
    dense_congruence(N, N, transition, f->p, f->p);
}

static void antenna_of(const double rotation[9], const double position[3], double antenna[3]) {
    rotate3(rotation, LEVER_ARM, antenna);
    for (int i = 0; i < 3; i++)
        antenna[i] += position[i];
}

static void dense_range(dense_filter *f, const double anchor[3], double range) {
    double t[3], h[N] = {0}, cross[N], variance, correction[N], change[15];
    antenna_of(f->x, f->x + 12, t);
    const double distance = distance3(t, anchor);
    for (int i = 0; i < 3; i++)
        h[6 + i] = (t[i] - anchor[i]) / distance;
    for (int i = 0; i < 3; i++)
        h[i] = t[(i + 1) % 3] * h[6 + (i + 2) % 3] - t[(i + 2) % 3] * h[6 + (i + 1) % 3];
    dense_multiply(N, N, 1, f->p, h, cross);
    dense_multiply(1, N, 1, h, cross, &variance);
    variance += SIGMA * SIGMA;
    for (int i = 0; i < N; i++) {
        correction[i] = cross[i] * (range - distance) / variance;
        for (int j = 0; j < N; j++)
            f->p[i * N + j] -= cross[i] * cross[j] / variance;
    }
    dinekf_se23_exp(correction, change);
    dinekf_se23_compose(change, f->x, f->x);
    for (int i = 0; i < 6; i++)
        f->biases[i] += correction[9 + i];
}

static void begin_plain_filter(scenario *s, const motion_state *truth, bool has_biases) {
    const struct {
        const char *name;
        double value;
    } settings[] = {{"gyroscope_noise_density", GYRO_NOISE},
                    {"accelerometer_noise_density", ACCEL_NOISE},
                    {"gyroscope_random_walk", GYRO_WALK},
                    {"accelerometer_random_walk", ACCEL_WALK},
                    {"gyroscope_bias_sigma", START_SIGMAS[3]},
                    {"accelerometer_bias_sigma", START_SIGMAS[4]},
                    {"bias_states", has_biases},
                    {"gyroscope_scale_noise", 0},
                    {"timing_sigma", 0},
                    {"level_sigma", 0},
                    {"range_lasting_sigma", 0},
                    {"learn_noise", 0},
                    {"robust", 0}};
    memcpy(s->lever_arm, LEVER_ARM, sizeof LEVER_ARM);
    scenario_begin(s);
    for (int i = 0; i < COUNT_OF(settings); i++)
        scenario_set(s, settings[i].name, settings[i].value);
    dinekf_start start = start_at(truth);
    start.rotation_sigma = START_SIGMAS[0];
    start.velocity_sigma = START_SIGMAS[1];
    start.position_sigma = START_SIGMAS[2];
    ASSERT_OK(dinekf_filter_start(s->filter, &start));
    ASSERT_OK(dinekf_filter_add_imu(s->filter, 0, truth->gyro, truth->accel));
}

START_TEST(the_structured_filter_is_the_dense_one) {
    scenario s = scenario_make((uint64_t)_i);
    motion_state last = scenario_truth(&s);
    dense_filter f = dense_start(&last, _i % 2);
    begin_plain_filter(&s, &last, _i % 2);
    for (int k = 1; k <= 500; k++) {
        s.time = k * DT;
        const motion_state now = scenario_truth(&s);
        ASSERT_OK(dinekf_filter_add_imu(s.filter, scenario_now(&s), now.gyro, now.accel));
        dense_step(&f, &last, &now);
        last = now;
        for (uint32_t anchor = 0; k % 10 == 0 && anchor < 8; anchor++) {
            double antenna[3];
            antenna_of(now.rotation, now.position, antenna);
            const double range =
                distance3(antenna, s.anchors[anchor]) + random_normal(&s.random, SIGMA);
            ASSERT_OK(dinekf_filter_add_range(s.filter, scenario_now(&s), TAG, anchor, range, SIGMA,
                                              NULL));
            dense_range(&f, s.anchors[anchor], range);
        }
    }
    const dinekf_estimate estimate = scenario_estimate(&s);
    double rotation[9], p[81];
    dinekf_so3_from_quaternion(estimate.quaternion, rotation);
    ASSERT_CLOSE(rotation, f.x, 9, 2e-5);
    ASSERT_CLOSE(estimate.velocity, f.x + 9, 3, 1e-4);
    ASSERT_CLOSE(estimate.position, f.x + 12, 3, 5e-5);
    ASSERT_CLOSE(estimate.gyro_bias, f.biases, 3, 1e-5);
    ASSERT_CLOSE(estimate.accel_bias, f.biases + 3, 3, 1e-4);
    ASSERT_OK(dinekf_filter_invariant_covariance(s.filter, p));
    for (int i = 0; i < 9; i++)
        for (int j = 0; j < 9; j++)
            ASSERT_AT_MOST(fabs(p[9 * i + j] - f.p[N * i + j]) / sqrt(p[10 * i] * p[10 * j]), 2e-3);
    scenario_end(&s);
}
END_TEST

/* With next to no noise, whatever the IMU reads, the nine-state covariance follows exp(A t). */
START_TEST(the_nine_state_transition_is_free_of_the_estimate) {
    double covariances[2][81];
    for (int run = 0; run < 2; run++) {
        scenario s = scenario_make(1);
        const motion_state first = scenario_truth(&s);
        begin_plain_filter(&s, &first, false);
        scenario_set(&s, "gyroscope_noise_density", 1e-7);
        scenario_set(&s, "accelerometer_noise_density", 1e-6);
        for (int k = 1; k <= 200; k++)
            ASSERT_OK(dinekf_filter_add_imu(s.filter, SECONDS(k * DT),
                                            (double[]){run, 0.3, -0.5 * run},
                                            (double[]){3 * run, 1, 9}));
        ASSERT_OK(dinekf_filter_invariant_covariance(s.filter, covariances[run]));
        scenario_end(&s);
    }
    ASSERT_CLOSE(covariances[0], covariances[1], 81, 1e-9);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_structured_filter_is_the_dense_one, 0, 4);
    tcase_add_test(tests, the_nine_state_transition_is_free_of_the_estimate);
}
