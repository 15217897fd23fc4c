/* The joint filter in the world frame. */
#include "dense.h"
#include "linalg/lapack.h"
#include "scenario.h"
#include "support/study.h"

enum { N = 30, M = 12, STRIDE = 32 };

/* P+ = P - P H' inv(H P H' + I) H P, with fewer and with more rows than measured states. */
START_TEST(the_batch_is_the_kalman_update) {
    const size_t count = (size_t)_i * 7 + 1;
    random_source random = random_seeded(count);
    double p[N * N], lower[N * STRIDE], h[DENSE_MOST * N] = {0}, residuals[DENSE_MOST],
                                                       information[M * M] = {0}, pull[M] = {0};
    const int states[M] = {15, 16, 17, 21, 22, 23, 0, 1, 2, 6, 7, 8};
    dense_random_covariance(&random, N, 1, p);
    for (size_t i = 0; i < N * N; i++) {
        p[i] =
            i / N < 3 || i % N < 3 ? 0 : p[i]; /* singular, as it is when measured from one robot */
        lower[i / N * STRIDE + i % N] = i % N <= i / N ? p[i] : (double)NAN;
    }
    for (size_t k = 0; k < count; k++) {
        residuals[k] = random_normal(&random, 1);
        for (size_t i = 0; i < M; i++)
            h[k * N + (size_t)states[i]] = random_normal(&random, 3);
        for (size_t i = 0; i < M * M; i++)
            information[i] += h[k * N + (size_t)states[i / M]] * h[k * N + (size_t)states[i % M]];
        for (size_t i = 0; i < M; i++)
            pull[i] += h[k * N + (size_t)states[i]] * residuals[k];
    }
    double correction[N], rows[M * N], square[M * M], work[N], expected[N] = {0};
    int pivots[M];
    ck_assert(dinekf_information_update(&(information_update){N, M, lower, STRIDE, states,
                                                              information, M, pull, correction,
                                                              rows, square, work, pivots}));

    for (size_t k = 0; k < count; k++) {
        double cross[N], variance, predicted;
        dense_multiply(N, N, 1, p, h + k * N, cross);
        dense_multiply(1, N, 1, h + k * N, cross, &variance);
        dense_multiply(1, N, 1, h + k * N, expected, &predicted);
        for (size_t i = 0; i < N * N; i++)
            p[i] -= cross[i / N] * cross[i % N] / (variance + 1);
        for (size_t i = 0; i < N; i++)
            expected[i] += cross[i] * (residuals[k] - predicted) / (variance + 1);
    }
    ASSERT_CLOSE(correction, expected, N, 1e-10);
    for (size_t i = 0; i < N; i++)
        ASSERT_CLOSE(lower + i * STRIDE, p + i * N, i + 1, 1e-12);
}
END_TEST

START_TEST(it_is_consistent_and_bounds_the_distributed_filter) {
    const room_scene *rooms[] = {&ROOM_PAPER, &ROOM_HALF_ANCHORED, &ROOM_TWO_ANCHORS};
    const study_estimator pair[] = {{"", STUDY_JOINT, DINEKF_FUSION_INVERSE},
                                    {"", STUDY_INVARIANT, DINEKF_FUSION_INVERSE}};
    score_sums sums[2] = {0};
    failure why;
    REQUIRE(study_run(&(study_plan){.room = rooms[_i], .trials = 6}, pair, 2, sums, &why), "%s",
            why.message);
    const score_figures joint = score_figures_of(&sums[0]);
    ASSERT_AT_MOST(joint.position_rmse, 0.95 * score_figures_of(&sums[1]).position_rmse);
    ASSERT_BETWEEN(2.5, joint.position_nees, 3.7);
    ASSERT_BETWEEN(2.3, joint.rotation_nees, 3.9);
}
END_TEST

enum { ROBOTS = 6, DEAF = 5 };

typedef struct {
    dinekf_joint *joint;
    scenario robots[ROBOTS]; /* for their paths and anchors; they have no filters of their own */
    bool absent[ROBOTS];
    double delay; /* of every range */
    int step;
    score_sums errors[ROBOTS];
} crew;

static void begin_crew(crew *c, uint64_t seed) {
    *c = (crew){0};
    ASSERT_OK(dinekf_joint_create(
        &(dinekf_joint_capacity){sizeof(dinekf_joint_capacity), .robots = ROBOTS}, &c->joint));
    for (uint32_t i = 0; i < ROBOTS; i++)
        c->robots[i] = scenario_make(seed * 10 + i);
    for (uint32_t a = 0; a < 8; a++)
        ASSERT_OK(dinekf_joint_set_anchor(c->joint, a, c->robots->anchors[a]));
}

