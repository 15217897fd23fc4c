#include "filter/estimator.h"

#include <string.h>

#include "filter/bank.h"
#include "filter/heading_search.h"
#include "filter/mirror.h"
#include "filter/offsets.h"
#include "filter/priors.h"
#include "filter/recovery.h"
#include "filter/startup.h"
#include "linalg/dispatch.h"

#define LONGEST_SPAN REAL(0.125) /* that the covariance may lag the mean */

static const int64_t LONG_AGO_NS = INT64_MIN / 2, LONGEST_GAP_NS = 10000000000;

void dinekf_estimator_lay_out(estimator *e, arena *memory, const dinekf_filter_capacity *capacity,
                              const filter_settings *settings) {
    link *links = arena_take(memory, capacity->links, sizeof *links);
    belief *beliefs = arena_take(memory, capacity->hypotheses, sizeof *beliefs);
    if (!e)
        return;
    e->links = (link_table){.entries = links, .capacity = capacity->links};
    e->beliefs = beliefs;
    e->belief_capacity = (int)capacity->hypotheses;
    e->settings = settings;
}

void dinekf_estimator_clear(estimator *e) {
    memset(e, 0, offsetof(estimator, links));
    e->links.count = e->links.next = 0;
    e->aided_ns = e->anchored_ns = e->peer_hops_ns = LONG_AGO_NS;
    e->recovery.lost_until_ns = LONG_AGO_NS;
}

void dinekf_estimator_copy(estimator *to, const estimator *from) {
    memcpy(to, from, offsetof(estimator, links));
    memcpy(to->links.entries, from->links.entries, from->links.count * sizeof(link));
    to->links.count = from->links.count;
    for (int i = 0; i < from->belief_count; i++)
        dinekf_belief_copy(&to->beliefs[i], &from->beliefs[i]);
}

process_model dinekf_process_model(const filter_settings *settings) {
    return (process_model){settings->gravity,
                           settings->bias_states * square(settings->gyroscope_random_walk),
                           settings->bias_states * square(settings->accelerometer_random_walk)};
}

void dinekf_estimator_propagate(estimator *e) {
    const process_model model = dinekf_process_model(e->settings);
    for (int i = 0; i < e->belief_count; i++)
        belief_propagate(&e->beliefs[i], &model);
}

PER_CPU static void integrate(estimator *e, int64_t time_ns, const imu_sample *next) {
    imu_increment increment =
        imu_increment_between(&e->imu, e->settings, e->time_ns, time_ns, next);
    imu_watch_add(&e->watch, &increment);
    for (int i = 0; i < e->belief_count; i++)
        navigation_step(&e->beliefs[i].nav, &increment, e->settings->gravity);
    if (e->belief_count && e->beliefs->nav.span.duration > LONGEST_SPAN)
        dinekf_estimator_propagate(e);
    e->time_ns = time_ns > e->time_ns ? time_ns : e->time_ns;
    if (next)
        imu_take(&e->imu, e->settings, time_ns, next);
}

void dinekf_estimator_advance(estimator *e, int64_t time_ns) {
    if (time_ns > e->time_ns && e->lateness >= 0)
        integrate(e, time_ns, NULL);
}

/* The slow work, ten times a second. */
static void look_around(estimator *e) {
    e->looks++;
    dinekf_imu_watch_look(&e->watch, &e->imu, e->settings);
    if (!e->belief_count) {
        dinekf_try_start(e);
        return;
    }
    dinekf_radio_noise_review(&e->noise, e->settings);
    dinekf_apply_priors(e);
    if (e->is_floating) {
        dinekf_relieve_strain(e);
        dinekf_bank_review(e);
        return;
    }
    dinekf_offsets_review(e);
    dinekf_recover_if_lost(e);
    dinekf_guard_mirror(e);
    dinekf_bank_review(e);
    dinekf_review_heading(e);
}

static void begin(estimator *e, const event *first) {
    e->has_imu = true;
    e->time_ns = e->began_ns = first->time_ns;
    e->belief_count = 0;
    e->watch = (imu_watch){0};
    imu_begin(&e->imu, first->time_ns, &first->imu);
    dinekf_radio_noise_begin(&e->noise, e->settings);
    dinekf_try_start(e);
}

void dinekf_estimator_take_imu(estimator *e, const event *sample) {
    if (!e->has_imu || sample->time_ns - e->imu.time_ns > LONGEST_GAP_NS) {
        e->resets.count += e->belief_count > 0;
        begin(e, sample);
        return;
    }
    integrate(e, sample->time_ns, &sample->imu);
    if (e->watch.duration > REAL(0.999) * LOOK_PERIOD)
        look_around(e);
}

unsigned dinekf_estimator_hops(const estimator *e) {
    const int64_t memory_ns = 3000000000;
    if (e->time_ns - e->anchored_ns < memory_ns)
        return 0;
    return e->time_ns - e->peer_hops_ns < memory_ns && e->peer_hops < NO_ANCHOR_HOPS
               ? e->peer_hops + 1U
               : NO_ANCHOR_HOPS;
}
