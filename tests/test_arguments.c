/* Bad arguments, settings and the handle's memory. */
#include <stdlib.h>

#include "scenario.h"

static const double ZERO[3] = {0}, UP[3] = {0, 0, 9.81}, NOT_A_NUMBER[3] = {0, NAN, 0};

static void make_bad_measurements(dinekf_filter *f, int64_t now) {
    ASSERT_STATUS(dinekf_filter_add_range(f, now, ROBOT, 0, -4500, 0.1, NULL), DINEKF_BAD_RANGE);
    ASSERT_STATUS(dinekf_filter_add_range(f, now, ROBOT, 0, 65535, 0.1, NULL), DINEKF_BAD_RANGE);
    ASSERT_STATUS(dinekf_filter_add_range(f, now, ROBOT, 0, NAN, 0.1, NULL), DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_filter_add_range(f, now, ROBOT, 0, INFINITY, 0.1, NULL),
                  DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_filter_add_range(f, now, ROBOT, 0, 5, 0, NULL), DINEKF_BAD_SIGMA);
    ASSERT_STATUS(dinekf_filter_add_range(f, now, ROBOT, 0, 5, -1, NULL), DINEKF_BAD_SIGMA);
    ASSERT_STATUS(dinekf_filter_add_range(f, now, ROBOT, 0, 5, NAN, NULL), DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_filter_add_range(f, now, ROBOT, 99, 5, 0.1, NULL), DINEKF_UNKNOWN_ID);
    ASSERT_STATUS(dinekf_filter_add_range(f, now, 0, 1, 5, 0.1, NULL), DINEKF_BAD_LINK);
    ASSERT_STATUS(dinekf_filter_add_range(f, now, ROBOT, ROBOT, 5, 0.1, NULL), DINEKF_BAD_LINK);
    ASSERT_STATUS(dinekf_filter_add_range(f, INT64_MIN, ROBOT, 0, 5, 0.1, NULL), DINEKF_TOO_OLD);
    ASSERT_STATUS(dinekf_filter_add_range(f, INT64_MAX, ROBOT, 0, 5, 0.1, NULL), DINEKF_TOO_NEW);
    ASSERT_STATUS(dinekf_filter_add_range(f, now, ROBOT, 0, 5, 0.1, &(dinekf_outcome){0}),
                  DINEKF_BAD_STRUCT_SIZE);
    ASSERT_STATUS(dinekf_filter_add_imu(f, now, NOT_A_NUMBER, UP), DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_filter_add_imu(f, now, ZERO, (double[]){1e9, 0, 0}), DINEKF_BAD_IMU);
    ASSERT_STATUS(dinekf_filter_add_imu(f, now, NULL, UP), DINEKF_NULL_ARGUMENT);
    ASSERT_STATUS(dinekf_filter_add_imu(f, INT64_MAX, ZERO, UP), DINEKF_OUT_OF_BOUNDS);
    ASSERT_STATUS(dinekf_filter_add_tdoa(f, now, ROBOT, 0, 0, 1, 0.1, NULL), DINEKF_DUPLICATE_ID);
    ASSERT_STATUS(dinekf_filter_add_tdoa(f, now, ROBOT, 0, 99, 1, 0.1, NULL), DINEKF_UNKNOWN_ID);
    ASSERT_STATUS(dinekf_filter_add_bearing(f, now, 102, UP, 0.1, NULL), DINEKF_BAD_DIRECTION);
    ASSERT_STATUS(dinekf_filter_add_position(f, now, ROBOT, NOT_A_NUMBER, 0.1, NULL),
                  DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_filter_add_position(f, now, ROBOT, ZERO, DINEKF_DEFAULT_SIGMA, NULL),
                  DINEKF_BAD_SIGMA);
    ASSERT_STATUS(dinekf_filter_add_height(f, now, 1e300, 0.1, NULL), DINEKF_OUT_OF_BOUNDS);
    ASSERT_STATUS(dinekf_filter_add_world_velocity(f, now, NULL, 0.1, NULL), DINEKF_NULL_ARGUMENT);
    ASSERT_STATUS(dinekf_filter_add_heading(f, now, NAN, 0.1, NULL), DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_filter_add_packet(f, now, (const uint8_t *)"\1junk", 5),
                  DINEKF_BAD_PACKET);
}

