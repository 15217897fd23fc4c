/* The search for the weights of covariance intersection. Any weights that sum to one are
 * consistent; these make the result useful. Eight candidates are tried at once, one to a lane. */
#include "fusion/neighbours.h"
#include "linalg/dispatch.h"

enum { LANES = 8, SEEN = 6 }; /* the objective sees rotation and position */

typedef struct {
    real covariance[SEEN][SEEN];
    real position_trace, rotation_trace;
    real rotation_power; /* the cost is position_trace * rotation_trace^power */
    int rule, count;
    struct {
        real h[SEEN];
        real independent, correlated, share;
        neighbour *source;
    } useful[MOST_NEIGHBOURS];
} search;

/* Intersection widens every direction that it does not measure, and heading is regained most
 * slowly. So rotation counts for more, the more so the less sure it is. */
static real rotation_power(real rotation_trace, real position_trace) {
    const real concern = square(REAL(2) * REAL_PI / 180);
    (void)position_trace;
    return real_min(REAL(2) + rotation_trace / concern, REAL(1000));
}

/* The cost's slope in the two traces, per unit of their relative change. */
static real slope(const search *s, real rotation_change, real position_change) {
    if (s->rule == DINEKF_FUSION_PAPER)
        return rotation_change + position_change;
    return s->rotation_power * rotation_change / s->rotation_trace +
           position_change / s->position_trace;
}

/* A neighbour is useful if a little weight on it lowers the cost. It gets a share by how much. */
static void consider(search *s, neighbour *n) {
    real h[SEEN], cross[SEEN] = {0};
    vec3_put(n->rotation, h);
    vec3_put(n->position, h + 3);
    for (int i = 0; i < SEEN; i++)
        for (int j = 0; j < SEEN; j++)
            cross[j] += s->covariance[i][j] * h[i];
    const vec3 rotation = vec3_at(cross), position = vec3_at(cross + 3);
    const real correlated = correlated_variance(n, s->rule);
    const real gain = slope(s, vec3_dot(rotation, rotation), vec3_dot(position, position));
    const real loss = slope(s, s->rotation_trace, s->position_trace) * correlated;
    n->weight = 0;
    if (!(gain > loss))
        return;
    for (int i = 0; i < SEEN; i++)
        s->useful[s->count].h[i] = h[i];
    s->useful[s->count].independent = independent_variance(n, s->rule);
    s->useful[s->count].correlated = correlated;
    s->useful[s->count].share = pow(1 - real_sqrt(loss / gain), 1);
    s->useful[s->count++].source = n;
}

/* The cost of giving the neighbours `total` in all, for each lane. */
PER_CPU static void find_costs(const search *s, const real *restrict total, real *restrict cost) {
    real p[SEEN][SEEN][LANES];
    for (int i = 0; i < SEEN; i++)
        for (int j = 0; j < SEEN; j++)
#pragma GCC unroll 1
            for (int lane = 0; lane < LANES; lane++)
                p[i][j][lane] = s->covariance[i][j];
    for (int k = 0; k < s->count; k++) {
        const real *h = s->useful[k].h;
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++) {
            const real weight = total[lane] * s->useful[k].share;
            real cross[SEEN] = {0}, own = 0;
            for (int i = 0; i < SEEN; i++) {
                for (int j = 0; j < SEEN; j++)
                    cross[i] += (i < j ? p[i][j][lane] : p[j][i][lane]) * h[j];
                own += cross[i] * h[i];
            }
            const real noise = s->useful[k].independent * weight + s->useful[k].correlated;
            const real information = weight / (own * weight + (1 - total[lane]) * noise);
            for (int i = 0; i < SEEN; i++)
                for (int j = i; j < SEEN; j++)
                    p[i][j][lane] -= information * cross[i] * cross[j];
        }
    }
    for (int lane = 0; lane < LANES; lane++) {
        const real widening = 1 / (1 - total[lane]);
        const real rotation = (p[0][0][lane] + p[1][1][lane] + p[2][2][lane]) * widening;
        const real position = (p[3][3][lane] + p[4][4][lane] + p[5][5][lane]) * widening;
        cost[lane] = s->rule == DINEKF_FUSION_PAPER
                         ? rotation + position
                         : real_log(position) + s->rotation_power * real_log(rotation);
    }
}

/* The lowest point of the parabola through the best candidate and those beside it. */
static real best_total(const search *s) {
    static const real CANDIDATES[LANES] = {0,          REAL(0.01), REAL(0.03), REAL(0.07),
                                           REAL(0.14), REAL(0.26), REAL(0.45), REAL(0.75)};
    real cost[LANES];
    find_costs(s, CANDIDATES, cost);
    int best = 0;
    for (int lane = 1; lane < LANES; lane++)
        best = cost[lane] < cost[best] ? lane : best;
    if (best == 0 || best == LANES - 1)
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
    for (int i = 0; i < SEEN; i++)
        for (int j = 0; j < SEEN; j++)
            s.covariance[i][j] = p->row[i < 3 ? i : i + 3].at[j < 3 ? j : j + 3];
    s.rotation_trace = mat3_trace(covariance_block(p, STATE_ROTATION, STATE_ROTATION));
    s.position_trace = mat3_trace(covariance_block(p, STATE_POSITION, STATE_POSITION));
    s.rotation_power = rotation_power(s.rotation_trace, s.position_trace);
    for (int i = 0; i < count; i++)
        consider(&s, &neighbours[i]);
    if (!s.count)
        return 1;
    real shares = 0;
    for (int k = 0; k < s.count; k++)
        shares += s.useful[k].share;
    for (int k = 0; k < s.count; k++)
        s.useful[k].share /= shares;
    const real total = best_total(&s);
    for (int k = 0; k < s.count; k++)
        s.useful[k].source->weight = total * s.useful[k].share;
    return 1 - total;
}
