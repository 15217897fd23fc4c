/* Robots that range to each other. */
#include "scenario.h"

enum { MOST_ROBOTS = 6 };

typedef struct {
    scenario robots[MOST_ROBOTS];
    score_sums errors[MOST_ROBOTS];
    int count;
    double loss, truncation;
    bool bearings;
    random_source radio;
} group;

/* The first `anchored` robots hear the anchors. */
static void make_group(group *g, uint64_t seed, int count, int anchored) {
    *g = (group){.count = count, .radio = random_seeded(seed)};
    for (int i = 0; i < count; i++) {
        g->robots[i] = scenario_make(seed * 100 + (uint64_t)i);
        g->robots[i].id = ROBOT + (uint32_t)i;
        g->robots[i].ranges_silent = i >= anchored;
        scenario_begin(&g->robots[i]);
    }
}

static void end_group(group *g) {
    for (int i = 0; i < g->count; i++)
        scenario_end(&g->robots[i]);
}

static void broadcast(group *g, const scenario *sender) {
    uint8_t packet[DINEKF_PACKET_SIZE];
    if (dinekf_filter_make_packet(sender->filter, scenario_now(sender), sender->id, packet) !=
        DINEKF_OK)
        return;
    for (scenario *s = g->robots; s < g->robots + g->count; s++) {
        if (s == sender || random_chance(&g->radio, g->loss))
            continue;
        const bool is_cut = random_chance(&g->radio, g->truncation);
        ASSERT_STATUS(dinekf_filter_add_packet(s->filter, scenario_now(s), packet,
                                               sizeof packet - (is_cut ? 9 : 0)),
                      is_cut ? DINEKF_BAD_PACKET : DINEKF_OK);
    }
}

static void sight(group *g, scenario *from, const scenario *to) {
    const motion_state own = scenario_truth(from), other = scenario_truth(to);
    double direction[3];
    subtract3(other.position, own.position, direction);
    unrotate3(own.rotation, direction, direction);
    const double distance = sqrt(dot3(direction, direction)),
                 sign = random_chance(&g->radio, 0.03) ? -1 : 1;
    for (int i = 0; i < 3; i++)
        direction[i] = direction[i] / distance + random_normal(&g->radio, 0.02);
    const double length = sign * sqrt(dot3(direction, direction));
    dinekf_filter_add_bearing(
        from->filter, scenario_now(from), to->id,
        (double[]){direction[0] / length, direction[1] / length, direction[2] / length},
        DINEKF_DEFAULT_SIGMA, NULL);
}

static void exchange(group *g) {
    for (int i = 0; i < g->count; i++)
        broadcast(g, &g->robots[i]);
    for (scenario *a = g->robots; a < g->robots + g->count; a++)
        for (scenario *b = a + 1; b < g->robots + g->count; b++) {
            const double range = distance3(scenario_truth(a).position, scenario_truth(b).position) +
                                 random_normal(&g->radio, 0.1);
            dinekf_filter_add_range(a->filter, scenario_now(a), a->id, b->id, range,
                                    DINEKF_DEFAULT_SIGMA, NULL);
            dinekf_filter_add_range(b->filter, scenario_now(b), a->id, b->id, range,
                                    DINEKF_DEFAULT_SIGMA, NULL);
            if (g->bearings) {
                sight(g, a, b);
                sight(g, b, a);
            }
        }
}

static void run_group(group *g, int seconds) {
    memset(g->errors, 0, sizeof g->errors);
    for (int step = 0; step < 10 * seconds; step++) {
        for (int i = 0; i < g->count; i++) {
            scenario_run(&g->robots[i], 0.1);
            score_merge(&g->errors[i], &g->robots[i].errors);
        }
        exchange(g);
    }
}

static score_figures errors_of(const group *g, int robot) {
    return score_figures_of(&g->errors[robot]);
}

START_TEST(a_robot_with_no_anchors_starts_from_its_peers) {
    group g;
    make_group(&g, (uint64_t)_i + 1, 6, 5);
    run_group(&g, 25);
    run_group(&g, 30);
    ASSERT_AT_MOST(errors_of(&g, 5).position_rmse, 0.25);
    ASSERT_AT_MOST(errors_of(&g, 5).rotation_rmse_degrees, 4);
    ASSERT_AT_MOST(errors_of(&g, 5).position_nees, 5);
    ASSERT_AT_MOST(g.robots[5].worst_valid_heading, 20 * DEGREE);
    end_group(&g);
}
END_TEST

