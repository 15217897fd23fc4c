/* The handle: its memory, its limits, and what it refuses. */
#include <stdlib.h>

#include "trial.h"

#define MS 1000000LL

static const double STILL[3] = {0, 0, 0}, UP[3] = {0, 0, 9.81}, AHEAD[3] = {1, 0, 0};
static size_t allocations;

/* The linker sends the library's allocations through these. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define COUNTED(name, parameters, arguments)                                                       \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        allocations++;                                                                             \
        return __real_##name arguments;                                                            \
    }
COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *memory, size_t size), (memory, size))
/* NOLINTEND(bugprone-reserved-identifier) */

static dinekf_neurio *bare_stream(size_t robots, size_t links) {
    dinekf_neurio *stream;
    ASSERT_OK(dinekf_neurio_create(NULL, robots, links, &stream));
    return stream;
}

static void sample_all(dinekf_neurio *stream, uint32_t robots, int64_t time_ns) {
    for (uint32_t id = 1; id <= robots; id++)
        ASSERT_OK(dinekf_neurio_add_imu(stream, time_ns, id, STILL, UP));
}

static size_t factor_count(const dinekf_neurio *stream) {
    dinekf_neurio_inputs inputs = {.size = sizeof inputs};
    ASSERT_OK(dinekf_neurio_last_inputs(stream, &inputs));
    return inputs.factor_count;
}

START_TEST(it_runs_in_dirty_unaligned_memory_and_never_allocates) {
    trial run = trial_open(swarm_plan_faulty(1, 4));
    ck_assert_uint_gt(allocations, 0);
    const size_t size = dinekf_neurio_size(4, 16);
    char *memory = malloc(size + 1);
    memset(memory, 0xff, size + 1);
    dinekf_neurio *placed;
    ASSERT_STATUS(dinekf_neurio_init(memory + 1, size - 1, run.weights, 4, 16, &placed),
                  DINEKF_BUFFER_TOO_SMALL);
    ASSERT_OK(dinekf_neurio_init(memory + 1, size, run.weights, 4, 16, &placed));
    for (int frame = 0; frame < 50; frame++) {
        trial_run(&run, 0.04);
        const size_t before = allocations;
        swarm_feed(placed, &run.rows);
        ASSERT_OK(dinekf_neurio_step(placed, run.time_ns, 1));
        const dinekf_neurio_pose a = pose_of(placed, 2), b = pose_of(run.stream, 2);
        REQUIRE(allocations == before, "a frame allocated");
        ASSERT_CLOSE(a.position, b.position, 3, 1e-5);
    }
    dinekf_neurio_destroy(placed);
    free(memory);
    trial_close(&run);
}
END_TEST

START_TEST(memory_follows_the_links_and_limits_are_refused) {
    const size_t sparse = dinekf_neurio_size(400, 4000), tenfold = dinekf_neurio_size(4000, 40000);
    ck_assert(tenfold > 8 * sparse && tenfold <= 12 * sparse);
    /* Between streams with as many shards, it is strictly linear. */
    const size_t hundredfold = dinekf_neurio_size(40000, 400000);
    ck_assert(hundredfold > 9 * tenfold && hundredfold <= 10 * tenfold);
    dinekf_neurio *stream = NULL;
    ASSERT_STATUS(dinekf_neurio_create(NULL, 0, 1, &stream), DINEKF_OUT_OF_BOUNDS);
    ASSERT_STATUS(dinekf_neurio_create(NULL, DINEKF_NEURIO_MAX_ROBOTS + 1, 1, &stream),
                  DINEKF_OUT_OF_BOUNDS);
    ASSERT_STATUS(dinekf_neurio_create(NULL, 2, SIZE_MAX, &stream), DINEKF_OUT_OF_BOUNDS);
    ck_assert_ptr_null(stream);
}
END_TEST

