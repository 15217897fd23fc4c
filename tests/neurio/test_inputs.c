/* What prepares the network's inputs: IMU windows, the gravity filter and the slot map. */
#include <stdlib.h>

#include "lie/so3.h"
#include "neurio/gravity.h"
#include "neurio/slots.h"
#include "trial.h"

static double angle_between(mat3 a, mat3 b) {
    const mat3 difference = mat3_mul(a, mat3_transpose(b));
    return (double)vec3_norm(dinekf_rotation_log(&difference));
}

/* Samples a trajectory with an offset gyro, from `*next_ns` up to `until_ns`. */
static void sample(trajectory *path, imu_track *track, int64_t *next_ns, int64_t period_ns,
                   int64_t until_ns, vec3 gyro_bias) {
    for (; *next_ns <= until_ns; *next_ns += period_ns) {
        double gyro[3], accel[3];
        trajectory_sense(path, (double)*next_ns / NS_PER_S, gyro, accel);
        track_sample reading = {.time_ns = *next_ns};
        vec3_to_floats(vec3_add(vec3_load(gyro), gyro_bias), reading.gyro);
        vec3_to_floats(vec3_load(accel), reading.accel);
        dinekf_track_append(track, &reading);
    }
}

/* This also holds the simulator's IMU against its own poses, for every platform. */
START_TEST(windows_add_up_to_the_true_motion_at_any_phase) {
    random_source random = random_seeded((uint64_t)_i);
    trajectory path = trajectory_draw(&random, (platform)(_i % PLATFORMS), (double[3]){0}, 4, 1);
    const trajectory_pose start = trajectory_at(&path, 0), next = trajectory_at(&path, 1e-6);
    mat3 rotation = mat3_load(start.rotation);
    vec3 position = vec3_load(start.position);
    vec3 velocity = vec3_scale(vec3_sub(vec3_load(next.position), position), REAL(1e6));
    imu_track track = {0};
    int64_t next_ns = -7000000;
    for (int64_t now_ns = FRAME_NS; now_ns <= 2LL * NS_PER_S; now_ns += FRAME_NS) {
        sample(&path, &track, &next_ns, 4900000, now_ns + FRAME_NS, (vec3){0});
        const imu_window window = dinekf_track_window(&track, now_ns, REAL(0.04));
        const vec3 fall = {0, 0, -NEURIO_GRAVITY * window.duration};
        position = vec3_add_scaled(vec3_add(position, mat3_apply(rotation, window.position_step)),
                                   vec3_add_scaled(velocity, fall, REAL(0.5)), window.duration);
        velocity = vec3_add(velocity, vec3_add(fall, mat3_apply(rotation, window.velocity_step)));
        rotation = mat3_mul(rotation, window.turn);
    }
    const trajectory_pose end = trajectory_at(&path, 2);
    ck_assert_double_lt(angle_between(rotation, mat3_load(end.rotation)), 0.02 * DEGREE);
    ck_assert_double_lt((double)vec3_norm(vec3_sub(position, vec3_load(end.position))), 0.003);
}
END_TEST

START_TEST(a_window_reads_nothing_from_after_its_end) {
    imu_track track = {0};
    for (int64_t i = 0; i < 6; i++)
        dinekf_track_append(&track, &(track_sample){i * 10000000, {i < 5 ? 1 : 90}, {0}});
    const imu_window window = dinekf_track_window(&track, 49000000, REAL(0.04));
    ck_assert_double_eq_tol(angle_between(window.turn, mat3_diagonal(1)), 0.04, 1e-6);
}
END_TEST

/* The RMS error of the filter's up, over the last third of the frames. */
static double gravity_error(trajectory path, vec3 gyro_bias, int frames) {
    imu_track track = {0};
    gravity_filter filter;
    int64_t next_ns = 0;
    double squares = 0;
    for (int frame = 1; frame <= frames; frame++) {
        sample(&path, &track, &next_ns, 10000000, frame * FRAME_NS, gyro_bias);
        const imu_window window = dinekf_track_window(&track, frame * FRAME_NS, REAL(0.04));
        if (frame == 1)
            dinekf_gravity_start(&filter, &window);
        dinekf_gravity_update(&filter, &window);
        const trajectory_pose truth = trajectory_at(&path, frame * 0.04);
        const vec3 error = vec3_sub(filter.canonical.row[2], vec3_load(truth.rotation + 6));
        squares += 3 * frame > 2 * frames ? (double)vec3_dot(error, error) : 0;
    }
    return sqrt(3 * squares / frames);
}

