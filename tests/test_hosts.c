/* What a host program may do to the library: call it from many threads, and run out of memory. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "harness.h"
#include "support/replay.h"
#include "support/scenes.h"
#include "support/swarm/feed.h"

static atomic_long allocations_left = -1, live_blocks;

static bool may_allocate(void) {
    return allocations_left < 0 || allocations_left-- > 0;
}

/* The linker sends the project's allocations through these. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define FALLIBLE(name, parameters, arguments, is_new)                                              \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        if (!may_allocate())                                                                       \
            return NULL;                                                                           \
        live_blocks += (is_new);                                                                   \
        return __real_##name arguments;                                                            \
    }
FALLIBLE(malloc, (size_t size), (size), 1)
FALLIBLE(calloc, (size_t count, size_t size), (count, size), 1)
FALLIBLE(realloc, (void *memory, size_t size), (memory, size), !memory)

void __real_free(void *memory);
void __wrap_free(void *memory);
void __wrap_free(void *memory) {
    live_blocks -= memory != NULL;
    __real_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static dinekf_status make_every_handle(void) {
    dinekf_filter *filter = NULL;
    dinekf_joint *joint = NULL;
    dinekf_neurio_weights *weights = NULL;
    dinekf_neurio *stream = NULL;
    dinekf_relative *relative = NULL;
    dinekf_status status = dinekf_filter_create(1, NULL, &filter);
    status =
        status ? status
               : dinekf_joint_create(
                     &(dinekf_joint_capacity){sizeof(dinekf_joint_capacity), .robots = 2}, &joint);
    status = status
                 ? status
                 : dinekf_neurio_weights_from_file("models/neurio.safetensors", &weights, NULL, 0);
    status = status ? status : dinekf_neurio_create(weights, 2, 2, &stream);
    status = status ? status : dinekf_relative_create(weights, 2, 2, &relative);
    dinekf_relative_destroy(relative);
    dinekf_neurio_destroy(stream);
    dinekf_neurio_weights_destroy(weights);
    dinekf_joint_destroy(joint);
    dinekf_filter_destroy(filter);
    return status;
}

START_TEST(any_failed_allocation_gives_a_status_and_leaks_nothing) {
    long failures = 0;
    for (bool has_failed = true; has_failed; failures++) {
        const long before = live_blocks;
        allocations_left = failures;
        const dinekf_status status = make_every_handle();
        has_failed = allocations_left < 0;
        allocations_left = -1;
        REQUIRE(status == (has_failed ? DINEKF_NO_MEMORY : DINEKF_OK), "allocation %ld: %s",
                failures, dinekf_status_message(status));
        REQUIRE(live_blocks == before, "allocation %ld leaks", failures);
    }
    ck_assert_int_gt(failures, 7);
}
END_TEST

typedef struct {
    const replay_method *method;
    const recording *data;
    table estimates;
    failure why;
    bool done;
} job;

static void *run_job(void *context) {
    job *work = context;
    work->done =
        replay_run(work->method, work->data, &(replay_options){0}, &work->estimates, &work->why);
    return NULL;
}

static recording recording_for(const replay_method *method, double seconds) {
    recording data = {0};
    table truth = {0};
    failure why;
    REQUIRE(scene_simulate(scene_named(method->relative ? "swarm" : "paper", &why),
                           &(scene_options){1, 3, seconds}, 0, &data, &truth, &why),
            "%s", why.message);
    table_free(&truth);
    return data;
}

START_TEST(a_replay_that_runs_out_of_memory_says_so_and_leaks_nothing) {
    recording data = recording_for(REPLAY_METHODS[_i], 1);
    long failures = 0;
    for (bool has_failed = true; has_failed; failures++) {
        job work = {.method = REPLAY_METHODS[_i], .data = &data};
        const long before = live_blocks;
        allocations_left = failures;
        run_job(&work);
        has_failed = allocations_left < 0;
        allocations_left = -1;
        table_free(&work.estimates);
        REQUIRE(work.done ? !has_failed : has_failed && strstr(work.why.message, "memory"),
                "allocation %ld: %s", failures, work.why.message);
        REQUIRE(live_blocks == before, "allocation %ld leaks", failures);
    }
    ck_assert_int_gt(failures, 5);
    recording_free(&data);
}
END_TEST

START_TEST(handles_on_separate_threads_do_not_meet) {
    enum { THREADS = 3 };
    recording data = recording_for(REPLAY_METHODS[_i], 4);
    job alone = {.method = REPLAY_METHODS[_i], .data = &data}, jobs[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        jobs[i] = alone;
        ck_assert(!pthread_create(&threads[i], NULL, run_job, &jobs[i]));
    }
    run_job(&alone);
    ck_assert(alone.done && alone.estimates.count > 100);
    for (int i = 0; i < THREADS; i++) {
        ck_assert(!pthread_join(threads[i], NULL) &&
                  jobs[i].estimates.count == alone.estimates.count);
        const estimate_row *own = jobs[i].estimates.rows, *expected = alone.estimates.rows;
        for (size_t row = 0; row < alone.estimates.count; row++)
            ASSERT_CLOSE(own[row].pose.position, expected[row].pose.position, 3, 0);
        table_free(&jobs[i].estimates);
    }
    table_free(&alone.estimates);
    recording_free(&data);
}
END_TEST

static void *run_stream(void *weights) {
    const swarm_plan plan = swarm_plan_clean(1, 3);
    failure why;
    recording rows = {0};
    dinekf_neurio *stream = NULL;
    swarm *team = swarm_create(&plan, &why);
    bool done = team && !dinekf_neurio_create(weights, 3, 6, &stream);
    for (int64_t time_ns = 40000000; done && time_ns < NS_PER_S; time_ns += 40000000)
        done = swarm_next_rows(team, time_ns, &rows, &why) && !swarm_feed(stream, &rows) &&
               !dinekf_neurio_step(stream, time_ns, SWARM_FIRST_ID);
    dinekf_neurio_destroy(stream);
    swarm_destroy(team);
    recording_free(&rows);
    return done ? weights : NULL;
}

START_TEST(threads_share_one_set_of_weights) {
    dinekf_neurio_weights *weights;
    pthread_t thread;
    void *result;
    ASSERT_OK(dinekf_neurio_weights_default(&weights));
    ck_assert(!pthread_create(&thread, NULL, run_stream, weights) && run_stream(weights));
    ck_assert(!pthread_join(thread, &result) && result);
    dinekf_neurio_weights_destroy(weights);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, any_failed_allocation_gives_a_status_and_leaks_nothing);
    tcase_add_loop_test(tests, a_replay_that_runs_out_of_memory_says_so_and_leaks_nothing, 0, 4);
    tcase_add_loop_test(tests, handles_on_separate_threads_do_not_meet, 0, 4);
    tcase_add_test(tests, threads_share_one_set_of_weights);
}