START_TEST(bearings_let_two_peers_do) {
    group g;
    make_group(&g, (uint64_t)_i + 10, 3, 2);
    g.bearings = true;
    scenario_give_start(&g.robots[2]);
    run_group(&g, 10);
    run_group(&g, 30);
    ASSERT_AT_MOST(errors_of(&g, 2).position_rmse, 0.15);
    ASSERT_AT_MOST(errors_of(&g, 2).rotation_rmse_degrees, 2);
    ASSERT_AT_MOST(errors_of(&g, 2).position_nees, 5);
    ASSERT_AT_MOST(errors_of(&g, 2).rotation_nees, 6);
    end_group(&g);
}
END_TEST

/* With a near-perfect IMU and start, only false information could shrink these variances. */
START_TEST(ranges_between_robots_reveal_no_common_position_or_heading) {
    const double position_prior = 1, heading_prior = 0.02;
    group g;
    make_group(&g, 20 + (uint64_t)_i, 4, 0);
    for (scenario *s = g.robots; s < g.robots + 4; s++) {
        const motion_state truth = scenario_truth(s);
        dinekf_start start = {sizeof start, .position_sigma = position_prior,
                              .rotation_sigma = heading_prior, .velocity_sigma = 0.1};
        for (int i = 0; i < 3; i++) {
            start.position[i] = truth.position[i] + random_normal(&g.radio, position_prior);
            start.velocity[i] = truth.velocity[i];
            s->gyro_bias[i] = s->accel_bias[i] = 0;
        }
        memcpy(start.quaternion, truth.quaternion, sizeof start.quaternion);
        scenario_set(s, "bias_states", 0);
        scenario_set(s, "fusion_rule", _i % 3);
        ASSERT_OK(dinekf_filter_start(s->filter, &start));
    }
    for (int second = 0; second < 60; second++) {
        run_group(&g, 1);
        for (int i = 0; i < 4; i++) {
            const dinekf_estimate estimate = scenario_estimate(&g.robots[i]);
            ASSERT_AT_LEAST(estimate.covariance[20], heading_prior * heading_prior / 4);
            for (int axis = 6; axis < 9; axis++)
                ASSERT_AT_LEAST(estimate.covariance[10 * axis],
                                position_prior * position_prior / 4);
        }
    }
    end_group(&g);
}
END_TEST

START_TEST(a_poor_radio_and_a_wrong_clock_do_little_harm) {
    group g;
    make_group(&g, 30, 6, 5);
    g.loss = 0.3;
    g.truncation = 0.05;
    g.robots[0].epoch_ns = SECONDS(1000);
    g.robots[5].epoch_ns = SECONDS(-77);
    scenario_give_start(&g.robots[5]);
    run_group(&g, 15);
    run_group(&g, 30);
    ASSERT_AT_MOST(errors_of(&g, 5).position_rmse, 0.25);
    for (int i = 0; i < 6; i++)
        ASSERT_AT_MOST(errors_of(&g, i).position_nees, 5);
    end_group(&g);
}
END_TEST

START_TEST(lost_peers_make_an_anchored_robot_no_worse) {
    group g, alone;
    make_group(&g, 40, 4, 1);
    make_group(&alone, 40, 1, 1);
    for (int i = 1; i < 4; i++) {
        scenario_give_start(&g.robots[i]);
        scenario_run(&g.robots[i], 30);
    }
    scenario_run(&g.robots[0], 30);
    scenario_run(&alone.robots[0], 30);
    run_group(&g, 30);
    run_group(&alone, 30);
    ASSERT_AT_MOST(errors_of(&g, 0).position_rmse, 1.02 * errors_of(&alone, 0).position_rmse);
    end_group(&g);
    end_group(&alone);
}
END_TEST

START_TEST(a_reboot_is_noticed_and_the_team_stays_honest) {
    group g;
    make_group(&g, 50, 4, 4);
    run_group(&g, 15);
    scenario_end(&g.robots[1]);
    g.robots[1].epoch_ns = -SECONDS(15);
    scenario_begin(&g.robots[1]);
    run_group(&g, 15);
    ck_assert_uint_eq(scenario_link(&g.robots[0], ROBOT + 1).reboots, 1);
    ck_assert_uint_eq(scenario_link(&g.robots[0], ROBOT + 2).reboots, 0);
    for (int i = 0; i < 4; i++)
        ASSERT_AT_MOST(errors_of(&g, i).position_nees, 5);
    end_group(&g);
}
END_TEST

