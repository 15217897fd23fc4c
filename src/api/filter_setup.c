/* Anchors, tags and the caller's start. */
#include "api/filter.h"
#include "api/sized.h"
#include "filter/bank.h"
#include "filter/startup.h"

dinekf_status dinekf_filter_place(dinekf_filter *filter, const double world[3], vec3 *place) {
    const dinekf_status status = check_vector(world, FARTHEST_COORDINATE);
    if (status)
        return status;
    /* Height stays absolute, because heights may come before any place does. */
    if (!filter->has_datum) {
        filter->datum[0] = floor(world[0]);
        filter->datum[1] = floor(world[1]);
        filter->has_datum = true;
    }
    *place =
        vec3_load((double[]){world[0] - filter->datum[0], world[1] - filter->datum[1], world[2]});
    return DINEKF_OK;
}

/* What was learned of the anchor held for its old place. */
static void forget_anchor(dinekf_filter *filter, uint32_t anchor) {
    const event change = {
        .time_ns = filter->clock.present_ns + 1, .kind = EVENT_ANCHOR_CHANGE, .far_id = anchor};
    if (filter->clock.running)
        dinekf_history_add(&filter->history, &change, NULL);
}

dinekf_status dinekf_filter_set_anchor(dinekf_filter *filter, uint32_t anchor,
                                       const double position[3]) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    if (radios_find(&filter->tags, anchor))
        return DINEKF_DUPLICATE_ID;
    vec3 place;
    const dinekf_status status = dinekf_filter_place(filter, position, &place);
    if (status)
        return status;
    /* Some radios announce their place with every range. */
    const radio *known = radios_find(&filter->anchors, anchor);
    if (known && vec3_norm(vec3_sub(known->place, place)) > REAL(0.05))
        forget_anchor(filter, anchor);
    radio *entry = dinekf_radios_claim(&filter->anchors, anchor);
    if (!entry)
        return DINEKF_CAPACITY_EXCEEDED;
    entry->place = place;
    return DINEKF_OK;
}

dinekf_status dinekf_filter_remove_anchor(dinekf_filter *filter, uint32_t anchor) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    radio *entry = radios_find(&filter->anchors, anchor);
    if (!entry)
        return DINEKF_UNKNOWN_ID;
    dinekf_radios_remove(&filter->anchors, entry);
    forget_anchor(filter, anchor);
    return DINEKF_OK;
}

dinekf_status dinekf_filter_set_tag(dinekf_filter *filter, uint32_t tag,
                                    const double lever_arm[3]) {
    const dinekf_status status = filter ? check_vector(lever_arm, 100) : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    if (tag == filter->robot || radios_find(&filter->anchors, tag))
        return DINEKF_DUPLICATE_ID;
    radio *entry = dinekf_radios_claim(&filter->tags, tag);
    if (!entry)
        return DINEKF_CAPACITY_EXCEEDED;
    entry->place = vec3_load(lever_arm);
    return DINEKF_OK;
}

dinekf_status dinekf_filter_set_offset(dinekf_filter *filter, uint32_t radio_id, double offset) {
    const dinekf_status status =
        filter ? check_vector((double[3]){offset}, 1000) : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    radio *entry = radios_find(&filter->anchors, radio_id);
    entry = entry ? entry : radios_find(&filter->tags, radio_id);
    if (!entry)
        return DINEKF_UNKNOWN_ID;
    if (entry->offset != (real)offset)
        forget_anchor(filter, radio_id);
    entry->offset = (real)offset;
    return DINEKF_OK;
}

static dinekf_status convert_start(dinekf_filter *filter, const dinekf_start *start,
                                   given_start *out) {
    const double sigmas[3] = {start->position_sigma, start->rotation_sigma, start->velocity_sigma},
                 *q = start->quaternion;
    dinekf_status status = check_vector(start->velocity, GREATEST_SPEED);
    status = status ? status : check_vector(sigmas, 1e4);
    if (status || !all_finite(q, 4))
        return status ? status : DINEKF_NOT_FINITE;
    if (sigmas[0] < 0 || sigmas[1] < 0 || sigmas[2] < 0)
        return DINEKF_BAD_SIGMA;
    const double length = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    if (length != 0 && fabs(length - 1) > 0.01)
        return DINEKF_BAD_DIRECTION;
    *out = (given_start){.velocity = vec3_load(start->velocity), .velocity_sigma = (real)sigmas[2]};
    out->position.covariance =
        mat3_diagonal(square(sigmas[0] > 0 ? (real)fmax(sigmas[0], 1e-6) : REAL(0.1)));
    /* An attitude much less sure than this is better found afresh. */
    if (length != 0 && sigmas[1] < 0.8) {
        out->rotation = dinekf_rotation_from_quat((quat){vec3_load(q), (real)q[3]});
        out->rotation_sigma = sigmas[1] > 0 ? (real)fmax(sigmas[1], 1e-6) : 5 * REAL_PI / 180;
    }
    return dinekf_filter_place(filter, start->position, &out->position.place);
}

dinekf_status dinekf_filter_start(dinekf_filter *filter, const dinekf_start *start) {
    dinekf_status status = filter ? sized_check(start, SIZE_THROUGH(dinekf_start, velocity_sigma))
                                  : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    dinekf_start whole = {.size = sizeof whole};
    given_start given;
    sized_copy(&whole, start);
    status = convert_start(filter, &whole, &given);
    if (status)
        return status;
    estimator *e = dinekf_filter_present(filter);
    e->start = given;
    e->has_start = true;
    if (e->belief_count) {
        const mat3 before = e->beliefs->nav.pose.rotation;
        const vec3 jump = vec3_sub(given.position.place, navigation_place(&e->beliefs->nav));
        e->belief_count = 0;
        dinekf_try_start(e);
        dinekf_note_reset(e, jump, &before, &e->beliefs->nav.pose.rotation);
    } else if (e->has_imu) {
        dinekf_try_start(e);
    }
    dinekf_history_restart(&filter->history);
    return DINEKF_OK;
}