static void make_bad_changes(dinekf_filter *f) {
    ASSERT_STATUS(dinekf_filter_set_anchor(f, 0, NOT_A_NUMBER), DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_filter_set_anchor(f, ROBOT, ZERO), DINEKF_DUPLICATE_ID);
    ASSERT_STATUS(dinekf_filter_set_tag(f, 0, ZERO), DINEKF_DUPLICATE_ID);
    ASSERT_STATUS(dinekf_filter_set_tag(f, TAG, (double[]){220, 0, 0}), DINEKF_OUT_OF_BOUNDS);
    ASSERT_STATUS(dinekf_filter_remove_anchor(f, 99), DINEKF_UNKNOWN_ID);
    ASSERT_STATUS(dinekf_filter_set_offset(f, 99, 0.1), DINEKF_UNKNOWN_ID);
    ASSERT_STATUS(dinekf_filter_start(f, &(dinekf_start){0}), DINEKF_BAD_STRUCT_SIZE);
    ASSERT_STATUS(
        dinekf_filter_start(f, &(dinekf_start){sizeof(dinekf_start), .quaternion = {0, 0, 0, 2}}),
        DINEKF_BAD_DIRECTION);
    ASSERT_STATUS(
        dinekf_filter_start(f, &(dinekf_start){sizeof(dinekf_start), .position_sigma = -1}),
        DINEKF_BAD_SIGMA);
    ASSERT_STATUS(dinekf_filter_set(f, "range_noise", 1), DINEKF_UNKNOWN_SETTING);
    ASSERT_STATUS(dinekf_filter_set(f, "robust", 0.5), DINEKF_OUT_OF_BOUNDS);
    ASSERT_STATUS(dinekf_filter_set(f, "height_sigma", NAN), DINEKF_NOT_FINITE);
    ASSERT_STATUS(dinekf_filter_set(f, "bias_states", 0), DINEKF_ALREADY_RUNNING);
}

START_TEST(bad_arguments_leave_no_trace) {
    scenario pestered = scenario_make(1), left_alone = pestered;
    scenario_begin(&pestered);
    scenario_begin(&left_alone);
    for (int second = 0; second < 8; second++) {
        scenario_run(&pestered, 1);
        scenario_run(&left_alone, 1);
        make_bad_measurements(pestered.filter, scenario_now(&pestered));
        make_bad_changes(pestered.filter);
        const dinekf_estimate got = scenario_estimate(&pestered),
                              expected = scenario_estimate(&left_alone);
        ck_assert(same_estimate(&got, &expected));
    }
    scenario_end(&pestered);
    scenario_end(&left_alone);
}
END_TEST

START_TEST(every_setting_reads_back_and_keeps_its_bounds) {
    dinekf_filter *f;
    dinekf_setting s = {.size = sizeof s};
    double value;
    size_t count = 0;
    ASSERT_OK(dinekf_filter_create(ROBOT, NULL, &f));
    while (dinekf_filter_describe_setting(count, &s) == DINEKF_OK) {
        ASSERT_OK(dinekf_filter_get(f, s.name, &value));
        ck_assert(fabs(value - s.default_value) <= ROUNDING * value && value >= s.minimum &&
                  value <= s.maximum);
        ASSERT_STATUS(dinekf_filter_set(f, s.name, s.maximum + 1), DINEKF_OUT_OF_BOUNDS);
        ASSERT_OK(dinekf_filter_set(f, s.name, s.maximum));
        ASSERT_OK(dinekf_filter_get(f, s.name, &value));
        ck_assert(value == s.maximum);
        count++;
    }
    ck_assert_uint_gt(count, 20);
    dinekf_filter_destroy(f);
}
END_TEST

START_TEST(a_filter_lives_in_the_callers_unaligned_memory) {
    const dinekf_filter_capacity small = {sizeof small, 8, 1, 1, 16, 8, 8};
    const size_t bytes = dinekf_filter_size(&small);
    unsigned char *memory = malloc(bytes + 1);
    scenario s = scenario_make(2);
    ck_assert_uint_lt(bytes, dinekf_filter_size(NULL));
    ASSERT_STATUS(dinekf_filter_init(memory, bytes - 1, ROBOT, &small, &s.filter),
                  DINEKF_BUFFER_TOO_SMALL);
    ASSERT_OK(dinekf_filter_init(memory + 1, bytes, ROBOT, &small, &s.filter));
    for (uint32_t i = 0; i < 8; i++)
        ASSERT_OK(dinekf_filter_set_anchor(s.filter, 7 - i, s.anchors[7 - i]));
    ASSERT_STATUS(dinekf_filter_set_anchor(s.filter, 8, ZERO), DINEKF_CAPACITY_EXCEEDED);
    scenario_run(&s, 15);
    ASSERT_AT_MOST(scenario_run(&s, 10).position_rmse, 0.1);
    scenario_end(&s);
    free(memory);

    const dinekf_filter_capacity huge = {sizeof huge, .links = UINT32_MAX};
    ck_assert_uint_eq(dinekf_filter_size(&huge), 0);
    ASSERT_STATUS(dinekf_filter_create(ROBOT, &huge, &s.filter), DINEKF_OUT_OF_BOUNDS);
}
END_TEST

