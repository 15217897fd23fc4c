/* One frame: who is tied, and where each measurement goes. */
#include "filter/bank.h"
#include "filter/joint/guard.h"

#define SETTLING REAL(1.5)      /* s with one hypothesis before a member is tied again */
#define MISFIT_MEMORY REAL(0.3) /* s */

static void propagate_member(joint *team, joint_member *m, int64_t time_ns) {
    estimator *e = &m->e;
    dinekf_trail_play(&m->trail, e, time_ns);
    const bool is_silent =
        !e->has_imu || seconds_between(e->imu.time_ns, time_ns) > (e->is_floating ? REAL(0.5) : 1);
    if (!is_silent) {
        dinekf_estimator_advance(e, time_ns);
        dinekf_estimator_propagate(e);
    }
    if (is_silent && e->is_floating)
        e->belief_count = 0;
    /* Offsets that are being learned belong to links, and stay out of the team's covariance. */
    if (is_silent || !is_tied(m) || e->offsets.variance > 0 || unit_faults(e)) {
        m->loose_ns = m->block >= 0 ? time_ns : m->loose_ns;
        dinekf_untie(team, m);
    }
    m->has_state = false;
}

static bool has_used_peers(const estimator *e) {
    for (uint32_t i = 0; i < e->links.count; i++)
        if (is_from_peer(e->links.entries[i].last.kind) && e->links.entries[i].used)
            return true;
    return false;
}

static void tie_if_settled(joint *team, joint_member *m) {
    estimator *e = &m->e;
    if (m->block >= 0 || !is_current(team, m) || e->is_floating || e->offsets.variance > 0 ||
        unit_faults(e))
        return;
    if (e->belief_count > 1 || dinekf_bank_is_searching(e))
        m->loose_ns = team->time_ns;
    if (seconds_between(m->loose_ns, team->time_ns) < SETTLING)
        return;
    /* One that has lived on its peers is correlated with them in a way that is no longer known. */
    if (dinekf_estimator_hops(e) > 0 && has_used_peers(e))
        dinekf_covariance_scale(&e->beliefs->p, REAL(1.5));
    dinekf_tie(team, m);
}

static const summary *state_of(joint *team, joint_member *m) {
    if (!m->has_state)
        dinekf_summarise(&m->e, team->time_ns, team->scratch, &m->state);
    m->has_state = true;
    return &m->state;
}

static void apply_own(joint *team, joint_event *next, const movement *since) {
    joint_member *m = next->own;
    innovation fit;
    bring_to_present(&next->measured, since);
    if (m->block >= 0)
        dinekf_batch_add(team, m, dinekf_links_visit(&m->e.links, &next->measured), NULL, (vec3){0},
                         1, &fit);
    else
        dinekf_apply_aid(&m->e, &next->measured, NULL);
}

/* Points the event at the peer's radio, and returns that point as measured from the peer's origin.
 */
static vec3 aim(joint *team, joint_event *next, const movement since[2], bool with_covariance) {
    joint_member *peer = next->peer;
    const navigation *nav = with_covariance ? &state_of(team, peer)->nav : &peer->e.beliefs->nav;
    const vec3 lever =
        mat3_apply(nav->pose.rotation, mat3_apply(since[1].turn, next->peer_lever_arm));
    const vec3 point = vec3_add(nav->pose.position, lever);
    next->measured.aid.target = vec3_add(vec3_load(nav->origin), vec3_sub(point, since[1].moved));
    if (with_covariance) {
        const mat3 drift = summary_block(&peer->state, STATE_VELOCITY, STATE_VELOCITY);
        next->measured.aid.target_covariance = sym3_pack(mat3_add_scaled(
            antenna_covariance(&peer->state, lever), drift, square(peer->e.lateness)));
    }
    next->measured.peer_hops = (uint8_t)dinekf_estimator_hops(&peer->e);
    bring_to_present(&next->measured, &since[0]);
    return point;
}

static joint_event reversed(const joint_event *range) {
    joint_event other = {range->measured, range->peer, range->own, range->measured.aid.body};
    other.measured.own_id = range->measured.far_id;
    other.measured.far_id = range->measured.own_id;
    other.measured.aid.body = range->peer_lever_arm;
    return other;
}

