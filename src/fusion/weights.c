/* The search for the weights of covariance intersection. Any weights that sum to one are
 * consistent; these make the result useful. Candidates are tried together, one to a lane. */
#include "fusion/neighbours.h"
#include "linalg/dispatch.h"

enum { CANDIDATE_COUNT = 8, MEASURED = 6 }; /* a row has slopes in rotation and position only */

#ifdef DINEKF_COMPACT
enum { LANES = 1 };
#else
enum { LANES = CANDIDATE_COUNT };
#endif

/* The pose's states, with the measured ones first. */
static const int ORDER[POSE_STATES] = {0, 1, 2, 6, 7, 8, 3, 4, 5};

typedef struct {
    real rotation, position, rest;
} traces;

typedef struct {
    real covariance[MEASURED][POSE_STATES];
    traces prior;
    real rotation_power; /* the balanced cost is the position's trace times the rotation's to this
                            power */
    int rule, count;
    neighbour *useful[MOST_NEIGHBOURS];
} search;

/* Intersection widens every direction that it does not measure, and heading is regained most
 * slowly. So rotation counts for more, the more so the further it is beyond 2 degrees. */
static real rotation_power(real rotation_trace) {
    return 2 + rotation_trace / square(REAL(2) * REAL_PI / 180);
}

/* How much the cost changes with a small change in the traces. */
static real slope(const search *s, traces change) {
    if (s->rule == DINEKF_FUSION_PAPER)
        return change.rotation + change.position + change.rest;
    return s->rotation_power * change.rotation / s->prior.rotation +
           change.position / s->prior.position;
}

static inline traces traces_of_outer(const real cross[POSE_STATES]) {
    const vec3 rotation = vec3_at(cross), position = vec3_at(cross + 3),
               velocity = vec3_at(cross + 6);
    return (traces){vec3_dot(rotation, rotation), vec3_dot(position, position),
                    vec3_dot(velocity, velocity)};
}

/* A neighbour is useful if a little weight on it lowers the cost. Useful ones share equally. */
static void consider(search *s, neighbour *n) {
    real h[MEASURED], cross[POSE_STATES] = {0};
    vec3_put(n->rotation, h);
    vec3_put(n->position, h + 3);
    for (int i = 0; i < MEASURED; i++)
        for (int j = 0; j < POSE_STATES; j++)
            cross[j] += s->covariance[i][j] * h[i];
    n->weight = 0;
    if (slope(s, traces_of_outer(cross)) > slope(s, s->prior) * correlated_variance(n, s->rule))
        s->useful[s->count++] = n;
}

/* The cost of giving the neighbours `total` in all, for each lane. */
PER_CPU static void find_costs(const search *restrict s, const real *restrict total,
                               real *restrict cost) {
    real p[MEASURED][POSE_STATES][LANES], rotation[LANES], position[LANES], rest[LANES];
    UNROLL(1)
    for (int lane = 0; lane < LANES; lane++) {
        UNROLL(6)
        for (int i = 0; i < MEASURED; i++)
            UNROLL(9)
        for (int j = 0; j < POSE_STATES; j++)
            p[i][j][lane] = s->covariance[i][j];
        rotation[lane] = s->prior.rotation;
        position[lane] = s->prior.position;
        rest[lane] = s->prior.rest;
    }
    const real share = 1 / (real)s->count;
    for (int k = 0; k < s->count; k++) {
        const neighbour *n = s->useful[k];
        const real h[MEASURED] = {n->rotation.x, n->rotation.y, n->rotation.z,
                                  n->position.x, n->position.y, n->position.z};
        const real independent = independent_variance(n, s->rule),
                   correlated = correlated_variance(n, s->rule);
        UNROLL(1)
        for (int lane = 0; lane < LANES; lane++) {
            const real weight = total[lane] * share;
            real cross[POSE_STATES], own = 0;
            UNROLL(9)
            for (int j = 0; j < POSE_STATES; j++)
                cross[j] = (p[0][j][lane] * h[0] + p[1][j][lane] * h[1] + p[2][j][lane] * h[2]) +
                           (p[3][j][lane] * h[3] + p[4][j][lane] * h[4] + p[5][j][lane] * h[5]);
            for (int i = 0; i < MEASURED; i++)
                own += cross[i] * h[i];
            const real noise = independent * weight + correlated;
            const real information = weight / (own * weight + (1 - total[lane]) * noise);
            UNROLL(6)
            for (int i = 0; i < MEASURED; i++)
                UNROLL(9)
            for (int j = 0; j < POSE_STATES; j++)
                p[i][j][lane] -= information * cross[i] * cross[j];
            const traces gained = traces_of_outer(cross);
            rotation[lane] -= information * gained.rotation;
            position[lane] -= information * gained.position;
            rest[lane] -= information * gained.rest;
        }
    }
    for (int lane = 0; lane < LANES; lane++) {
        const real widening = 1 / (1 - total[lane]);
        cost[lane] = s->rule == DINEKF_FUSION_PAPER
                         ? (rotation[lane] + position[lane] + rest[lane]) * widening
                         : real_log(position[lane] * widening) +
                               s->rotation_power * real_log(rotation[lane] * widening);
    }
}

/* The lowest point of the parabola through the best candidate and those beside it. */
static real best_total(const search *s) {
    static const real CANDIDATES[CANDIDATE_COUNT] = {
        0, REAL(0.01), REAL(0.03), REAL(0.07), REAL(0.14), REAL(0.26), REAL(0.45), REAL(0.75)};
    real cost[CANDIDATE_COUNT];
    for (int first = 0; first < CANDIDATE_COUNT; first += LANES)
        find_costs(s, CANDIDATES + first, cost + first);
    int best = 0;
    for (int i = 1; i < CANDIDATE_COUNT; i++)
        best = cost[i] < cost[best] ? i : best;
    if (best == 0 || best == CANDIDATE_COUNT - 1)
        return CANDIDATES[best];
    const real before = CANDIDATES[best] - CANDIDATES[best - 1],
               after = CANDIDATES[best + 1] - CANDIDATES[best];
    const real fall = (cost[best - 1] - cost[best]) * after,
               rise = (cost[best + 1] - cost[best]) * before;
    return CANDIDATES[best] +
           (fall + rise > 0 ? (fall * after - rise * before) / (2 * (fall + rise)) : 0);
}

real dinekf_choose_weights(const covariance *p, int rule, neighbour *neighbours, int count) {
    search s;
    s.rule = rule;
    s.count = 0;
    for (int i = 0; i < MEASURED; i++)
        for (int j = 0; j < POSE_STATES; j++)
            s.covariance[i][j] = p->row[ORDER[i]].at[ORDER[j]];
    s.prior = (traces){mat3_trace(covariance_block(p, STATE_ROTATION, STATE_ROTATION)),
                       mat3_trace(covariance_block(p, STATE_POSITION, STATE_POSITION)),
                       mat3_trace(covariance_block(p, STATE_VELOCITY, STATE_VELOCITY))};
    for (int i = POSE_STATES; i < p->size; i++)
        s.prior.rest += p->row[i].at[i];
    s.rotation_power = rotation_power(s.prior.rotation);
    for (int i = 0; i < count; i++)
        consider(&s, &neighbours[i]);
    const real total = s.count ? best_total(&s) : 0;
    for (int k = 0; k < s.count; k++)
        s.useful[k]->weight = total / (real)s.count;
    return 1 - total;
}