START_TEST(every_status_has_its_own_message) {
    for (dinekf_status a = DINEKF_OK; a <= DINEKF_BAD_IMU; a++)
        for (dinekf_status b = -1; b < a; b++)
            ck_assert_str_ne(dinekf_status_message(a), dinekf_status_message(b));
}
END_TEST

static double wild_number(random_source *random) {
    const double exponent = random_uniform(random, -4, random_chance(random, 0.05) ? 9 : 1.3);
    return random_chance(random, 0.1) ? 0 : random_normal(random, pow(10, exponent));
}

static void make_wild_call(scenario *s, dinekf_filter *peer) {
    random_source *r = &s->random;
    dinekf_filter *f = s->filter;
    const int64_t time = scenario_now(s) + SECONDS(random_uniform(r, -0.3, 0.1));
    const uint32_t a = (uint32_t)(random_bits(r) % 10), b = (uint32_t)(random_bits(r) % 10);
    double v[3], w[3];
    for (int i = 0; i < 3; i++) {
        v[i] = wild_number(r);
        w[i] = wild_number(r);
    }
    dinekf_outcome asked = {.size = sizeof asked}, *outcome = a % 2 ? &asked : NULL;
    uint8_t packet[DINEKF_PACKET_SIZE];
    switch (random_bits(r) % 12) {
    case 0:
        dinekf_filter_add_imu(f, time, v, w);
        break;
    case 1:
        dinekf_filter_add_tdoa(f, time, ROBOT, a, b, v[0], w[0], outcome);
        break;
    case 2:
        dinekf_filter_add_position(f, time, ROBOT, v, w[0], outcome);
        break;
    case 3:
        (b % 2 ? dinekf_filter_add_height : dinekf_filter_add_heading)(f, time, v[0], w[0],
                                                                       outcome);
        break;
    case 4:
        (b % 2 ? dinekf_filter_add_world_velocity : dinekf_filter_add_body_velocity)(f, time, v,
                                                                                     w[0], outcome);
        break;
    case 5:
        dinekf_filter_add_standstill(f, time, outcome);
        break;
    case 6:
        b % 2 ? dinekf_filter_set_anchor(f, a, v) : dinekf_filter_remove_anchor(f, a);
        break;
    case 7:
        if (b == 0)
            dinekf_filter_start(f, &(dinekf_start){sizeof(dinekf_start),
                                                   {v[0], v[1], v[2]},
                                                   {0, 0, 0, a % 2},
                                                   {0},
                                                   w[0],
                                                   w[1],
                                                   w[2]});
        break;
    case 8:
        if (dinekf_filter_make_packet(peer, time, ROBOT + 1, packet) == DINEKF_OK)
            dinekf_filter_add_packet(f, time, packet, sizeof packet);
        break;
    case 9:
        random_direction(r, 3, v);
        dinekf_filter_add_bearing(f, time, ROBOT + 1, v, w[0], outcome);
        break;
    default:
        dinekf_filter_add_range(f, time, ROBOT, b % 2 ? a : ROBOT + 1, v[0], w[0], outcome);
    }
}

START_TEST(no_sequence_of_calls_breaks_the_estimate) {
    scenario s = scenario_make((uint64_t)_i), peer = scenario_make(1000);
    peer.id++;
    scenario_begin(&s);
    scenario_begin(&peer);
    scenario_set(&s, "fusion_rule", _i % 3);
    for (int step = 0; step < 600; step++) {
        scenario_run(&s, 0.05);
        scenario_run(&peer, 0.05);
        for (int i = 0; i < _i % 5; i++)
            make_wild_call(&s, peer.filter);
        dinekf_estimate e = {.size = sizeof e};
        if (dinekf_filter_estimate(s.filter, &e) != DINEKF_OK)
            continue;
        REQUIRE(isfinite(largest_difference(e.position, e.velocity, 3) + e.quaternion[3]),
                "not finite at step %d", step);
        ASSERT_AT_LEAST(least_correlation_eigenvalue(&e), -1e-6);
    }
    scenario_end(&s);
    scenario_end(&peer);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, bad_arguments_leave_no_trace);
    tcase_add_test(tests, every_setting_reads_back_and_keeps_its_bounds);
    tcase_add_test(tests, a_filter_lives_in_the_callers_unaligned_memory);
    tcase_add_test(tests, every_status_has_its_own_message);
    tcase_add_loop_test(tests, no_sequence_of_calls_breaks_the_estimate, 0, 60);
}