/* A ground robot's steady turning passes for a tilt of a few degrees. */
START_TEST(gravity_is_found_on_any_platform_despite_a_large_gyro_bias) {
    random_source random = random_seeded((uint64_t)_i);
    const trajectory path =
        trajectory_draw(&random, (platform)(_i % PLATFORMS), (double[3]){0}, 4, 1);
    const double unbiased = gravity_error(path, (vec3){0}, 1500);
    ck_assert_double_lt(unbiased, (path.kind == GROUND ? 7 : 2.5) * DEGREE);
    ck_assert_double_lt(gravity_error(path, (vec3){REAL(0.05), REAL(-0.05), REAL(0.04)}, 1500),
                        unbiased + DEGREE);
}
END_TEST

START_TEST(a_device_that_starts_shaken_finds_gravity_within_two_seconds) {
    random_source random = random_seeded((uint64_t)_i);
    trajectory path = trajectory_draw(&random, HANDHELD, (double[3]){0}, 4, 0.5);
    for (int axis = 0; axis < 3; axis++) {
        path.shake[axis].knot_rate = 10;
        path.shake[axis].amplitude = 0.15; /* about 1 g */
    }
    ck_assert_double_lt(gravity_error(path, (vec3){0}, 48), 10 * DEGREE);
}
END_TEST

START_TEST(the_canonical_heading_holds_still_upside_down) {
    imu_track track = {0};
    gravity_filter filter;
    random_source random = random_seeded(1);
    mat3 first = {0};
    for (int frame = 0; frame < 100; frame++) {
        const float x = (float)random_normal(&random, 0.05),
                    y = (float)random_normal(&random, 0.05);
        dinekf_track_append(&track, &(track_sample){frame * FRAME_NS, {0}, {x, y, -9.81F}});
        const imu_window window = dinekf_track_window(&track, frame * FRAME_NS, REAL(0.04));
        if (frame == 0) {
            dinekf_gravity_start(&filter, &window);
            first = filter.canonical;
        }
        dinekf_gravity_update(&filter, &window);
        REQUIRE(angle_between(filter.canonical, first) < 2 * DEGREE, "frame %d", frame);
    }
}
END_TEST

START_TEST(the_slot_map_agrees_with_a_plain_array) {
    enum { KEYS = 50, CAPACITY = 20 };
    _Alignas(ARENA_ALIGNMENT) unsigned char block[1024];
    slot_map map;
    dinekf_slots_lay_out(&map, &(arena){block, 0}, CAPACITY);
    dinekf_slots_clear(&map);
    uint32_t slots[KEYS], used = 0;
    memset(slots, 0xff, sizeof slots);
    random_source random = random_seeded(2);
    for (int round = 0; round < 5000; round++) {
        const uint64_t index = random_bits(&random) % KEYS, key = index << 32 | index % 3;
        REQUIRE(dinekf_slots_find(&map, key) == slots[index], "round %d", round);
        if (slots[index] != NO_SLOT) {
            dinekf_slots_remove(&map, slots[index]);
            slots[index] = NO_SLOT;
            used--;
        } else {
            slots[index] = dinekf_slots_add(&map, key);
            REQUIRE((slots[index] < CAPACITY) == (used < CAPACITY), "round %d", round);
            used += slots[index] != NO_SLOT;
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, windows_add_up_to_the_true_motion_at_any_phase, 0, 16);
    tcase_add_test(tests, a_window_reads_nothing_from_after_its_end);
    tcase_add_loop_test(tests, gravity_is_found_on_any_platform_despite_a_large_gyro_bias, 0, 12);
    tcase_add_loop_test(tests, a_device_that_starts_shaken_finds_gravity_within_two_seconds, 0, 10);
    tcase_add_test(tests, the_canonical_heading_holds_still_upside_down);
    tcase_add_test(tests, the_slot_map_agrees_with_a_plain_array);
}
