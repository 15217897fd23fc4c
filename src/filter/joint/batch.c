/* A frame's measurements as one update. Each adds a few numbers to the information about the
 * members' rotations and positions, so the cost is one solve however many there are. */
#include <string.h>

#include "filter/joint/joint.h"
#include "filter/recovery.h"
#include "linalg/dispatch.h"
#include "linalg/lapack.h"

enum { ENDS = 2, PAIR = PAIR_STATES };

#define NEGLIGIBLE_AGE REAL(0.025) /* s */

static const size_t MEASURED[MEASURED_STATES] = {0, 1, 2, 6, 7, 8};

/* One row's Jacobian: our rotation and position, then the peer's. */
typedef struct {
    double h[PAIR];
} pair_row;

typedef struct {
    joint_member *members[ENDS];
    int size; /* 6, or 12 with a peer */
    size_t states[PAIR];
    double p[PAIR][PAIR];
} pair_covariance;

static inline void load_pair(const joint *team, pair_covariance *pair) {
    size_t *states = pair->states;
    for (int i = 0; i < PAIR; i++)
        states[i] = i >= pair->size ? 0
                                    : (size_t)pair->members[i / MEASURED_STATES]->block * BLOCK +
                                          MEASURED[i % MEASURED_STATES];
    for (int i = 0; i < PAIR; i++)
        for (int j = 0; j <= i; j++)
            pair->p[i][j] = pair->p[j][i] =
                i < pair->size ? *joint_entry(team, states[i], states[j]) : 0;
}

/* The peer's Jacobian is that of its point, along the opposite direction. */
static inline pair_row row_of(vec3 rotation, vec3 position, const pair_covariance *pair,
                              vec3 peer_point) {
    const vec3 back = vec3_scale(position, pair->size == PAIR ? -1 : 0);
    pair_row row;
    vec3_store(rotation, row.h);
    vec3_store(position, row.h + 3);
    vec3_store(vec3_cross(peer_point, back), row.h + 6);
    vec3_store(back, row.h + 9);
    return row;
}

static inline real variance_of(const pair_row *row, const pair_covariance *pair) {
    double cross[PAIR] = {0}, sum = 0;
    for (int i = 0; i < PAIR; i++)
        for (int j = 0; j < PAIR; j++)
            cross[j] += pair->p[i][j] * row->h[i];
    for (int j = 0; j < PAIR; j++)
        sum += cross[j] * row->h[j];
    return (real)fmax(sum, 0);
}

/* A turn of the whole team bends no range, so the error that counts is as seen from our body. */
static real curvature_of(const observation *seen, const pair_covariance *pair, vec3 target,
                         vec3 peer_point) {
    mat3 spread;
    for (int i = 0; i < 3; i++) {
        const double *own = pair->p[3 + i], *peer = pair->p[9 + i];
        spread.row[i] = vec3_add(vec3_sub(vec3_load(own + 3), vec3_load(own + 9)),
                                 vec3_sub(vec3_load(peer + 9), vec3_load(peer + 3)));
    }
    const real in_world = curvature_variance(seen, spread);
    if (in_world == 0 || pair->size != PAIR)
        return in_world;
    real in_body = 0;
    for (int axis = 0; axis < 3; axis++) {
        const pair_row row =
            row_of(vec3_cross(target, vec3_axis(axis)), vec3_axis(axis), pair, peer_point);
        in_body += variance_of(&row, pair);
    }
    return real_min(in_world, curvature_variance(seen, mat3_diagonal(in_body / 3)));
}

/* The batch has no slopes in velocity, so its effect between the batch's time and the stamp counts
 * as noise. */
static real drift_variance(const joint *team, const pair_covariance *pair, int64_t time_ns) {
    const real apart = seconds_between(time_ns, team->time_ns) - team->batch.age;
    double sum = 0;
    for (size_t i = STATE_VELOCITY; apart != 0 && i < STATE_POSITION; i++) {
        const size_t own = (size_t)pair->members[0]->block * BLOCK + i;
        const size_t peer = pair->size == PAIR ? (size_t)pair->members[1]->block * BLOCK + i : own;
        sum += *joint_entry(team, own, own);
        sum += peer != own ? *joint_entry(team, peer, peer) - 2 * *joint_entry(team, own, peer) : 0;
    }
    return (real)(sum / 3) * square(apart);
}

