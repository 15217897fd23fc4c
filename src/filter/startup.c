#include "filter/startup.h"

#include <string.h>

#include "filter/bank.h"
#include "filter/heading_search.h"
#include "filter/priors.h"

#define SETTLING REAL(0.25) /* s of IMU samples and measurements before a self-start */

/* Acceleration passes for gravity, less so the longer it is averaged. */
static real tilt_sigma(const estimator *e) {
    if (e->watch.rest_duration > 0)
        return REAL(0.1);
    return REAL(0.25);
}

/* Fills the belief's covariance in ordinary coordinates, with all its parts independent. */
static void begin_belief(const estimator *e, belief *b, const mat3 *rotation, real rotation_sigma) {
    const filter_settings *s = e->settings;
    memset(b, 0, sizeof *b);
    b->p.size = STATE_OFFSETS + e->offsets.count;
    b->nav.pose.rotation = *rotation;
    dinekf_covariance_reset(&b->p, STATE_ROTATION, 3, square(rotation_sigma));
    dinekf_covariance_reset(&b->p, STATE_GYRO_BIAS, 3,
                            s->bias_states * square(s->gyroscope_bias_sigma));
    dinekf_covariance_reset(&b->p, STATE_ACCEL_BIAS, 3,
                            s->bias_states * square(s->accelerometer_bias_sigma));
    dinekf_covariance_reset(&b->p, STATE_OFFSETS, e->offsets.count, e->offsets.variance);
}

static void place_belief(belief *b, const position_fix *fix, vec3 velocity,
                         real velocity_variance) {
    vec3_store(fix->place, b->nav.origin);
    b->nav.pose.position = (vec3){0};
    b->nav.pose.velocity = velocity;
    dinekf_covariance_reset(&b->p, STATE_VELOCITY, 6, velocity_variance);
    covariance_set_block(&b->p, STATE_POSITION, STATE_POSITION, fix->covariance);
    dinekf_belief_to_invariant(b);
}

/* Keeps the heading of `like`, so that the reported pose turns no more than it must. */
static void begin_level(const estimator *e, belief *b, mat3 like) {
    const vec3 up = mat3_apply(like, vec3_unit(e->watch.level.up));
    const mat3 rotation = mat3_mul(dinekf_rotation_between(up, vec3_axis(2)), like);
    begin_belief(e, b, &rotation, tilt_sigma(e));
}

/* The first belief holds the attitude and the biases, in ordinary coordinates. */
OWN_FRAME static void place_at_fix(estimator *e, const fix_result *fix) {
    e->belief_count = fix->count;
    for (int i = e->belief_count - 1; i >= 0; i--) {
        if (i > 0)
            dinekf_belief_copy(&e->beliefs[i], e->beliefs);
        place_belief(&e->beliefs[i], &fix->places[i], (vec3){0}, 2 * unknown_velocity_variance(e));
        e->beliefs[i].log_weight = (fix->misfit[0] - fix->misfit[i]) / 4;
    }
    e->home_side = (vec3){0};
    e->aided_ns = e->time_ns;
}

void dinekf_start_at(estimator *e, const navigation *nav, real rotation_sigma, real velocity_sigma,
                     real position_sigma) {
    belief *b = e->beliefs;
    begin_belief(e, b, &nav->pose.rotation, rotation_sigma);
    b->nav.gyro_bias = vec3_scale(nav->gyro_bias, e->settings->bias_states);
    b->nav.accel_bias = vec3_scale(nav->accel_bias, e->settings->bias_states);
    place_belief(b, &(position_fix){navigation_place(nav), mat3_diagonal(square(position_sigma))},
                 nav->pose.velocity, square(velocity_sigma));
    e->belief_count = 1;
    e->recovery = (recovery_state){0};
    dinekf_links_pardon(&e->links);
}

OWN_FRAME static void start_as_given(estimator *e) {
    given_start *start = &e->start;
    const bool has_attitude = start->rotation_sigma > 0;
    const real velocity_variance = start->velocity_sigma > 0 ? square(start->velocity_sigma)
                                                             : 2 * unknown_velocity_variance(e);
    const real waited = e->looks == 1 ? seconds_between(e->began_ns, e->time_ns) : 0;
    start->position.place = vec3_add_scaled(start->position.place, start->velocity, waited);
    start->position.covariance =
        mat3_add(start->position.covariance, mat3_diagonal(square(waited) * velocity_variance));
    if (has_attitude)
        begin_belief(e, e->beliefs, &start->rotation, start->rotation_sigma);
    else
        begin_level(e, e->beliefs, mat3_diagonal(1));
    place_belief(e->beliefs, &start->position, start->velocity, velocity_variance);
    e->belief_count = 1;
    e->has_start = false;
    e->home_side = (vec3){0};
    e->aided_ns = e->time_ns;
    if (!has_attitude)
        dinekf_spread_headings(e);
}

static bool knows_up(const estimator *e) {
    return vec3_norm(e->watch.level.up) > e->settings->gravity / 4 &&
           !dinekf_imu_watch_faults(&e->watch, e->settings);
}

void dinekf_try_start(estimator *e) {
    e->waiting = 0;
    if (e->is_floating)
        return;
    if (e->has_start && (e->start.rotation_sigma > 0 || knows_up(e))) {
        start_as_given(e);
        return;
    }
    if (!knows_up(e) || seconds_between(e->began_ns, e->time_ns) < SETTLING) {
        e->waiting = DINEKF_WAITING_FOR_IMU;
        return;
    }
    const fix_result fix = dinekf_find_fix(e);
    e->waiting = fix.waiting;
    if (fix.waiting == DINEKF_WAITING_FOR_AGREEMENT)
        dinekf_fix_blame_links(e, fix.places[0].place);
    if (fix.waiting)
        return;
    begin_level(e, e->beliefs, mat3_diagonal(1));
    place_at_fix(e, &fix);
    dinekf_spread_headings(e);
}

void dinekf_take_start(estimator *e, const given_start *start) {
    e->start = *start;
    e->has_start = true;
    if (e->belief_count) {
        const mat3 before = e->beliefs->nav.pose.rotation;
        const vec3 jump = vec3_sub(start->position.place, navigation_place(&e->beliefs->nav));
        e->belief_count = 0;
        dinekf_try_start(e);
        dinekf_note_reset(e, jump, &before, &e->beliefs->nav.pose.rotation);
    } else if (e->has_imu) {
        dinekf_try_start(e);
    }
}

void dinekf_restart(estimator *e, const fix_result *fix, bool trust_attitude) {
    dinekf_estimator_propagate(e);
    belief *leader = e->beliefs;
    const vec3 jump = vec3_sub(fix->places[0].place, navigation_place(&leader->nav));
    const mat3 before = leader->nav.pose.rotation;
    const real attitude_variance =
        mat3_trace(covariance_block(&leader->p, STATE_ROTATION, STATE_ROTATION));
    const bool keep =
        trust_attitude && attitude_variance < square(REAL(0.3)) && !dinekf_bank_is_searching(e);
    if (!keep && !knows_up(e))
        return;
    if (!keep)
        begin_level(e, leader, before);
    place_at_fix(e, fix);
    if (!keep)
        dinekf_spread_headings(e);
    dinekf_note_reset(e, jump, &before, &leader->nav.pose.rotation);
    dinekf_links_pardon(&e->links);
    dinekf_radio_noise_begin(&e->noise, e->settings);
}