static void offer_bad_input(dinekf_neurio *s, int64_t now) {
    const double nan[3] = {0, NAN, 0}, huge[3] = {1e300, 0, 0}, half[3] = {0.5, 0, 0};
    ASSERT_STATUS(dinekf_neurio_add_imu(s, now + MS, 1, nan, UP), DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_neurio_add_imu(s, now + MS, 1, STILL, huge), DINEKF_BAD_IMU);
    ASSERT_STATUS(dinekf_neurio_add_imu(s, now + MS, 1, NULL, UP), DINEKF_NULL_ARGUMENT);
    ASSERT_STATUS(dinekf_neurio_add_imu(s, now, 1, STILL, UP), DINEKF_TOO_OLD);
    ASSERT_STATUS(dinekf_neurio_add_imu(s, INT64_MIN, 1, STILL, UP), DINEKF_TOO_OLD);
    ASSERT_STATUS(dinekf_neurio_add_imu(s, now + 3600000 * MS, 1, STILL, UP), DINEKF_TOO_NEW);
    ASSERT_STATUS(dinekf_neurio_add_imu(s, now, 99, STILL, UP), DINEKF_CAPACITY_EXCEEDED);

    ASSERT_STATUS(dinekf_neurio_add_bearing(s, now, 1, 2, nan), DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_neurio_add_bearing(s, now, 1, 2, half), DINEKF_BAD_DIRECTION);
    ASSERT_STATUS(dinekf_neurio_add_bearing(s, now, 1, 2, huge), DINEKF_BAD_DIRECTION);
    ASSERT_STATUS(dinekf_neurio_add_bearing(s, now, 1, 99, AHEAD), DINEKF_UNKNOWN_ID);
    ASSERT_STATUS(dinekf_neurio_add_bearing(s, now, 2, 2, AHEAD), DINEKF_DUPLICATE_ID);
    ASSERT_STATUS(dinekf_neurio_add_bearing(s, now - MS, 1, 2, AHEAD), DINEKF_TOO_OLD);
    ASSERT_STATUS(dinekf_neurio_add_bearing(s, INT64_MAX, 1, 2, AHEAD), DINEKF_TOO_NEW);

    ASSERT_STATUS(dinekf_neurio_add_range(s, now, 1, 2, INFINITY, NULL, NULL), DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_neurio_add_range(s, now, 1, 2, -4500, NULL, NULL), DINEKF_BAD_RANGE);
    ASSERT_STATUS(dinekf_neurio_add_range(s, now, 1, 2, 65535, NULL, NULL), DINEKF_BAD_RANGE);
    ASSERT_STATUS(dinekf_neurio_add_range(s, now, 1, 2, 1, NULL, huge), DINEKF_OUT_OF_BOUNDS);
    ASSERT_STATUS(dinekf_neurio_add_range(s, now - 2000 * MS, 1, 2, 1, NULL, NULL), DINEKF_TOO_OLD);

    ASSERT_STATUS(dinekf_neurio_step(s, now, 1), DINEKF_TOO_OLD);
    ASSERT_STATUS(dinekf_neurio_step(s, now + 3600000 * MS, 1), DINEKF_TOO_NEW);
    ASSERT_STATUS(dinekf_neurio_step(s, now + MS, 99), DINEKF_UNKNOWN_ID);
    ASSERT_STATUS(dinekf_neurio_remove_robot(s, 99), DINEKF_UNKNOWN_ID);
    ASSERT_STATUS(dinekf_neurio_set(s, "placed_position_sigma", -1), DINEKF_OUT_OF_BOUNDS);
    ASSERT_STATUS(dinekf_neurio_estimate(s, 1, &(dinekf_neurio_pose){0}), DINEKF_BAD_STRUCT_SIZE);
}

START_TEST(bad_input_is_refused_and_leaves_no_trace) {
    trial calm = trial_open(swarm_plan_clean(2, 3)), pestered = trial_open(swarm_plan_clean(2, 3));
    for (int frame = 0; frame < 30; frame++) {
        trial_run(&calm, 0.04);
        trial_run(&pestered, 0.04);
        offer_bad_input(pestered.stream, pestered.time_ns);
        const dinekf_neurio_pose a = pose_of(calm.stream, 3), b = pose_of(pestered.stream, 3);
        ASSERT_CLOSE(a.position, b.position, 3, 0);
        ASSERT_CLOSE(a.quaternion, b.quaternion, 4, 0);
        ASSERT_CLOSE(a.position_covariance, b.position_covariance, 9, 0);
    }
    trial_close(&calm);
    trial_close(&pestered);
}
END_TEST

START_TEST(measurements_wait_for_their_frame_and_serve_once) {
    dinekf_neurio *stream = bare_stream(2, 2);
    sample_all(stream, 2, 0);
    dinekf_neurio_pose pose = {.size = sizeof pose};
    ASSERT_STATUS(dinekf_neurio_estimate(stream, 1, &pose), DINEKF_NOT_READY);
    ASSERT_OK(dinekf_neurio_add_bearing(stream, 60 * MS, 1, 2, AHEAD));
    for (int frame = 1; frame <= 3; frame++) {
        ASSERT_OK(dinekf_neurio_step(stream, frame * 40 * MS, 1));
        ck_assert_uint_eq(factor_count(stream), frame == 2);
    }
    ck_assert_int_eq(pose_of(stream, 2).placement, DINEKF_NEURIO_UNPLACED); /* it has no weights */
    dinekf_neurio_destroy(stream);
}
END_TEST

