/* Each set of kernels against the portable one, threads against none, and the cap on neighbours. */
#include "neurio/layers.h"
#include "trial.h"

static trial trial_with(swarm_plan plan, const char *name, double value) {
    const trial run = trial_open(plan);
    ASSERT_OK(dinekf_neurio_set(run.stream, name, value));
    return run;
}

static void assert_same_poses(trial *a, trial *b, int frames, double tolerance) {
    for (int frame = 0; frame < frames; frame++) {
        trial_run(a, 1.0 / FRAME_RATE);
        trial_run(b, 1.0 / FRAME_RATE);
        for (uint32_t id = SWARM_FIRST_ID; id < SWARM_FIRST_ID + a->robots; id++) {
            const dinekf_neurio_pose one = pose_of(a->stream, id), other = pose_of(b->stream, id);
            ASSERT_CLOSE(one.position, other.position, 3, tolerance);
            ASSERT_CLOSE(one.quaternion, other.quaternion, 4, tolerance);
        }
    }
    trial_close(a);
    trial_close(b);
}

/* The sizes leave every remainder of a tile and of a block of rows. */
START_TEST(each_instruction_set_agrees_with_the_portable_kernels) {
    static const uint32_t SIZES[] = {2, 3, 5, 11};
    const int bits = _i % 3 ? 512 : 256;
    const bool bfloat16 = _i % 3 == 2;
    const swarm_plan plan = swarm_plan_clean((uint64_t)_i, SIZES[_i / 3]);
    trial portable = trial_with(plan, "vector_bits", 128),
          run = trial_with(plan, "vector_bits", bits);
    ASSERT_OK(dinekf_neurio_set(run.stream, "bfloat16", bfloat16));
    assert_same_poses(&portable, &run, 50, bfloat16 ? 1e-2 : 3e-4);
}
END_TEST

START_TEST(the_limits_choose_the_kernels) {
    ck_assert_ptr_eq(dinekf_choose_kernels(128, true), &dinekf_kernels_portable);
#ifdef __x86_64__
    ck_assert_ptr_eq(dinekf_choose_kernels(256, true), __builtin_cpu_supports("avx2")
                                                           ? &dinekf_kernels_avx2
                                                           : &dinekf_kernels_portable);
    ck_assert_ptr_ne(dinekf_choose_kernels(512, false), &dinekf_kernels_bfloat16);
    ck_assert_int_eq(dinekf_choose_kernels(512, true) == &dinekf_kernels_bfloat16,
                     __builtin_cpu_supports("avx512bf16") != 0);
#endif
}
END_TEST

START_TEST(bfloat16_costs_under_two_percent) {
    const swarm_plan plan = _i ? swarm_plan_faulty(3, 10) : swarm_plan_clean(3, 10);
    score_figures figures[2];
    for (int bfloat16 = 0; bfloat16 < 2; bfloat16++) {
        trial run = trial_with(plan, "bfloat16", bfloat16);
        trial_run(&run, 4);
        figures[bfloat16] = trial_run(&run, 12);
        trial_close(&run);
    }
    ASSERT_ACCURATE(figures[1], 1.02 * figures[0].position_rmse,
                    1.02 * figures[0].rotation_rmse_degrees);
}
END_TEST

START_TEST(any_number_of_threads_gives_the_same_bits) {
    const swarm_plan plan = swarm_plan_faulty(5, 52);
    trial alone = trial_with(plan, "threads", 1), shared = trial_with(plan, "threads", _i);
    assert_same_poses(&alone, &shared, 5, 0);
}
END_TEST

START_TEST(a_cap_on_neighbours_saves_most_links_and_keeps_the_team) {
    enum { ROBOTS = 40, CAP = 8 };
    const swarm_plan plan = _i ? swarm_plan_faulty(6, ROBOTS) : swarm_plan_clean(6, ROBOTS);
    trial run = trial_with(plan, "max_neighbours", CAP);
    trial_run(&run, 3);
    const score_figures figures = trial_run(&run, 3);
    ASSERT_ACCURATE(figures, 0.06, 1.1);
    ASSERT_HONEST(figures);
    dinekf_neurio_inputs inputs = {.size = sizeof inputs};
    ASSERT_OK(dinekf_neurio_last_inputs(run.stream, &inputs));
    ASSERT_BETWEEN(ROBOTS * CAP / 2.0, (double)inputs.factor_count, (ROBOTS - 1) * (CAP + 1));
    trial_close(&run);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, each_instruction_set_agrees_with_the_portable_kernels, 0, 12);
    tcase_add_test(tests, the_limits_choose_the_kernels);
    tcase_add_loop_test(tests, bfloat16_costs_under_two_percent, 0, 2);
    tcase_add_loop_test(tests, any_number_of_threads_gives_the_same_bits, 2, 4);
    tcase_add_loop_test(tests, a_cap_on_neighbours_saves_most_links_and_keeps_the_team, 0, 2);
}
