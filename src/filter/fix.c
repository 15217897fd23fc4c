#include "filter/fix.h"

#include "filter/offsets.h"
#include "filter/priors.h"

enum { MOST_SIGHTINGS = 16, STARTS = 7, ITERATIONS = 16 };

#define OLDEST_SIGHTING REAL(4) /* s */
#define OUTLIER_SQUARE REAL(9)

typedef struct {
    const event *source;
    real variance, offset;
} sighting;

typedef struct {
    sighting list[MOST_SIGHTINGS];
    int count, rows;
    vec3 centre;
    real reach;       /* the typical distance to a target */
    real least_sigma; /* of any sighting */
} sightings;

typedef struct {
    vec3 place;
    mat3 information;
    real misfit;
    int outliers;
} candidate;

/* The heading is unknown, so a lever arm is noise. So is the motion since the measurement. */
static sighting sighting_of(const estimator *e, const link *l) {
    const error_model noise = dinekf_error_model(&e->noise, e->settings, l);
    const aid *measured = &l->last.aid;
    const real moving = real_max(link_age(l, e->time_ns) - e->watch.rest_duration, 0);
    real variance = noise.white + noise.lasting + square(REAL(0.1)) +
                    vec3_dot(measured->body, measured->body) / 2 +
                    square(moving) * unknown_velocity_variance(e) / 2;
    if (is_from_peer(l->last.kind))
        variance += mat3_trace(sym3_unpack(measured->target_covariance)) / 2;
    const real offset = l->last.kind == EVENT_RANGE ? dinekf_learned_offset(e, l->last.far_id) : 0;
    return (sighting){&l->last, variance, offset};
}

/* Two of our radios that see one target are one sighting. A full list keeps its surest. */
static void add_sighting(sightings *seen, sighting fresh) {
    sighting *slot = NULL, *weakest = seen->list;
    for (sighting *s = seen->list; s < seen->list + seen->count; s++) {
        if (s->source->kind == fresh.source->kind && s->source->far_id == fresh.source->far_id &&
            s->source->other_id == fresh.source->other_id)
            slot = s;
        weakest = s->variance > weakest->variance ? s : weakest;
    }
    slot = !slot && seen->count == MOST_SIGHTINGS ? weakest : slot;
    if (!slot)
        seen->list[seen->count++] = fresh;
    else if (fresh.variance < slot->variance)
        *slot = fresh;
}

static bool places_robot(const event *source, unsigned hops) {
    return is_from_anchor(source->kind) || source->kind == EVENT_POSITION ||
           source->kind == EVENT_HEIGHT ||
           (source->kind == EVENT_PEER_RANGE && source->peer_hops < NO_ANCHOR_HOPS &&
            (hops == 0 || source->peer_hops < hops));
}

OWN_FRAME static void gather(const estimator *e, sightings *seen) {
    *seen = (sightings){.least_sigma = 1, .reach = 1};
    const unsigned hops = dinekf_estimator_hops(e);
    for (const link *l = e->links.entries; l < e->links.entries + e->links.count; l++)
        if (places_robot(&l->last, hops) && link_age(l, e->time_ns) < OLDEST_SIGHTING)
            add_sighting(seen, sighting_of(e, l));
    real targets = 0;
    for (const sighting *s = seen->list; s < seen->list + seen->count; s++) {
        seen->rows += observation_rows(s->source->kind);
        seen->least_sigma = real_min(seen->least_sigma, real_sqrt(s->variance));
        if (s->source->kind == EVENT_HEIGHT)
            continue;
        const aid *measured = &s->source->aid;
        const real reach = s->source->kind == EVENT_TDOA
                               ? vec3_norm(vec3_sub(measured->target, measured->other_target)) / 3
                               : measured->value;
        seen->centre = vec3_lerp(seen->centre, measured->target, 1 / ++targets);
        seen->reach += (real_max(reach, 1) - seen->reach) / targets;
    }
}

OWN_FRAME static bool observe_from(vec3 place, const event *source, int row, observation *out) {
    navigation nav; /* the zero rotation drops the lever arm */
    nav.pose = (se23){0};
    vec3_store(place, nav.origin);
    return dinekf_observe(&nav, source->kind, &source->aid, row, out);
}

OWN_FRAME static void add_information(mat3 *information, vec3 slope, real weight) {
    *information = mat3_add_scaled(*information, mat3_outer(slope, slope), weight);
}