static motion_state truth_at(crew *c, uint32_t index, double time) {
    c->robots[index].time = time;
    return scenario_truth(&c->robots[index]);
}

static void send_ranges(crew *c, uint32_t index, double time) {
    scenario *s = &c->robots[index];
    const motion_state own = truth_at(c, index, time);
    for (uint32_t a = 0; index != DEAF && a < (uint32_t)s->anchor_count; a++)
        ASSERT_OK(dinekf_joint_add_range(c->joint, SECONDS(time), a, ROBOT + index,
                                         fabs(distance3(own.position, s->anchors[a]) +
                                              s->range_errors[a] + random_normal(&s->random, 0.05)),
                                         DINEKF_DEFAULT_SIGMA));
    for (uint32_t other = 0; other < index; other++)
        if (!c->absent[other])
            ASSERT_OK(dinekf_joint_add_range(
                c->joint, SECONDS(time), ROBOT + index, ROBOT + other,
                fabs(distance3(own.position, truth_at(c, other, time).position) +
                     random_normal(&s->random, 0.05)),
                DINEKF_DEFAULT_SIGMA));
}

static void score_crew(crew *c, double time) {
    for (uint32_t i = 0; i < ROBOTS; i++) {
        dinekf_estimate estimate = {.size = sizeof estimate};
        c->errors[i].offered++;
        if (dinekf_joint_estimate(c->joint, ROBOT + i, &estimate) == DINEKF_OK) {
            const motion_state truth = truth_at(c, i, time);
            score_against(&c->errors[i], &truth, &estimate);
        }
    }
}

static void run_crew(crew *c, int seconds) {
    memset(c->errors, 0, sizeof c->errors);
    for (const int end = c->step + 100 * seconds; c->step < end; c->step++) {
        const double time = c->step / 100.0;
        for (uint32_t i = 0; i < ROBOTS; i++) {
            motion_state felt = truth_at(c, i, time);
            for (int axis = 0; axis < 3; axis++) {
                felt.gyro[axis] +=
                    c->robots[i].gyro_bias[axis] + random_normal(&c->robots[i].random, 0.01);
                felt.accel[axis] +=
                    c->robots[i].accel_bias[axis] + random_normal(&c->robots[i].random, 0.1);
            }
            if (!c->absent[i])
                ASSERT_OK(dinekf_joint_add_imu(c->joint, SECONDS(time), ROBOT + i, felt.gyro,
                                               felt.accel));
        }
        if (c->step % 10 < ROBOTS && !c->absent[c->step % 10] && time > 0.2)
            send_ranges(c, (uint32_t)(c->step % 10), time - 0.003 - c->delay);
        if (c->step % 4 == 0) {
            ASSERT_OK(dinekf_joint_step(c->joint, SECONDS(time)));
            score_crew(c, time);
        }
    }
}

static void assert_good(const crew *c, double anchored_error) {
    for (int i = 0; i < ROBOTS; i++) {
        const score_figures errors = score_figures_of(&c->errors[i]);
        if (c->absent[i])
            continue;
        ASSERT_AT_LEAST(errors.coverage, 1);
        ASSERT_AT_MOST(errors.position_rmse, (i == DEAF ? 3 : 1) * anchored_error);
        ASSERT_AT_MOST(errors.position_nees, 7);
    }
}

START_TEST(a_team_starts_itself_with_punctual_or_late_ranges) {
    crew c;
    begin_crew(&c, (uint64_t)_i / 2);
    c.delay = _i % 2 * 0.15;
    run_crew(&c, 20);
    run_crew(&c, 15);
    assert_good(&c, 0.05);
    dinekf_estimate apart = {.size = sizeof apart};
    double expected[3];
    const motion_state from = truth_at(&c, 1, (c.step - 4) / 100.0),
                       to = truth_at(&c, DEAF, (c.step - 4) / 100.0);
    subtract3(to.position, from.position, expected);
    unrotate3(from.rotation, expected, expected);
    ASSERT_OK(dinekf_joint_estimate_from(c.joint, ROBOT + 1, ROBOT + DEAF, &apart));
    ASSERT_CLOSE(apart.position, expected, 3, 3 * position_sigma(&apart));
    dinekf_joint_destroy(c.joint);
}
END_TEST

