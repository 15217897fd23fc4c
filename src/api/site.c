#include "api/site.h"

#include "api/sized.h"

dinekf_status dinekf_site_place(site *s, const double world[3], vec3 *place) {
    const dinekf_status status = check_vector(world, FARTHEST_COORDINATE);
    if (status)
        return status;
    /* Height stays absolute, because heights may come before any place does. */
    if (!s->has_datum) {
        s->datum[0] = (int32_t)world[0];
        s->datum[1] = (int32_t)world[1];
        s->has_datum = true;
    }
    *place = vec3_load((double[]){world[0] - s->datum[0], world[1] - s->datum[1], world[2]});
    return DINEKF_OK;
}

dinekf_status dinekf_site_set_anchor(site *s, uint32_t anchor, const double position[3],
                                     bool *changed) {
    if (radios_find(&s->tags, anchor))
        return DINEKF_DUPLICATE_ID;
    vec3 place;
    const dinekf_status status = dinekf_site_place(s, position, &place);
    if (status)
        return status;
    /* Some radios announce their place with every range. */
    const radio *known = radios_find(&s->anchors, anchor);
    *changed = known && vec3_norm(vec3_sub(known->place, place)) > REAL(0.05);
    radio *entry = dinekf_radios_claim(&s->anchors, anchor);
    if (!entry)
        return DINEKF_CAPACITY_EXCEEDED;
    entry->place = place;
    return DINEKF_OK;
}

dinekf_status dinekf_site_set_offset(site *s, uint32_t id, double offset, bool *changed) {
    const dinekf_status status = check_vector((double[3]){offset}, 1000);
    if (status)
        return status;
    radio *entry = radios_find(&s->anchors, id);
    entry = entry ? entry : radios_find(&s->tags, id);
    if (!entry)
        return DINEKF_UNKNOWN_ID;
    *changed = entry->offset != (real)offset;
    entry->offset = (real)offset;
    return DINEKF_OK;
}

dinekf_status dinekf_site_remove_anchor(site *s, uint32_t anchor) {
    radio *entry = radios_find(&s->anchors, anchor);
    if (!entry)
        return DINEKF_UNKNOWN_ID;
    dinekf_radios_remove(&s->anchors, entry);
    return DINEKF_OK;
}

static dinekf_status claim_tag(site *s, uint32_t tag, uint32_t robot, vec3 lever_arm) {
    const radio *known = radios_find(&s->tags, tag);
    if (radios_find(&s->anchors, tag) || (known && known->robot != robot))
        return DINEKF_DUPLICATE_ID;
    radio *entry = dinekf_radios_claim(&s->tags, tag);
    if (!entry)
        return DINEKF_CAPACITY_EXCEEDED;
    entry->robot = robot;
    entry->place = lever_arm;
    return DINEKF_OK;
}

dinekf_status dinekf_site_set_tag(site *s, uint32_t tag, uint32_t robot,
                                  const double lever_arm[3]) {
    const dinekf_status status =
        tag == robot ? DINEKF_DUPLICATE_ID : check_vector(lever_arm, LONGEST_LEVER_ARM);
    return status ? status : claim_tag(s, tag, robot, vec3_load(lever_arm));
}

dinekf_status dinekf_site_add_robot(site *s, uint32_t robot) {
    return claim_tag(s, robot, robot, (vec3){0});
}

static dinekf_status convert_start(site *s, const dinekf_start *start, given_start *out) {
    const double sigmas[3] = {start->position_sigma, start->rotation_sigma, start->velocity_sigma},
                 *q = start->quaternion;
    dinekf_status status = check_vector(start->velocity, GREATEST_SPEED);
    status = status ? status : check_vector(sigmas, 1e4);
    if (status || !all_finite(q, 4))
        return status ? status : DINEKF_NOT_FINITE;
    if (sigmas[0] < 0 || sigmas[1] < 0 || sigmas[2] < 0)
        return DINEKF_BAD_SIGMA;
    const double squared = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
    if (squared != 0 && fabs(squared - 1) > 0.02)
        return DINEKF_BAD_DIRECTION;
    *out = (given_start){.velocity = vec3_load(start->velocity), .velocity_sigma = (real)sigmas[2]};
    out->position.covariance =
        mat3_diagonal(square(sigmas[0] > 0 ? real_max((real)sigmas[0], REAL(1e-6)) : REAL(0.1)));
    /* An attitude much less sure than this is better found afresh. */
    if (squared != 0 && sigmas[1] < 0.8) {
        out->rotation = dinekf_rotation_from_quat((quat){vec3_load(q), (real)q[3]});
        out->rotation_sigma =
            sigmas[1] > 0 ? real_max((real)sigmas[1], REAL(1e-6)) : 5 * REAL_PI / 180;
    }
    return dinekf_site_place(s, start->position, &out->position.place);
}

dinekf_status dinekf_site_start(site *s, const dinekf_start *start, given_start *out) {
    const dinekf_status status = sized_check(start, SIZE_THROUGH(dinekf_start, velocity_sigma));
    if (status)
        return status;
    dinekf_start whole = {.size = sizeof whole};
    sized_copy(&whole, start);
    return convert_start(s, &whole, out);
}

dinekf_status dinekf_tdoa_event(const site *s, int64_t time_ns, uint32_t own_id, uint32_t anchor_a,
                                uint32_t anchor_b, double difference, event *out) {
    if (!(fabs(difference) <= LONGEST_RANGE))
        return isfinite(difference) ? DINEKF_BAD_RANGE : DINEKF_NOT_FINITE;
    const radio *own = radios_find(&s->tags, own_id);
    const radio *a = radios_find(&s->anchors, anchor_a), *b = radios_find(&s->anchors, anchor_b);
    if (!own || !a || !b)
        return DINEKF_UNKNOWN_ID;
    if (a == b)
        return DINEKF_DUPLICATE_ID;
    begin_event(out, EVENT_TDOA, time_ns, own, anchor_b);
    out->other_id = anchor_a;
    out->aid.target = b->place;
    out->aid.other_target = a->place;
    out->aid.value = (real)difference - (b->offset - a->offset);
    return DINEKF_OK;
}

dinekf_status dinekf_bearing_event(const site *s, int64_t time_ns, uint32_t robot, uint32_t peer,
                                   const double direction[3], event *out) {
    const dinekf_status status = check_vector(direction, 2);
    if (status)
        return status == DINEKF_OUT_OF_BOUNDS ? DINEKF_BAD_DIRECTION : status;
    const vec3 towards = vec3_load(direction);
    const real length = vec3_norm(towards);
    const radio *own = radios_find(&s->tags, robot);
    if (real_abs(length - 1) > REAL(0.01) || !own)
        return own ? DINEKF_BAD_DIRECTION : DINEKF_UNKNOWN_ID;
    if (own->robot != robot)
        return DINEKF_BAD_LINK;
    begin_event(out, EVENT_PEER_BEARING, time_ns, own, peer);
    out->aid.body = vec3_scale(towards, 1 / length);
    return DINEKF_OK;
}

dinekf_status dinekf_vector_event(const site *s, unsigned kind, int64_t time_ns, uint32_t robot,
                                  const double vector[3], double most, event *out) {
    const radio *own = radios_find(&s->tags, robot);
    const dinekf_status status = own ? check_vector(vector, most) : DINEKF_UNKNOWN_ID;
    if (status)
        return status;
    begin_event(out, kind, time_ns, own, 0);
    out->aid.target = vec3_load(vector);
    out->aid.value = (real)vector[0];
    return DINEKF_OK;
}