/* Where one end is loose, each robot takes the other as a peer's packet would show it. */
static void apply_loosely(joint *team, joint_event *next, const movement since[2]) {
    estimator *e = &next->own->e;
    if (!next->peer->e.belief_count || unit_faults(&next->peer->e))
        return;
    aim(team, next, since, true);
    const event *measured = &next->measured;
    innovation fit;
    if (next->own->block < 0) {
        dinekf_apply_peers(e, &measured, 1, NULL, NULL);
        return;
    }
    dinekf_note_hops(e, measured);
    if (measured->peer_hops < dinekf_estimator_hops(e))
        dinekf_batch_add(team, next->own, dinekf_links_visit(&e->links, measured), NULL, (vec3){0},
                         1, &fit);
}

static void apply_between(joint *team, joint_event *next, const movement since[2]) {
    joint_member *own = next->own, *peer = next->peer;
    const bool serves_both = next->measured.kind == EVENT_PEER_RANGE && !own->e.is_floating;
    const movement swapped[2] = {since[1], since[0]};
    joint_event other = reversed(next);
    if (next->measured.kind == EVENT_PEER_BEARING)
        team->sighted_ns = team->time_ns;
    if (own->block >= 0 && peer->block >= 0) {
        innovation fit = {.weighed = {.variance = 0}};
        const real trust = own->has_rough && peer->has_rough ? dinekf_guard_trust(next, since) : 1;
        const vec3 point = aim(team, next, since, false);
        dinekf_note_hops(&own->e, &next->measured);
        dinekf_batch_add(team, own, dinekf_links_visit(&own->e.links, &next->measured), peer, point,
                         trust, &fit);
        if (!serves_both || fit.weighed.variance == 0)
            return;
        /* The other end keeps its own record, for its health and its recovery. */
        aim(team, &other, swapped, false);
        dinekf_note_hops(&peer->e, &other.measured);
        dinekf_note_fit(&peer->e, dinekf_links_visit(&peer->e.links, &other.measured), &fit, true);
    } else if (!own->e.is_floating) {
        if (serves_both && own->e.belief_count)
            state_of(team, own); /* before it has used this range */
        apply_loosely(team, next, since);
        if (serves_both)
            apply_loosely(team, &other, swapped);
    }
}

static bool trace(const joint *team, joint_member *m, int64_t time_ns, movement *since) {
    if (!m->e.has_imu || m->e.time_ns != team->time_ns ||
        !dinekf_movement_since(&m->trail, &m->e, time_ns, since))
        return false;
    m->e.lateness = seconds_between(time_ns, team->time_ns);
    m->e.assumed_velocity = m->trail.present.velocity;
    return true;
}

static void apply_events(joint *team) {
    size_t kept = 0;
    for (joint_event *next = team->events; next < team->events + team->event_count; next++) {
        const int64_t time_ns = next->measured.time_ns;
        movement since[2];
        if (time_ns > team->time_ns)
            team->events[kept++] = *next;
        else if (!trace(team, next->own, time_ns, &since[0]))
            continue;
        else if (!next->peer)
            apply_own(team, next, &since[0]);
        else if (trace(team, next->peer, time_ns, &since[1]))
            apply_between(team, next, since);
    }
    team->event_count = kept;
}

void dinekf_joint_frame(joint *team, int64_t time_ns) {
    const real elapsed = team->has_stepped ? seconds_between(team->time_ns, time_ns) : 0;
    joint_member *end = team->members + team->capacity;
    team->time_ns = time_ns;
    team->has_stepped = true;
    for (joint_member *m = team->members; m < end; m++)
        if (m->is_present)
            propagate_member(team, m, time_ns);
    dinekf_gather_members(team);
    for (joint_member *m = team->members; m < end; m++)
        tie_if_settled(team, m);

    dinekf_batch_begin(team);
    apply_events(team);
    dinekf_batch_apply(team);
    dinekf_scatter_to_members(team);

    for (joint_member *m = team->members; m < end; m++) {
        if (m->judged > 0)
            m->misfit +=
                (1 - m->fitted / m->judged - m->misfit) * real_min(elapsed / MISFIT_MEMORY, 1);
        m->fitted = m->judged = 0;
    }
}