START_TEST(robots_leave_join_and_are_carried) {
    crew c;
    dinekf_estimate estimate = {.size = sizeof estimate};
    dinekf_health health = {.size = sizeof health};
    begin_crew(&c, 5);
    run_crew(&c, 20);
    c.absent[_i] = true;
    ASSERT_OK(dinekf_joint_remove_robot(c.joint, ROBOT + (uint32_t)_i));
    ASSERT_STATUS(dinekf_joint_estimate(c.joint, ROBOT + (uint32_t)_i, &estimate),
                  DINEKF_UNKNOWN_ID);
    run_crew(&c, 10);
    assert_good(&c, 0.06);
    c.absent[_i] = false;
    c.robots[4].carried[1] = 3;
    run_crew(&c, 15);
    run_crew(&c, 10);
    assert_good(&c, 0.06);
    ASSERT_OK(dinekf_joint_health(c.joint, ROBOT + 4, &health));
    ck_assert_double_eq_tol(health.position_jump[1], 3, 0.5);
    dinekf_joint_destroy(c.joint);
}
END_TEST

START_TEST(offsets_and_flat_anchors_keep_it_honest) {
    crew c;
    begin_crew(&c, 6);
    for (scenario *s = c.robots; s < c.robots + ROBOTS; s++) {
        s->anchor_count = _i ? 4 : 8;
        for (int a = 0; !_i && a < 8; a++)
            s->range_errors[a] = 0.07 * (a % 3 - 1) * (a % 2 + 2);
    }
    run_crew(&c, 60);
    run_crew(&c, 20);
    assert_good(&c, _i ? 0.3 : 0.1);
    dinekf_joint_destroy(c.joint);
}
END_TEST

START_TEST(bad_input_is_refused_and_changes_nothing) {
    crew c, undisturbed;
    const double ahead[3] = {1, 0, 0};
    begin_crew(&c, 7);
    begin_crew(&undisturbed, 7);
    ASSERT_STATUS(dinekf_joint_step(c.joint, 0), DINEKF_NOT_READY);
    run_crew(&c, 8);
    run_crew(&undisturbed, 8);
    const int64_t now = SECONDS(7.99);
    ASSERT_STATUS(dinekf_joint_add_range(c.joint, now, ROBOT, 0, 65535, 0.1), DINEKF_BAD_RANGE);
    ASSERT_STATUS(dinekf_joint_add_range(c.joint, now, ROBOT, 99, 3, 0.1), DINEKF_UNKNOWN_ID);
    ASSERT_STATUS(dinekf_joint_add_range(c.joint, now, 0, 1, 3, 0.1), DINEKF_BAD_LINK);
    ASSERT_STATUS(dinekf_joint_add_range(c.joint, now, ROBOT, ROBOT, 3, 0.1), DINEKF_BAD_LINK);
    ASSERT_STATUS(dinekf_joint_add_range(c.joint, SECONDS(7), ROBOT, 0, 3, 0.1), DINEKF_TOO_OLD);
    ASSERT_STATUS(dinekf_joint_add_bearing(c.joint, now, ROBOT, 0, ahead, 0.1), DINEKF_UNKNOWN_ID);
    ASSERT_STATUS(dinekf_joint_add_height(c.joint, now, ROBOT, 1, -1), DINEKF_BAD_SIGMA);
    ASSERT_STATUS(dinekf_joint_add_imu(c.joint, now, ROBOT + ROBOTS, ahead, ahead),
                  DINEKF_CAPACITY_EXCEEDED);
    ASSERT_STATUS(dinekf_joint_add_imu(c.joint, now - 1, ROBOT, ahead, ahead), DINEKF_TOO_OLD);
    ASSERT_STATUS(dinekf_joint_add_imu(c.joint, SECONDS(3600), ROBOT, ahead, ahead),
                  DINEKF_TOO_NEW);
    ASSERT_STATUS(dinekf_joint_set_tag(c.joint, ROBOT + 1, ROBOT, ahead), DINEKF_DUPLICATE_ID);
    ASSERT_STATUS(dinekf_joint_step(c.joint, SECONDS(7.96)), DINEKF_TOO_OLD);
    ck_assert_uint_eq(
        dinekf_joint_size(&(dinekf_joint_capacity){sizeof(dinekf_joint_capacity), .robots = 129}),
        0);
    run_crew(&c, 1);
    run_crew(&undisturbed, 1);
    ck_assert(c.errors[0].covered > 0 &&
              c.errors[0].position_squares == undisturbed.errors[0].position_squares);
    dinekf_joint_destroy(c.joint);
    dinekf_joint_destroy(undisturbed.joint);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_batch_is_the_kalman_update, 0, 5);
    tcase_add_loop_test(tests, it_is_consistent_and_bounds_the_distributed_filter, 0, 3);
    tcase_add_loop_test(tests, a_team_starts_itself_with_punctual_or_late_ranges, 0, 6);
    tcase_add_loop_test(tests, robots_leave_join_and_are_carried, 0, 3);
    tcase_add_loop_test(tests, offsets_and_flat_anchors_keep_it_honest, 0, 2);
    tcase_add_test(tests, bad_input_is_refused_and_changes_nothing);
}