START_TEST(silent_links_and_removed_robots_give_their_room_back) {
    dinekf_neurio *stream = bare_stream(3, 1);
    sample_all(stream, 3, 0);
    ASSERT_OK(dinekf_neurio_add_bearing(stream, 0, 1, 2, AHEAD));
    ASSERT_STATUS(dinekf_neurio_add_bearing(stream, 0, 1, 3, AHEAD), DINEKF_CAPACITY_EXCEEDED);
    for (int64_t now = 100 * MS; now <= 2100 * MS; now += 100 * MS) {
        sample_all(stream, 3, now);
        ASSERT_OK(dinekf_neurio_step(stream, now, 1));
    }
    ASSERT_OK(dinekf_neurio_add_bearing(stream, 2100 * MS, 1, 3, AHEAD));
    ASSERT_OK(dinekf_neurio_remove_robot(stream, 3));
    ASSERT_OK(dinekf_neurio_add_imu(stream, 2100 * MS, 4, STILL, UP));
    ASSERT_OK(dinekf_neurio_add_bearing(stream, 2100 * MS, 4, 1, AHEAD));
    dinekf_neurio_destroy(stream);
}
END_TEST

START_TEST(a_pause_costs_one_sample_and_a_rewind_needs_a_reset) {
    dinekf_neurio *stream = bare_stream(1, 0);
    sample_all(stream, 1, 0);
    ASSERT_OK(dinekf_neurio_step(stream, 0, 1));
    ASSERT_STATUS(dinekf_neurio_add_imu(stream, 60000 * MS, 1, STILL, UP), DINEKF_TOO_NEW);
    sample_all(stream, 1, 60010 * MS);
    ASSERT_OK(dinekf_neurio_step(stream, 60010 * MS, 1));
    ASSERT_STATUS(dinekf_neurio_add_imu(stream, 0, 1, STILL, UP), DINEKF_TOO_OLD);
    ASSERT_OK(dinekf_neurio_reset(stream));
    sample_all(stream, 1, 0);
    ASSERT_OK(dinekf_neurio_step(stream, 0, 1));
    dinekf_neurio_destroy(stream);
}
END_TEST

START_TEST(a_host_that_stalls_until_the_buffers_fill_can_go_on) {
    trial run = trial_open(swarm_plan_clean(3, 3));
    trial_run(&run, 1);
    failure why;
    run.time_ns += 4000 * MS;
    ck_assert(swarm_next_rows(run.team, run.time_ns, &run.rows, &why));
    ck_assert_uint_gt(swarm_feed(run.stream, &run.rows), 0);
    trial_run(&run, 2);
    ASSERT_ACCURATE(trial_run(&run, 1), 0.1, 2);
    trial_close(&run);
}
END_TEST

static void talk_nonsense(trial *run) {
    random_source random = random_seeded((uint64_t)run->time_ns);
    for (size_t i = 0; i < run->rows.imu.count; i++)
        for (int axis = 0; axis < 3; axis++) {
            imu_row *row = (imu_row *)run->rows.imu.rows + i;
            row->gyro[axis] = random_uniform(&random, -100, 100);
            row->accel[axis] = row->robot == 2 ? 0 : random_uniform(&random, -2000, 2000);
        }
    for (size_t i = 0; i < run->rows.bearings.count; i++)
        random_direction(&random, 3, ((bearing_row *)run->rows.bearings.rows)[i].direction);
    for (size_t i = 0; i < run->rows.ranges.count; i++)
        ((range_row *)run->rows.ranges.rows)[i].range =
            random_chance(&random, 0.5) ? 0 : random_uniform(&random, 0, 1e4);
}

START_TEST(nonsense_within_the_bounds_stays_finite_and_unsure) {
    trial run = trial_open(swarm_plan_clean(4, 4));
    run.tamper = talk_nonsense;
    const score_figures figures = trial_run(&run, 4);
    ck_assert(isfinite(figures.position_rmse + figures.position_nees + figures.rotation_nees));
    for (uint32_t id = 2; id <= 4; id++)
        ck_assert_int_ne(pose_of(run.stream, id).placement, DINEKF_NEURIO_PLACED);
    trial_close(&run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, it_runs_in_dirty_unaligned_memory_and_never_allocates);
    tcase_add_test(tests, memory_follows_the_links_and_limits_are_refused);
    tcase_add_test(tests, bad_input_is_refused_and_leaves_no_trace);
    tcase_add_test(tests, measurements_wait_for_their_frame_and_serve_once);
    tcase_add_test(tests, silent_links_and_removed_robots_give_their_room_back);
    tcase_add_test(tests, a_pause_costs_one_sample_and_a_rewind_needs_a_reset);
    tcase_add_test(tests, a_host_that_stalls_until_the_buffers_fill_can_go_on);
    tcase_add_test(tests, nonsense_within_the_bounds_stays_finite_and_unsure);
}
