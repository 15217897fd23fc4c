/* Every measurement model's Jacobian, and the transition, against finite differences. */
#include "filter/models/models.h"
#include "harness.h"

static vec3 draw_vector(random_source *random, double sigma) {
    double v[3];
    for (int i = 0; i < 3; i++)
        v[i] = random_normal(random, sigma);
    return vec3_load(v);
}

static navigation draw_state(random_source *random) {
    navigation nav = {.origin = {3, -2, 1}};
    nav.pose.rotation = so3_exp(draw_vector(random, 1));
    nav.pose.velocity = draw_vector(random, 2);
    nav.pose.position = draw_vector(random, 1);
    nav.gyro_bias = draw_vector(random, 0.05);
    nav.accel_bias = draw_vector(random, 0.2);
    return nav;
}

static navigation nudged(navigation nav, int state, real amount) {
    real error[STATE_OFFSETS] = {0};
    error[state] = amount;
    navigation_correct(&nav, error);
    return nav;
}

START_TEST(a_model_has_the_slope_that_it_claims) {
    const unsigned kind = (unsigned)_i;
    const real step = 1e-6;
    random_source random = random_seeded(kind);
    for (int trial = 0; trial < 100; trial++) {
        const navigation nav = draw_state(&random);
        aid measured = {
            draw_vector(&random, 0.3), draw_vector(&random, 8), {draw_vector(&random, 8)}, 1, 0};
        if (kind == EVENT_PEER_BEARING) /* Its axes turn with the estimate, which matters only off
                                           target. */
            measured.body = vec3_unit(mat3_apply_transposed(
                nav.pose.rotation, vec3_sub(measured.target, navigation_place(&nav))));
        for (int row = 0; row < observation_rows(kind); row++) {
            observation seen, ahead, behind;
            if (!dinekf_observe(&nav, kind, &measured, row, &seen)) {
                REQUIRE(kind == EVENT_HEADING, "only an upright nose is degenerate here");
                continue;
            }
            for (int state = 0; state < POSE_STATES; state++) {
                const navigation forward = nudged(nav, state, step),
                                 backward = nudged(nav, state, -step);
                state_vector unit = {{0}};
                unit.at[state] = 1;
                dinekf_observe(&forward, kind, &measured, row, &ahead);
                dinekf_observe(&backward, kind, &measured, row, &behind);
                ASSERT_AT_MOST(fabs((behind.residual - ahead.residual) / (2 * step) -
                                    jacobian_apply(&seen.h, &unit)),
                               1e-6);
            }
        }
    }
}
END_TEST

static void fly(navigation *nav) {
    for (int k = 0; k < 10; k++) {
        const imu_increment increment = {
            0.01, {0.005, -0.003, 0.01}, {0.01, 0.02, 0.098}, 0, {0, 0, 0}};
        navigation_step(nav, &increment, 9.81);
    }
}

/* A covariance e e' becomes (F e) (F e)', which shows each column of the transition F. */
START_TEST(the_transition_is_the_slope_of_the_motion) {
    random_source random = random_seeded((uint64_t)_i);
    const navigation start = draw_state(&random);
    const real step = 1e-7;
    for (int state = 0; state < STATE_OFFSETS; state++) {
        navigation estimate = start, truth = nudged(start, state, step);
        covariance p = {.size = STATE_OFFSETS};
        p.row[state].at[state] = 1;
        fly(&estimate);
        fly(&truth);
        dinekf_navigation_propagate(&estimate, &p, NULL, &(process_model){9.81, 0, 0});
        const se23_tangent apart = dinekf_navigation_difference(&estimate, &truth);
        real slope[POSE_STATES];
        vec3_put(apart.rotation, slope + STATE_ROTATION);
        vec3_put(vec3_add(apart.velocity, vec3_cross(estimate.pose.velocity, apart.rotation)),
                 slope + STATE_VELOCITY);
        vec3_put(apart.position, slope + STATE_POSITION);
        for (int i = 0; i < POSE_STATES; i++)
            ASSERT_AT_MOST(
                fabs(p.row[i].at[state] / sqrt(p.row[state].at[state]) - slope[i] / step), 1e-4);
    }
}
END_TEST

/* Turning or shifting both robots together is the same invariant error for each. */
START_TEST(a_range_between_robots_is_blind_to_common_position_and_heading) {
    random_source random = random_seeded(1);
    for (int trial = 0; trial < 100; trial++) {
        const navigation a = draw_state(&random), b = draw_state(&random);
        const vec3 arm_a = draw_vector(&random, 0.3), arm_b = draw_vector(&random, 0.3),
                   origin = vec3_load(a.origin);
        observation from_a, from_b;
        ck_assert(dinekf_observe_range(
            &a, &(aid){.body = arm_a, .target = vec3_add(origin, body_point(&b, arm_b))}, &from_a));
        ck_assert(dinekf_observe_range(
            &b, &(aid){.body = arm_b, .target = vec3_add(origin, body_point(&a, arm_a))}, &from_b));
        ASSERT_AT_MOST(fabs(from_a.h.rotation.z + from_b.h.rotation.z), 1e-12);
        ASSERT_AT_MOST(vec3_norm(vec3_add(from_a.h.position, from_b.h.position)), 1e-12);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_model_has_the_slope_that_it_claims, EVENT_POSITION,
                        EVENT_PEER_BEARING + 1);
    tcase_add_loop_test(tests, the_transition_is_the_slope_of_the_motion, 0, 5);
    tcase_add_test(tests, a_range_between_robots_is_blind_to_common_position_and_heading);
}