static size_t touch(joint_batch *batch, joint_member *m) {
    if (m->batch_index < 0) {
        m->batch_index = batch->count++;
        batch->touched[m->batch_index] = m;
        const size_t end = (size_t)batch->count * MEASURED_STATES;
        for (size_t i = end - MEASURED_STATES; i < end; i++) {
            memset(batch->information + i * batch->stride, 0, end * sizeof(double));
            batch->pull[i] = 0;
        }
    }
    return (size_t)m->batch_index * MEASURED_STATES;
}

static inline void accumulate(joint_batch *batch, const pair_covariance *pair, const pair_row *row,
                              double information, double pull) {
    const int ends = pair->size / MEASURED_STATES;
    size_t first[ENDS];
    for (int a = 0; a < ends; a++)
        first[a] = touch(batch, pair->members[a]);
    for (int a = 0; a < ends; a++) {
        const double *left = row->h + a * MEASURED_STATES;
        for (size_t i = 0; i < MEASURED_STATES; i++)
            batch->pull[first[a] + i] += pull * left[i];
        for (int b = 0; b < ends; b++)
            for (size_t i = 0; first[b] <= first[a] && i < MEASURED_STATES; i++) {
                double *restrict sums =
                    batch->information + (first[a] + i) * batch->stride + first[b];
                for (int j = 0; j < MEASURED_STATES; j++)
                    sums[j] += information * left[i] * row->h[b * MEASURED_STATES + j];
            }
    }
}

static void put_off(joint_batch *batch, const pair_covariance *pair, const pair_row *row,
                    real residual, const error_model *noise) {
    doubtful_row *kept = &batch->doubtful[batch->doubtful_count++];
    memcpy(kept->states, pair->states, sizeof kept->states);
    memcpy(kept->h, row->h, sizeof kept->h);
    kept->residual = residual;
    kept->noise = *noise;
}

PER_CPU static void add(joint *team, joint_member *own, link *l, joint_member *peer,
                        vec3 peer_point, real trust, innovation *fit) {
    const event *measured = &l->last;
    const navigation *nav = &own->e.beliefs->nav;
    error_model noise = dinekf_error_model(&own->e.noise, own->e.settings, l);
    /* Faults last, so a measurement that follows an outlier closely is likely to be one. */
    if (l->interval < REAL(0.15) && l->misses > 0)
        trust *= 1 - REAL(0.97) * (1 - l->last_direct);
    const real odds = 1 / (trust + (1 - trust) * (noise.gross_share + noise.reflected_share));
    noise.gross_share *= odds;
    noise.reflected_share *= odds;
    pair_covariance pair;
    pair.members[0] = own;
    pair.members[1] = peer;
    pair.size = peer ? PAIR : MEASURED_STATES;
    load_pair(team, &pair);
    const real drift = drift_variance(team, &pair, measured->time_ns);
    const int count = measured->kind == EVENT_PEER_BEARING ? 2 : 1;
    observation seen[2];
    pair_row rows[2];
    innovation fits[2];
    real direct = 1;
    error_model row_noise = noise;
    for (int i = 0; i < count; i++) {
        if (!dinekf_observe(nav, measured->kind, &measured->aid, i, &seen[i]))
            return;
        const vec3 along = seen[i].h.position;
        row_noise = noise;
        /* A loose peer stands in for an anchor, with an error that no averaging removes. */
        if (!peer && is_from_peer(measured->kind))
            row_noise.lasting +=
                mat3_quadratic(sym3_unpack(measured->aid.target_covariance), along);
        rows[i] = row_of(seen[i].h.rotation, along, &pair, peer_point);
        const real unmodelled =
            drift * vec3_dot(along, along) +
            curvature_of(&seen[i], &pair, navigation_local(nav, measured->aid.target), peer_point);
        row_noise.white += unmodelled;
        const real predicted = variance_of(&rows[i], &pair);
        fits[i] = (innovation){seen[i].residual, predicted,
                               weigh(seen[i].residual, predicted, &row_noise)};
        direct = real_min(direct, fits[i].weighed.direct);
    }
    for (int i = 0; i < count; i++) {
        weighing *w = &fits[i].weighed;
        /* A bearing is false in both its rows or in neither. */
        const real share = count == 1 ? 1 : direct / real_max(w->direct, REAL(1e-9));
        w->direct = direct;
        w->gain *= share;
        /* The measurement that, alone, would move the estimate as the robust update does. */
        const real taken = share * w->certain_information,
                   left = 1 - taken * fits[i].predicted_variance;
        const bool is_doubtful =
            count == 1 && (taken - w->information) * fits[i].predicted_variance > REAL(0.02);
        if (is_doubtful && team->batch.doubtful_count < MOST_DOUBTFUL)
            put_off(&team->batch, &pair, &rows[i], seen[i].residual, &row_noise);
        else if (taken > 0 && left > 0)
            accumulate(&team->batch, &pair, &rows[i], (double)(taken / left),
                       (double)(w->gain / left));
        recovery_note_pull(&own->e.recovery, &seen[i], &fits[i]);
    }
    *fit = fits[0];
    dinekf_note_fit(&own->e, l, fit, peer || !is_from_peer(measured->kind));
    for (int i = 0; i < pair.size / MEASURED_STATES; i++) {
        pair.members[i]->judged++;
        pair.members[i]->fitted += direct;
    }
}