/* Weighs each row by a Cauchy loss of width `slack`, and returns the Gauss-Newton step. */
static vec3 evaluate(const sightings *seen, real slack, candidate *c) {
    vec3 gradient = {0};
    /* In the anchors' plane no range varies with height, yet curvature bounds it. */
    c->information = mat3_diagonal(1 / (2 * seen->reach * (seen->least_sigma + slack)));
    c->misfit = 0;
    c->outliers = 0;
    for (const sighting *s = seen->list; s < seen->list + seen->count; s++)
        for (int row = 0; row < observation_rows(s->source->kind); row++) {
            observation o;
            if (!observe_from(c->place, s->source, row, &o))
                continue;
            const real residual = o.residual - s->offset, variance = s->variance + square(slack);
            const real normalised = square(residual) / variance,
                       weight = 1 / (variance * (1 + normalised / 4));
            gradient = vec3_add_scaled(gradient, o.h.position, weight * residual);
            add_information(&c->information, o.h.position, weight);
            c->misfit += real_min(normalised, OUTLIER_SQUARE);
            c->outliers += normalised > OUTLIER_SQUARE;
        }
    return mat3_apply(mat3_inverse(c->information), gradient);
}

/* The loss starts wide, so that a far start converges, and narrows to shed outliers. */
static void descend(const sightings *seen, vec3 from, candidate *c) {
    c->place = from;
    real slack = seen->reach / 4;
    for (int i = 0; i < ITERATIONS; i++) {
        const vec3 step = evaluate(seen, slack, c);
        c->place = vec3_add_scaled(c->place, step,
                                   real_min(1, seen->reach / (vec3_norm(step) + REAL(1e-9))));
        slack *= REAL(0.5);
    }
    evaluate(seen, 0, c);
}

static bool are_apart(const candidate *a, const candidate *b) {
    const vec3 apart = vec3_sub(a->place, b->place);
    return mat3_quadratic(a->information, apart) > 4 && mat3_quadratic(b->information, apart) > 4;
}

/* The best candidate that is apart from those already taken. */
static const candidate *next_best(const candidate *all, const candidate *first,
                                  const candidate *second) {
    const candidate *best = NULL;
    for (const candidate *c = all; c < all + STARTS; c++)
        if ((!first || are_apart(c, first)) && (!second || are_apart(c, second)) &&
            (!best || c->misfit < best->misfit))
            best = c;
    return best && (!first || best->misfit < first->misfit + OUTLIER_SQUARE - 1) ? best : NULL;
}

OWN_FRAME static fix_result judge(const sightings *seen, const candidate all[STARTS]) {
    const candidate *best = next_best(all, NULL, NULL), *rival = next_best(all, best, NULL);

    fix_result fix = {.count = rival ? 2 : 1, .redundancy = seen->rows - best->outliers - 3};
    for (int i = 0; i < fix.count; i++) {
        const candidate *c = i ? rival : best;
        fix.places[i] = (position_fix){c->place, mat3_scale(mat3_inverse(c->information), 2)};
        fix.misfit[i] = c->misfit;
    }
    if (best->outliers > fix.redundancy)
        fix.waiting = DINEKF_WAITING_FOR_AGREEMENT;
    else if (rival && next_best(all, best, rival))
        fix.waiting = DINEKF_WAITING_FOR_POSITION;
    return fix;
}

fix_result dinekf_find_fix(const estimator *e) {
    sightings seen;
    gather(e, &seen);
    if (seen.rows < 3)
        return (fix_result){.waiting = DINEKF_WAITING_FOR_POSITION};
    /* No start lies in a plane that anchors commonly share, where the slope towards either side is
     * zero. */
    static const vec3 DIRECTIONS[STARTS] = {
        {0.1F, 0.05F, -0.15F}, {0.2F, -0.1F, -0.7F}, {-0.1F, 0.2F, 0.7F},  {0.7F, 0.2F, -0.1F},
        {-0.7F, -0.1F, 0.2F},  {0.2F, 0.7F, 0.1F},   {-0.1F, -0.7F, -0.2F}};
    candidate all[STARTS];
    for (int i = 0; i < STARTS; i++)
        descend(&seen, vec3_add_scaled(seen.centre, DIRECTIONS[i], seen.reach), &all[i]);
    fix_result fix = judge(&seen, all);
    if (e->belief_count) {
        candidate *leader = all;
        leader->place = navigation_place(&e->beliefs->nav);
        evaluate(&seen, 0, leader);
        fix.leader_misfit = leader->misfit;
    }
    return fix;
}

void dinekf_fix_blame_links(estimator *e, vec3 place) {
    for (link *l = e->links.entries; l < e->links.entries + e->links.count; l++) {
        observation o;
        if (is_from_anchor(l->last.kind) && link_age(l, e->time_ns) < REAL(0.1) &&
            observe_from(place, &l->last, 0, &o))
            dinekf_link_record(l, o.residual,
                               square(o.residual) < OUTLIER_SQUARE * sighting_of(e, l).variance, 0);
    }
}
