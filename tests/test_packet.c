/* The peer packet's bytes. */
#include "dense.h"
#include "fusion/peers.h"
#include "scenario.h"

static const peer_state SAMPLE = {101,
                                  0x01020304,
                                  0xBEEF,
                                  7,
                                  2,
                                  1500000,
                                  {500000.25, -5000000.5, 1.75},
                                  {1.5, -0.25, 0},
                                  {0.5, 0, -2},
                                  {0.01, 0.002, 0, 0.04, -0.001, 0.09},
                                  0.1,
                                  -0.125};

/* Every later release must go on reading these. */
static const uint8_t VERSION_1[58] = {
    0x01, 0x02, 0x65, 0x00, 0x00, 0x00, 0x04, 0x03, 0x02, 0x01, 0xEF, 0xBE, 0x07, 0x00, 0x1E,
    0x00, 0x00, 0x04, 0x12, 0x7A, 0x00, 0x00, 0xF8, 0x4B, 0x3B, 0xFB, 0x00, 0x1C, 0x00, 0x00,
    0x00, 0xC0, 0x00, 0xE0, 0xFF, 0x00, 0x00, 0x02, 0x00, 0xF8, 0x70, 0x45, 0x70, 0x4D, 0x1E,
    0x52, 0xC6, 0x0C, 0x00, 0x00, 0xDF, 0xFD, 0x47, 0x00, 0xFE, 0xFF, 0xD0, 0x77};

START_TEST(version_one_is_pinned) {
    uint8_t bytes[DINEKF_PACKET_SIZE];
    peer_state state;
    ck_assert_uint_le(sizeof bytes, 60);
    ASSERT_OK(dinekf_packet_encode(&SAMPLE, bytes));
    ck_assert_mem_eq(bytes, VERSION_1, sizeof VERSION_1);
    ASSERT_OK(dinekf_packet_decode(VERSION_1, sizeof VERSION_1, &state));
    ck_assert(state.robot == 101 && state.radio == 0x01020304 && state.boot == 0xBEEF &&
              state.sequence == 7 && state.hops == 2);
    ck_assert(state.age_ns == 1500000 && state.offset == -0.125 && state.velocity.y == -0.25 &&
              state.acceleration.z == -2);
    ASSERT_CLOSE(state.position, SAMPLE.position, 3, 0);
}
END_TEST

START_TEST(the_covariance_is_rounded_upward) {
    random_source random = random_seeded(1);
    for (int trial = 0; trial < 3000; trial++) {
        double given[9], got[9], line[3];
        const double sigma = pow(10, random_uniform(&random, -5, 3));
        dense_random_covariance(&random, 3, sigma, given);
        random_direction(&random, 3, line);
        for (int i = 0; trial % 2 && i < 9; i++)
            given[i] = 1e-9 * given[i] + sigma * sigma * line[i / 3] * line[i % 3];
        peer_state state = SAMPLE;
        uint8_t bytes[DINEKF_PACKET_SIZE];
        state.position_covariance = sym3_pack(mat3_load(given));
        state.velocity_sigma = sigma;
        ASSERT_OK(dinekf_packet_encode(&state, bytes));
        ASSERT_OK(dinekf_packet_decode(bytes, sizeof bytes, &state));
        mat3_store(mat3_add_scaled(sym3_unpack(state.position_covariance), mat3_load(given), -1),
                   got);
        ASSERT_AT_LEAST(dense_least_eigenvalue(3, got), 0);
        ASSERT_AT_MOST(got[0], 0.003 * given[0] + 1e-7);
        ASSERT_BETWEEN(sigma, state.velocity_sigma, 1.1 * sigma + 0.01);
    }
}
END_TEST

START_TEST(any_cut_or_flipped_bit_is_refused) {
    peer_state state;
    for (size_t length = 0; length < sizeof VERSION_1; length++)
        ASSERT_STATUS(dinekf_packet_decode(VERSION_1, length, &state), DINEKF_BAD_PACKET);
    for (size_t bit = 0; bit < 8 * sizeof VERSION_1; bit++) {
        uint8_t bytes[sizeof VERSION_1];
        memcpy(bytes, VERSION_1, sizeof bytes);
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        ASSERT_STATUS(dinekf_packet_decode(bytes, sizeof bytes, &state),
                      bytes[0] > 1 ? DINEKF_UNSUPPORTED_FORMAT : DINEKF_BAD_PACKET);
    }
}
END_TEST

START_TEST(the_sequence_wraps) {
    peer entry;
    peer_table peers = {&entry, 0, 1};
    peer_state state = SAMPLE;
    for (int64_t i = 0; i < 70000; i += 7) {
        state.sequence = (uint16_t)i;
        ASSERT_OK(dinekf_peers_admit(&peers, &state, i));
    }
}
END_TEST

START_TEST(the_age_carries_a_packet_to_its_moment) {
    scenario s = scenario_make(1);
    uint8_t bytes[DINEKF_PACKET_SIZE];
    peer known = {.sent_ns = SECONDS(777), .distrusted_until_ns = INT64_MIN};
    s.lever_arm[0] = 0.3;
    scenario_begin(&s);
    scenario_run(&s, 30);
    s.time += 0.15;
    ASSERT_OK(dinekf_filter_make_packet(s.filter, scenario_now(&s), TAG, bytes));
    ASSERT_OK(dinekf_packet_decode(bytes, sizeof bytes, &known.state));
    ASSERT_BETWEEN(0.14e9, (double)known.state.age_ns, 0.15e9);
    double position[3], antenna[3];
    sym3 spread;
    ASSERT_OK(dinekf_peer_predict(&known, known.sent_ns, position, &spread));
    const motion_state truth = scenario_truth(&s);
    rotate3(truth.rotation, s.lever_arm, antenna);
    subtract3(position, antenna, position);
    ASSERT_CLOSE(position, truth.position, 3, 0.1);
    ASSERT_AT_LEAST(spread.xx, 1.2 * known.state.position_covariance.xx);
    scenario_end(&s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, version_one_is_pinned);
    tcase_add_test(tests, the_covariance_is_rounded_upward);
    tcase_add_test(tests, any_cut_or_flipped_bit_is_refused);
    tcase_add_test(tests, the_sequence_wraps);
    tcase_add_test(tests, the_age_carries_a_packet_to_its_moment);
}
