#include "filter/heading_search.h"

#include "filter/bank.h"

enum { HEADINGS = 8 };

#define UNKNOWN_HEADING_SIGMA REAL(0.9) /* rad; beyond this, one linearisation no longer holds */
#define IDLE_SEARCH REAL(4) /* s without motion, after which the hypotheses have only drifted */
#define MISALIGNMENT_TIME REAL(1)         /* s that a wrong heading's effect lasts */
#define FALSE_HEADING_INFORMATION REAL(1) /* per rad^2 and second */

/* What the attitude and the biases shared with the rest held for the old heading only. */
static void turn_heading(belief *b, real angle, real sigma) {
    const mat3 turn = so3_exp((vec3){0, 0, angle});
    dinekf_belief_to_ordinary(b);
    for (int i = 0; i < b->p.size; i++)
        for (int j = 0; j < b->p.size; j++) {
            const bool i_is_inertial =
                i < STATE_VELOCITY || (i >= STATE_GYRO_BIAS && i < STATE_OFFSETS);
            const bool j_is_inertial =
                j < STATE_VELOCITY || (j >= STATE_GYRO_BIAS && j < STATE_OFFSETS);
            b->p.row[i].at[j] = i_is_inertial == j_is_inertial ? b->p.row[i].at[j] : 0;
        }
    dinekf_covariance_map(&b->p, STATE_ROTATION, &turn);
    dinekf_covariance_reset(&b->p, STATE_HEADING, 1, square(sigma));
    b->nav.pose.rotation = mat3_mul(turn, b->nav.pose.rotation);
    dinekf_belief_to_invariant(b);
}

void dinekf_spread_headings(estimator *e) {
    const int places = e->belief_count, room = e->belief_capacity / places;
    const int headings = room < HEADINGS ? room : HEADINGS;
    const real spacing = 2 * REAL_PI / (real)headings;
    e->belief_count = places * headings;
    e->spread_ns = e->time_ns;
    for (int i = e->belief_count - 1; i >= 0; i--) {
        const int heading = i / places;
        if (heading > 0)
            dinekf_belief_copy(&e->beliefs[i], &e->beliefs[i % places]);
        turn_heading(&e->beliefs[i], spacing * (real)heading, real_min(spacing / 2, REAL(0.8)));
    }
}

/* What an idle search seemed to learn of the gyro's bias about the vertical was chance too. */
static void doubt_vertical_bias(belief *b, real greatest_variance) {
    const vec3 up = b->nav.pose.rotation.row[2];
    const real variance =
        mat3_quadratic(covariance_block(&b->p, STATE_GYRO_BIAS, STATE_GYRO_BIAS), up);
    state_vector along = {{0}};
    vec3_put(up, along.at + STATE_GYRO_BIAS);
    dinekf_covariance_add_outer(&b->p, &along,
                                real_clamp(greatest_variance - variance, 0, variance / 2));
}

/* Keeps one belief for each of at most two places, and spreads their headings afresh. */
static void search_again(estimator *e) {
    dinekf_estimator_propagate(e);
    int rival = 0;
    for (int i = 1; i < e->belief_count; i++)
        if (dinekf_separation(e->beliefs, &e->beliefs[i]) > 9 &&
            (!rival || e->beliefs[i].log_weight > e->beliefs[rival].log_weight))
            rival = i;
    if (rival > 1)
        dinekf_belief_copy(&e->beliefs[1], &e->beliefs[rival]);
    e->belief_count = rival ? 2 : 1;
    for (belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++)
        doubt_vertical_bias(b, square(e->settings->gyroscope_bias_sigma));
    dinekf_spread_headings(e);
}

/* Widens the rotation about a world axis, and leaves the ordinary velocity error as it is. */
static void widen_rotation(belief *b, vec3 axis, real variance) {
    state_vector turn = {{0}};
    vec3_put(axis, turn.at + STATE_ROTATION);
    vec3_put(vec3_cross(b->nav.pose.velocity, axis), turn.at + STATE_VELOCITY);
    dinekf_covariance_add_outer(&b->p, &turn, variance);
}

/* While the heading is far from sure, the biases act along axes that are wrong by its error. */
static void allow_for_misaligned_biases(belief *b) {
    const real variance = belief_heading_variance(b);
    if (variance < square(REAL(0.25)))
        return;
    const real exposure = real_min(variance, 1) * MISALIGNMENT_TIME * LOOK_PERIOD / 3;
    const real gyro =
        exposure * mat3_trace(covariance_block(&b->p, STATE_GYRO_BIAS, STATE_GYRO_BIAS));
    const real accel =
        exposure * mat3_trace(covariance_block(&b->p, STATE_ACCEL_BIAS, STATE_ACCEL_BIAS));
    for (int axis = 0; axis < 2; axis++) {
        widen_rotation(b, vec3_axis(axis), gyro);
        b->p.row[STATE_VELOCITY + axis].at[STATE_VELOCITY + axis] += accel;
    }
}

/* The estimate jitters even at rest, and the filter reads that as motion which reveals the
 * heading. This takes about as much information back; real motion brings far more. */
static void discount_jitter(belief *b) {
    const real variance = belief_heading_variance(b);
    if (variance > square(REAL(0.04)) && variance < square(REAL_PI / HEADINGS))
        widen_rotation(b, vec3_axis(2), square(variance) * FALSE_HEADING_INFORMATION * LOOK_PERIOD);
}

/* Only a change of level velocity, beyond the estimate's own jitter, can reveal the heading. */
static void watch_for_motion(estimator *e) {
    const belief *leader = e->beliefs;
    const vec3 change = vec3_sub(leader->nav.pose.velocity, e->usual_velocity);
    const mat3 jitter = covariance_block(&leader->p, STATE_VELOCITY, STATE_VELOCITY);
    e->usual_velocity = vec3_add_scaled(e->usual_velocity, change, LOOK_PERIOD / IDLE_SEARCH);
    if (square(change.x) + square(change.y) >
        real_min(12 * (jitter.row[0].x + jitter.row[1].y), square(REAL(0.5))))
        e->stirred_ns = e->time_ns;
}

void dinekf_review_heading(estimator *e) {
    watch_for_motion(e);
    e->has_heading = !dinekf_bank_is_searching(e) &&
                     belief_heading_variance(e->beliefs) <= valid_heading_variance(e);
    if (seconds_between(e->aided_ns, e->time_ns) > 1)
        return;
    for (belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++) {
        allow_for_misaligned_biases(b);
        discount_jitter(b);
    }
    const bool is_stale = seconds_between(e->spread_ns, e->time_ns) > IDLE_SEARCH &&
                          seconds_between(e->stirred_ns, e->time_ns) > IDLE_SEARCH;
    if ((is_stale && dinekf_bank_is_searching(e)) ||
        belief_heading_variance(e->beliefs) > square(UNKNOWN_HEADING_SIGMA))
        search_again(e);
}