void dinekf_batch_add(joint *team, joint_member *own, link *l, joint_member *peer, vec3 peer_point,
                      real trust, innovation *fit) {
    add(team, own, l, peer, peer_point, trust, fit);
}

/* The robust update in full, which may widen the covariance as no information can. */
static void apply_doubtful(joint *team, const doubtful_row *row) {
    const size_t size = (size_t)team->tied_count * BLOCK;
    double *cross = team->batch.work, *correction = team->batch.correction, predicted = 0,
           moved = 0;
    for (size_t i = 0; i < size; i++) {
        cross[i] = 0;
        for (int k = 0; k < PAIR; k++)
            cross[i] += *joint_entry(team, i, row->states[k]) * row->h[k];
    }
    for (int k = 0; k < PAIR; k++) {
        predicted += row->h[k] * cross[row->states[k]];
        moved += row->h[k] * correction[row->states[k]];
    }
    const weighing w = weigh(row->residual - (real)moved, (real)fmax(predicted, 0), &row->noise);
    dinekf_dense_add_outer((int)size, -(double)w.information, cross, team->p, team->stride);
    for (size_t i = 0; i < size; i++)
        correction[i] += (double)w.gain * cross[i];
}

void dinekf_batch_begin(joint *team) {
    real sum = 0, count = 0;
    for (const joint_event *next = team->events; next < team->events + team->event_count; next++)
        if (next->measured.time_ns <= team->time_ns) {
            sum += real_min(seconds_between(next->measured.time_ns, team->time_ns), 1);
            count++;
        }
    team->batch.age = sum > NEGLIGIBLE_AGE * count ? sum / count : 0;
    dinekf_coast_errors(team, -team->batch.age);
}

void dinekf_batch_apply(joint *team) {
    joint_batch *batch = &team->batch;
    const int measured = batch->count * MEASURED_STATES;
    for (int i = 0; i < measured; i++)
        batch->states[i] =
            batch->touched[i / MEASURED_STATES]->block * BLOCK + (int)MEASURED[i % MEASURED_STATES];
    const information_update update = {team->tied_count * BLOCK,
                                       measured,
                                       team->p,
                                       team->stride,
                                       batch->states,
                                       batch->information,
                                       batch->stride,
                                       batch->pull,
                                       batch->correction,
                                       batch->rows,
                                       batch->square,
                                       batch->work,
                                       batch->pivots};
    if (!measured || !dinekf_information_update(&update))
        memset(batch->correction, 0, (size_t)update.n * sizeof(double));
    for (int i = 0; i < batch->doubtful_count; i++)
        apply_doubtful(team, &batch->doubtful[i]);
    batch->doubtful_count = 0;
    dinekf_coast_errors(team, batch->age);
    for (int k = 0; k < team->tied_count; k++) {
        real error[BLOCK];
        reals_from_doubles(batch->correction + k * BLOCK, BLOCK, error);
        coast_error(team->tied[k], batch->age, error);
        navigation_correct(&team->tied[k]->e.beliefs->nav, error);
    }
    for (; batch->count; batch->count--)
        batch->touched[batch->count - 1]->batch_index = -1;
}
