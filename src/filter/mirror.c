#include "filter/mirror.h"

#include "filter/bank.h"

#define FLATNESS REAL(0.12)        /* the anchors' thickness over their extent */
#define LEAST_CUT REAL(0.003)      /* the probability that is worth cutting off */
#define LEAST_CUT_SIGMA REAL(0.08) /* m; a surer belief crosses the plane whole */

/* Robots mostly keep to one side of their anchors, more than the IMU's drift alone suggests. */
#define CROSSING_ODDS REAL(0.1)

#define CHANCE_LEAD REAL(0.7) /* log odds a second */

enum { LOOKS_PER_CUT = 5 };

typedef struct {
    vec3 point, normal;
    vec3 lever_arm; /* the mean of our radios' */
} anchor_plane;

static bool is_current(const estimator *e, const link *l) {
    return is_from_anchor(l->last.kind) && link_age(l, e->time_ns) < 5;
}

static bool find_plane(const estimator *e, anchor_plane *plane) {
    const link *first = e->links.entries, *end = first + e->links.count;
    real count = 0;
    mat3 scatter = mat3_diagonal(0);
    *plane = (anchor_plane){0};
    for (const link *l = first; l < end; l++)
        if (is_current(e, l)) {
            const vec3 off = vec3_sub(l->last.aid.target, plane->point);
            const real share = 1 / ++count;
            scatter = mat3_add_scaled(scatter, mat3_outer(off, off), 1 - share);
            plane->point = vec3_add_scaled(plane->point, off, share);
            plane->lever_arm = vec3_lerp(plane->lever_arm, l->last.aid.body, share);
        }
    const real extent = mat3_trace(scatter);
    if (count < 3 || extent == 0)
        return false;
    /* Squaring the inverse leaves the direction of least scatter in every row. */
    mat3 power = mat3_inverse(mat3_add_scaled(mat3_diagonal(REAL(1e-4)), scatter, 1 / extent));
    for (int i = 0; i < 3; i++) {
        power = mat3_scale(power, 1 / mat3_trace(power));
        power = mat3_mul(power, power);
    }
    const int longest = power.row[2].z >= real_max(power.row[0].x, power.row[1].y)
                            ? 2
                            : power.row[1].y > power.row[0].x;
    plane->normal = vec3_unit(power.row[longest]);
    const bool is_line = mat3_trace(power) < REAL(0.9);
    return !is_line && mat3_quadratic(scatter, plane->normal) < square(FLATNESS) * extent;
}

typedef struct {
    real height, sigma; /* of our radios above the plane */
    state_vector cross;
} elevation;

static bool is_above(const belief *b, const anchor_plane *plane) {
    return vec3_dot(plane->normal, vec3_sub(body_point(&b->nav, plane->lever_arm),
                                            navigation_local(&b->nav, plane->point))) > 0;
}

static void find_elevation(const belief *b, const anchor_plane *plane, elevation *out) {
    const vec3 radios = body_point(&b->nav, plane->lever_arm);
    jacobian h;
    set_point_jacobian(&h, radios, plane->normal);
    out->height =
        vec3_dot(plane->normal, vec3_sub(radios, navigation_local(&b->nav, plane->point)));
    out->sigma = real_sqrt(dinekf_covariance_project(&b->p, &h, &out->cross));
}

static real mass_on_side(const elevation *at, real side) {
    return REAL_FUNCTION(erfc)(-side * at->height / at->sigma * REAL(0.7071067811865476)) / 2;
}

/* Gives the belief the weight, mean and covariance of its part on one side. */
static void keep_side(belief *b, const elevation *at, real side) {
    const real depth = side * at->height / at->sigma, mass = mass_on_side(at, side);
    const real shift = real_exp(-depth * depth / 2) / (real_sqrt(2 * REAL_PI) * mass);
    dinekf_covariance_add_outer(&b->p, &at->cross, -shift * (shift + depth) / square(at->sigma));
    dinekf_belief_move(b, &at->cross, side * shift / at->sigma);
    b->log_weight += real_log(mass);
    b->carried = NULL;
}

/* With no start to go by, chance alone would sooner or later make one side win. So a lead is taken
 * back at a rate that chance cannot keep up, and real vertical motion easily does. */
static void even_out_sides(estimator *e, const anchor_plane *plane) {
    real best[2] = {-INFINITY, -INFINITY};
    for (const belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++)
        best[is_above(b, plane)] = real_max(best[is_above(b, plane)], b->log_weight);
    const real most = CHANCE_LEAD * LOOK_PERIOD * LOOKS_PER_CUT;
    const real lead =
        isinf(best[0]) || isinf(best[1]) ? 0 : real_clamp(best[1] - best[0], -most, most);
    for (belief *b = e->beliefs; b < e->beliefs + e->belief_count; b++)
        b->log_weight -= is_above(b, plane) ? lead : 0;
}

void dinekf_guard_mirror(estimator *e) {
    anchor_plane plane;
    const int count = e->belief_count;
    const bool is_sure =
        count == 1 && mat3_trace(belief_position_covariance(e->beliefs)) < square(LEAST_CUT_SIGMA);
    if (e->looks % (is_sure ? 4 * LOOKS_PER_CUT : LOOKS_PER_CUT) != 2 || !find_plane(e, &plane))
        return;
    if (vec3_dot(e->home_side, e->home_side) == 0)
        even_out_sides(e, &plane);
    if (count > 2 || (count > 1 && dinekf_bank_is_searching(e)))
        return;
    dinekf_estimator_propagate(e);
    real sides[4] = {0};
    for (int i = 0; i < count; i++) {
        belief *b = &e->beliefs[i];
        elevation at;
        find_elevation(b, &plane, &at);
        sides[i] = at.height < 0 ? -1 : 1;
        if (mass_on_side(&at, -sides[i]) < LEAST_CUT || at.sigma < LEAST_CUT_SIGMA) {
            if (count == 1 && real_abs(at.height) > 3 * at.sigma)
                e->home_side = vec3_scale(plane.normal, sides[i]);
            continue;
        }
        sides[e->belief_count] = -sides[i];
        belief *crossed = &e->beliefs[e->belief_count++];
        dinekf_belief_copy(crossed, b);
        keep_side(b, &at, sides[i]);
        keep_side(crossed, &at, -sides[i]);
        const real homeward = sides[i] * vec3_dot(e->home_side, plane.normal);
        if (homeward > 0)
            crossed->log_weight += real_log(CROSSING_ODDS);
    }
    for (int i = e->belief_count - 1; i > 0; i--)
        for (int j = 0; j < i; j++)
            if (sides[i] == sides[j]) {
                dinekf_belief_merge(&e->beliefs[j], &e->beliefs[i]);
                sides[i] = sides[e->belief_count - 1];
                dinekf_bank_remove(e, i);
                break;
            }
}