START_TEST(duplicates_own_packets_and_twins_are_refused) {
    group g;
    make_group(&g, 60, 2, 2);
    scenario *own = &g.robots[0], *peer = &g.robots[1], twin = scenario_make(61);
    twin.id = peer->id;
    scenario_begin(&twin);
    scenario_run(&twin, 5);
    run_group(&g, 5);
    const int64_t now_ns = scenario_now(own);
    uint8_t older[DINEKF_PACKET_SIZE], packet[DINEKF_PACKET_SIZE], twins[DINEKF_PACKET_SIZE];
    ASSERT_OK(dinekf_filter_make_packet(peer->filter, now_ns, peer->id, older));
    ASSERT_OK(dinekf_filter_make_packet(peer->filter, now_ns, peer->id, packet));
    ASSERT_OK(dinekf_filter_add_packet(own->filter, now_ns, packet, sizeof packet));
    for (int i = 0; i < 100; i++)
        ASSERT_STATUS(dinekf_filter_add_packet(own->filter, now_ns + i, i % 2 ? packet : older,
                                               sizeof packet),
                      DINEKF_DUPLICATE_PACKET);
    ASSERT_STATUS(dinekf_filter_add_packet(peer->filter, now_ns, packet, sizeof packet),
                  DINEKF_OWN_PACKET);

    ASSERT_OK(dinekf_filter_make_packet(twin.filter, now_ns, twin.id, twins));
    ASSERT_STATUS(dinekf_filter_add_packet(peer->filter, now_ns, twins, sizeof twins),
                  DINEKF_DUPLICATE_ID);
    ASSERT_OK(dinekf_filter_add_packet(own->filter, now_ns, twins, sizeof twins));
    ASSERT_OK(dinekf_filter_make_packet(peer->filter, now_ns, peer->id, packet));
    ASSERT_STATUS(dinekf_filter_add_packet(own->filter, now_ns, packet, sizeof packet),
                  DINEKF_DUPLICATE_ID);
    ASSERT_STATUS(dinekf_filter_add_range(own->filter, now_ns, own->id, peer->id, 3, 0.1, NULL),
                  DINEKF_DUPLICATE_ID);
    scenario_end(&twin);
    end_group(&g);
}
END_TEST

START_TEST(a_silent_peer_goes_stale) {
    group g;
    make_group(&g, 70, 2, 2);
    run_group(&g, 5);
    scenario *own = &g.robots[0];
    scenario_run(own, 1.5);
    ASSERT_STATUS(
        dinekf_filter_add_range(own->filter, scenario_now(own), ROBOT, ROBOT + 1, 3, 0.1, NULL),
        DINEKF_STALE_PEER);
    end_group(&g);
}
END_TEST

START_TEST(an_estimate_on_a_peer_skips_that_update) {
    scenario a = scenario_make(80), b = a;
    dinekf_outcome outcome = {.size = sizeof outcome};
    uint8_t packet[DINEKF_PACKET_SIZE];
    b.id++;
    scenario_begin(&a);
    scenario_begin(&b);
    scenario_run(&a, 15);
    scenario_run(&b, 15);
    ASSERT_OK(dinekf_filter_make_packet(b.filter, scenario_now(&b), b.id, packet));
    ASSERT_OK(dinekf_filter_add_packet(a.filter, scenario_now(&a), packet, sizeof packet));
    ASSERT_OK(dinekf_filter_add_range(a.filter, scenario_now(&a), a.id, b.id, 0.3, 0.1, &outcome));
    ck_assert_int_eq(outcome.verdict, DINEKF_DEGENERATE);
    ASSERT_OK(dinekf_filter_add_bearing(a.filter, scenario_now(&a), b.id, (double[]){1, 0, 0}, 0.1,
                                        &outcome));
    ck_assert_int_eq(outcome.verdict, DINEKF_DEGENERATE);
    ASSERT_AT_MOST(scenario_run(&a, 2).position_rmse, 0.15);
    scenario_end(&a);
    scenario_end(&b);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_robot_with_no_anchors_starts_from_its_peers, 0, 8);
    tcase_add_loop_test(tests, bearings_let_two_peers_do, 0, 3);
    tcase_add_loop_test(tests, ranges_between_robots_reveal_no_common_position_or_heading, 0, 6);
    tcase_add_test(tests, a_poor_radio_and_a_wrong_clock_do_little_harm);
    tcase_add_test(tests, lost_peers_make_an_anchored_robot_no_worse);
    tcase_add_test(tests, a_reboot_is_noticed_and_the_team_stays_honest);
    tcase_add_test(tests, duplicates_own_packets_and_twins_are_refused);
    tcase_add_test(tests, a_silent_peer_goes_stale);
    tcase_add_test(tests, an_estimate_on_a_peer_skips_that_update);
}
