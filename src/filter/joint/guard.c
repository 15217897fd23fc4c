#include "filter/joint/guard.h"

#include "filter/startup.h"

/* A rough pose is good to start from within these sigmas, and the filter holds up to the next. */
#define START_POSITION_SIGMA REAL(0.5)
#define START_ROTATION_SIGMA REAL(0.2)
#define LOST_ROTATION_SIGMA REAL(0.4)
#define START_VELOCITY_SIGMA REAL(1.5)
#define MEASURE_PERIOD_NS 1000000000

/* How long a disagreement may last, while the measurements misfit and while they do not. */
#define PATIENCE_IF_MISFIT REAL(0.2)
#define PATIENCE REAL(2)
#define MISFIT REAL(0.3)

static bool is_running(const joint *team, const joint_member *m) {
    return m->e.has_imu && m->e.time_ns == team->time_ns && !unit_faults(&m->e);
}

static void drop(joint *team, joint_member *m) {
    m->e.resets.count += m->block >= 0;
    dinekf_untie(team, m);
    m->e.belief_count = 0;
    m->misfit = m->disagreement = 0;
}

bool dinekf_guard_reference(joint *team, joint_member *reference, const rough_pose *rough) {
    if (is_tied(reference)) {
        if (team->time_ns - team->measured_ns >= MEASURE_PERIOD_NS)
            dinekf_measure_from(team, reference);
        return true;
    }
    if (!is_running(team, reference))
        return false;
    while (team->tied_count)
        drop(team, team->tied[0]);
    /* Gravity cancels between robots, so any attitude would do. A level one keeps the speeds small.
     */
    const vec3 force = reference->e.imu.last.accel;
    navigation nav = rough->nav;
    nav.pose = (se23){.rotation = vec3_norm(force) > 1
                                      ? dinekf_rotation_between(vec3_unit(force), vec3_axis(2))
                                      : mat3_diagonal(1)};
    dinekf_start_at(&reference->e, &nav, 0, 0, 0);
    dinekf_tie(team, reference);
    team->measured_ns = team->time_ns;
    return true;
}

static void start(joint *team, joint_member *reference, joint_member *m, const rough_pose *rough) {
    /* Measured from the reference, the new member's error is independent of the team's. */
    if (team->measured_ns != team->time_ns)
        dinekf_measure_from(team, reference);
    const navigation *base = &reference->e.beliefs->nav;
    navigation nav = rough->nav;
    nav.pose = se23_compose(&base->pose, &rough->nav.pose);
    vec3_store(vec3_load(base->origin), nav.origin);
    dinekf_start_at(&m->e, &nav, real_sqrt(REAL(4) * rough->rotation_variance + square(REAL(0.05))),
                    START_VELOCITY_SIGMA,
                    real_sqrt(REAL(4) * rough->position_variance + square(REAL(0.15))));
    dinekf_tie(team, m);
}

static bool is_beyond(vec3 apart, real variance, real least) {
    return vec3_dot(apart, apart) > REAL(16) * variance + square(least);
}

static bool is_lost(const joint *team, const joint_member *reference, joint_member *m,
                    const rough_pose *rough, real elapsed) {
    summary own;
    dinekf_relative_summary(team, reference, m, &own);
    const real position_variance =
        mat3_trace(summary_block(&own, STATE_POSITION, STATE_POSITION)) / 3;
    const real rotation_variance =
        mat3_trace(summary_block(&own, STATE_ROTATION, STATE_ROTATION)) / 3;
    if (!(rotation_variance < square(LOST_ROTATION_SIGMA) && position_variance < square(REAL(100))))
        return true;
    if (!rough)
        return false;
    if (position_variance > 9 * rough->position_variance + square(START_POSITION_SIGMA))
        return true;
    const se23_tangent apart = dinekf_navigation_difference(&own.nav, &rough->nav);
    const bool disagrees =
        is_beyond(apart.position, position_variance + rough->position_variance, REAL(0.15)) ||
        is_beyond(apart.rotation, rotation_variance + rough->rotation_variance, REAL(0.08));
    m->disagreement = real_max(m->disagreement + (disagrees ? elapsed : -elapsed), 0);
    return m->disagreement >
           (real_max(m->misfit, reference->misfit) > MISFIT ? PATIENCE_IF_MISFIT : PATIENCE);
}

void dinekf_guard_member(joint *team, joint_member *reference, joint_member *m,
                         const rough_pose *rough, real elapsed) {
    if (is_tied(m) && is_lost(team, reference, m, rough, elapsed))
        drop(team, m);
    if (!is_tied(m) && is_running(team, m) && rough &&
        rough->position_variance < square(START_POSITION_SIGMA) &&
        rough->rotation_variance < square(START_ROTATION_SIGMA))
        start(team, reference, m, rough);
}

/* The rough estimate has weighed every link's past, so it often knows a lasting fault that a young
 * or unsure filter would follow. A filter that is sure of itself still overrules this. */
real dinekf_guard_trust(const joint_event *between, const movement since[2]) {
    const rough_pose *own = &between->own->rough, *peer = &between->peer->rough;
    const se23 *from = &own->nav.pose, *to = &peer->nav.pose;
    const aid *measured = &between->measured.aid;
    const real age = seconds_between(between->measured.time_ns, between->own->e.time_ns);
    const vec3 body = mat3_apply(from->rotation, mat3_apply(since[0].turn, measured->body));
    const vec3 far_arm =
        mat3_apply(to->rotation, mat3_apply(since[1].turn, between->peer_lever_arm));
    const vec3 apart = vec3_add_scaled(vec3_add(vec3_sub(to->position, from->position), far_arm),
                                       vec3_sub(to->velocity, from->velocity), -age);
    const real unsure = REAL(0.5) * (own->position_variance + peer->position_variance);
    const radio_noise *noise = &between->own->e.noise;
    real misfit;
    if (between->measured.kind == EVENT_PEER_RANGE) {
        misfit =
            square(measured->value - vec3_norm(vec3_sub(apart, body))) /
            (unsure + real_max(noise->range.white + noise->range.lasting, square(measured->sigma)));
    } else {
        const real distance = real_max(vec3_norm(apart), LEAST_DISTANCE);
        const vec3 miss = vec3_add_scaled(body, apart, -1 / distance);
        misfit = vec3_dot(miss, miss) /
                 (unsure / square(distance) + REAL(0.5) * own->rotation_variance +
                  real_max(noise->bearing.white + noise->bearing.lasting, square(measured->sigma)));
        misfit -= 2;
    }
    return real_max(real_exp(real_min((REAL(3) - misfit) * REAL(1), 0)), REAL(3e-3));
}
