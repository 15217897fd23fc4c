#include "neurio/votes.h"

#include <string.h>

#include "linalg/dispatch.h"
#include "neurio/kernels/elementary.h"

#define BEARING_SIGMA REAL(0.02) /* rad; the network scales these */
#define RANGE_SIGMA REAL(0.07)   /* m */
#define GRAVITY_SIGMA REAL(0.4)  /* rad; wide, because the filter's error lasts for many frames */
#define TAIL REAL(0.1)          /* the share of its squared residual that a vote's variance gains */
#define SHORTEST_ARM REAL(0.15) /* m */
#define TRUST_PRIOR REAL(2.5)   /* logit */
#define STEP_PRIOR REAL(2)      /* logit */
#define COARSE_HEADING_VARIANCE REAL(0.05)
#define COARSE_POSITION_VARIANCE REAL(0.25)
#define GUESSED_RANGE REAL(2) /* m, and also its sigma */
/* In m. Without it, close bearings drown the ranges, which alone hold the team's scale. */
#define LEAST_PLACE_SIGMA REAL(0.04)

/* One factor of a tile. */
typedef struct {
    const factor_input *input;
    const factor_verdict *verdict;
    const node_ballot *observer, *observed;
    node_tally *tallies[ROLES];
} factor_vote;

static factor_vote vote_of(const factor_tile *tile, int row) {
    const uint32_t observer = tile->ends[row][OBSERVER], observed = tile->ends[row][OBSERVED];
    return (factor_vote){&tile->inputs[row],
                         &tile->verdicts[row],
                         &tile->nodes[observer],
                         &tile->nodes[observed],
                         {&tile->tallies[observer], &tile->tallies[observed]}};
}

/* A factor's measurements against the poses, in the team's frame. */
typedef struct {
    vec3 sight;   /* the bearing */
    vec3 line;    /* the unit vector that the poses give */
    vec3 turn;    /* takes `sight` to `line` */
    real miss;    /* their squared distance */
    real stretch; /* the range less the distance */
    real distance, arm;
} residuals;

/* What one end's uncertainty adds: to a bearing by its place and its attitude, and to a range. */
typedef struct {
    real place, attitude, along;
} doubts;

static real guarded_norm(vec3 v) {
    return real_sqrt(vec3_dot(v, v) + REAL(1e-8));
}

static residuals residuals_of(const factor_vote *factor) {
    const factor_input *input = factor->input;
    const vec3 offset = vec3_sub(factor->observed->position, factor->observer->position);
    const vec3 velocity = vec3_sub(factor->observed->velocity, factor->observer->velocity);
    const vec3 seen = vec3_add_scaled(offset, velocity, -(real)input->age[BEARING]);
    const vec3 ranged = vec3_add_scaled(offset, velocity, -(real)input->age[RANGE]);
    residuals found = {.distance = guarded_norm(seen)};
    found.arm = real_max(found.distance, SHORTEST_ARM);
    found.line = vec3_scale(seen, 1 / found.distance);
    found.sight = mat3_apply(factor->observer->rotation, vec3_from_floats(input->bearing));
    found.turn = vec3_cross(found.sight, found.line);
    const vec3 miss = vec3_sub(found.sight, found.line);
    found.miss = vec3_dot(miss, miss) * (real)*input->has_bearing;
    found.stretch = ((real)*input->range - guarded_norm(ranged)) * (real)*input->has_range;
    return found;
}

static doubts doubts_of(const residuals *found, const node_ballot *node) {
    const pose_matrix *p = &node->posterior;
    const real along = mat3_quadratic(p->move, found->line);
    return (doubts){(mat3_trace(p->move) - along) / 2 / square(found->arm),
                    (mat3_trace(p->turn) - mat3_quadratic(p->turn, found->line)) / 2, along};
}

static real trust_in(const factor_vote *factor, int kind) {
    return (real)factor->verdict->trust[kind];
}

static vec3 sight_back(const factor_vote *factor) {
    return mat3_apply(factor->observed->rotation, vec3_from_floats(factor->input->opposite));
}

/* A tile's raw residuals, one array for each, so that their features take whole vectors. */
typedef struct {
    float turn[3][TILE_ROWS], miss[TILE_ROWS], climb[TILE_ROWS], mismatch[TILE_ROWS];
    float stretch[TILE_ROWS], recent_stretch[TILE_ROWS], arm[TILE_ROWS];
    float angle_doubt[TILE_ROWS], range_doubt[TILE_ROWS];
} raw_residuals;

static void write_raw_residuals(const factor_vote *factor, int row, raw_residuals *raw) {
    const factor_input *input = factor->input;
    const residuals found = residuals_of(factor);
    const doubts own = doubts_of(&found, factor->observer);
    const doubts other = doubts_of(&found, factor->observed);
    const vec3 mismatch = vec3_add(found.sight, sight_back(factor));
    const vec3 turn = mat3_apply(factor->observer->view, found.turn);
    raw->turn[0][row] = (float)turn.x;
    raw->turn[1][row] = (float)turn.y;
    raw->turn[2][row] = (float)turn.z;
    raw->miss[row] = (float)found.miss;
    raw->climb[row] = (float)real_abs(found.sight.z - found.line.z) * *input->has_bearing;
    raw->mismatch[row] = (float)vec3_dot(mismatch, mismatch) * *input->has_opposite;
    raw->stretch[row] = (float)found.stretch;
    raw->recent_stretch[row] =
        (*input->recent_range - (float)found.distance) * *input->has_recent_range;
    raw->arm[row] = (float)real_min(found.arm, 30);
    raw->angle_doubt[row] = (float)(own.place + own.attitude + other.place);
    raw->range_doubt[row] = (float)(own.along + other.along);
}

/* squash(x / unit) */
static float squashed(float x, float unit) {
    return x / (unit + fabsf(x));
}

PER_CPU static void residual_features(const factor_tile *tile, float *features, int stride,
                                      tile_misfits *misfits) {
    const float bearing_variance = (float)square(BEARING_SIGMA);
    const float range_variance = (float)square(RANGE_SIGMA);
    raw_residuals raw;
    float columns[RESIDUAL_FEATURES][TILE_ROWS];
    for (int row = 0; row < tile->rows; row++) {
        const factor_vote factor = vote_of(tile, row);
        write_raw_residuals(&factor, row, &raw);
    }
    for (int row = 0; row < tile->rows; row++) {
        const float miss = raw.miss[row], stretch = raw.stretch[row] * raw.stretch[row];
        const float angle_doubt = raw.angle_doubt[row], range_doubt = raw.range_doubt[row];
        for (int axis = 0; axis < 3; axis++)
            columns[axis][row] = squashed(raw.turn[axis][row], 0.03F);
        columns[3][row] = plain_log(1 + miss / bearing_variance) / 3;
        columns[4][row] = plain_log(1 + miss / (bearing_variance + angle_doubt)) / 3;
        columns[5][row] = squashed(raw.climb[row], 0.05F);
        columns[6][row] = plain_log(1 + raw.mismatch[row] / bearing_variance) / 3;
        columns[7][row] = squashed(raw.stretch[row], 0.1F);
        columns[8][row] = 3 * squashed(plain_log(1 + stretch / range_variance), 6);
        columns[9][row] = 3 * squashed(plain_log(1 + stretch / (range_variance + range_doubt)), 6);
        columns[10][row] = squashed(raw.recent_stretch[row], 0.2F);
        columns[11][row] = plain_log(raw.arm[row] / 3) / 2;
        columns[12][row] = squashed(plain_log(1 + angle_doubt / bearing_variance), 2);
        columns[13][row] = squashed(plain_log(1 + range_doubt / range_variance), 2);
        misfits->shares[row][BEARING] = squashed(miss, 0.02F);
        misfits->shares[row][RANGE] = squashed(stretch, 0.1F);
    }
    for (int row = 0; row < tile->rows; row++, features += stride)
        for (int i = 0; i < RESIDUAL_FEATURES; i++)
            features[i] = columns[i][row];
}

void dinekf_residual_features(const factor_tile *tile, float *features, int stride,
                              tile_misfits *misfits) {
    residual_features(tile, features, stride, misfits);
}

void dinekf_pose_features(const node_ballot *node, const node_input *input,
                          float features[POSE_FEATURES]) {
    const mat3 *turn = &node->posterior.turn;
    features[0] = log_feature(turn->row[0].x + turn->row[1].y, REAL(0.003));
    features[1] = log_feature(turn->row[2].z, REAL(0.002));
    features[2] = log_feature(mat3_trace(node->posterior.move) / 3, REAL(0.007));
    features[3] = log_feature(block_spread(node->prior, VELOCITY), REAL(0.02));
    features[4] = log_feature(block_spread(node->prior, GYRO_BIAS), REAL(0.001));
    const vec3 tilt = mat3_apply(node->view, tilt_residual(node->rotation, input));
    vec3_to_floats(vec3_squash(tilt, REAL(0.05)), features + 5);
    memcpy(features + 8, node->prior->last_shift, sizeof node->prior->last_shift);
    for (int kind = 0; kind < DISSENT_KINDS; kind++) {
        features[14 + kind] = (float)(2 * dissent_share(&node->dissent, kind));
        features[17 + kind] = (float)(2 * squash(node->dissent.votes[kind] / 3));
    }
}

static void record_verdicts(const factor_tile *tile, const float *said) {
    float powers[TILE_ROWS * FACTOR_OUTPUTS], *power = powers;
    for (int row = 0; row < tile->rows; row++, said += PANEL)
        for (int i = 0; i < FACTOR_OUTPUTS; i++)
            *power++ = i < SAID_PRECISION ? -2 * said[i] - (float)TRUST_PRIOR
                                          : clamped(2 * said[i], LARGEST_LOG_GAIN);
    for (float *exponent = powers; exponent < power; exponent++)
        *exponent = plain_exp(*exponent);
    power = powers;
    for (int row = 0; row < tile->rows; row++, power += FACTOR_OUTPUTS) {
        factor_verdict *verdict = &tile->verdicts[row];
        for (int kind = 0; kind < MEASUREMENT_KINDS; kind++)
            verdict->trust[kind] = 1 / (1 + power[SAID_TRUST + kind]);
        memcpy(verdict->gain, power + SAID_PRECISION, sizeof verdict->gain);
    }
}

PER_CPU static void vote_dissent(const factor_tile *tile, const float *said,
                                 const tile_misfits *misfits) {
    record_verdicts(tile, said);
    for (int row = 0; row < tile->rows; row++) {
        const factor_vote factor = vote_of(tile, row);
        const factor_input *input = factor.input;
        const real by_bearing = trust_in(&factor, BEARING) * (real)misfits->shares[row][BEARING];
        const real by_range = trust_in(&factor, RANGE) * (real)misfits->shares[row][RANGE];
        for (int role = 0; role < ROLES; role++) {
            node_dissent *dissent = &factor.tallies[role]->dissent;
            const int bearings = role == OBSERVER ? OWN_BEARINGS : SEEN_BEARINGS;
            const real heed = (real)input->heed[role];
            dissent->against[bearings] += heed * by_bearing;
            dissent->votes[bearings] += heed * (real)*input->has_bearing;
            dissent->against[RANGES] += heed * by_range;
            dissent->votes[RANGES] += heed * (real)*input->has_range;
        }
    }
}

void dinekf_vote_dissent(const factor_tile *tile, const float *said, const tile_misfits *misfits) {
    vote_dissent(tile, said, misfits);
}

static real heading_variance(const node_ballot *node) {
    return node->prior->covariance[TURN][TURN].row[2].z;
}

static void add_heading_vote(const factor_vote *factor, int role, vec3 sight, vec3 target,
                             real borrowed) {
    const real weight = trust_in(factor, BEARING) * (real)factor->input->heed[role] /
                        square(COARSE_HEADING_VARIANCE + borrowed);
    factor->tallies[role]->heading.cosine += weight * (sight.x * target.x + sight.y * target.y);
    factor->tallies[role]->heading.sine += weight * vec3_cross(sight, target).z;
}

/* Two opposite bearings give either heading from the other, without the positions. */
static void vote_heading(const factor_vote *factor) {
    const residuals found = residuals_of(factor);
    if (*factor->input->has_opposite != 0) {
        const vec3 target = vec3_scale(sight_back(factor), -1);
        add_heading_vote(factor, OBSERVER, found.sight, target, heading_variance(factor->observed));
        add_heading_vote(factor, OBSERVED, target, found.sight, heading_variance(factor->observer));
    } else {
        const real places = block_spread(factor->observer->prior, MOVE) +
                            block_spread(factor->observed->prior, MOVE);
        add_heading_vote(factor, OBSERVER, found.sight, found.line, places / square(found.arm));
    }
}

/* Coarse weights fall with the variance squared, so that a sure memory stays where it is. */
void dinekf_count_headings(node_ballot *node, const node_tally *tally) {
    const real doubt = square(heading_variance(node));
    const real cosine = 1 + doubt * tally->heading.cosine, sine = doubt * tally->heading.sine;
    const real scale = 1 / real_sqrt(square(cosine) + square(sine) + REAL(1e-30));
    const mat3 turn = {
        {{cosine * scale, -sine * scale, 0}, {sine * scale, cosine * scale, 0}, {0, 0, 1}}};
    dinekf_pose_swing(node->prior, turn);
    node->rotation = node->prior->rotation;
}

static void vote_position(const factor_vote *factor) {
    const factor_input *input = factor->input;
    if (*input->has_bearing == 0)
        return;
    const residuals found = residuals_of(factor);
    const bool ranged = *input->has_range != 0, guessed = *input->has_recent_range == 0;
    const real measured = (real)(ranged ? *input->range : *input->recent_range);
    const real length = guessed ? real_max(found.distance, GUESSED_RANGE) : measured;
    const vec3 gap = vec3_sub(vec3_add_scaled(factor->observer->position, found.sight, length),
                              factor->observed->position);
    const real variance = COARSE_POSITION_VARIANCE +
                          square(length) * heading_variance(factor->observer) +
                          (guessed ? square(GUESSED_RANGE) : 0);
    const real trust = trust_in(factor, BEARING) * (ranged ? trust_in(factor, RANGE) : 1);
    const node_ballot *const ends[ROLES] = {factor->observer, factor->observed};
    for (int role = 0; role < ROLES; role++) {
        const real weight = trust * (real)input->heed[role] /
                            square(variance + block_spread(ends[1 - role]->prior, MOVE));
        factor->tallies[role]->position.move = vec3_add_scaled(
            factor->tallies[role]->position.move, gap, role == OBSERVER ? -weight : weight);
        factor->tallies[role]->position.weight += weight;
    }
}

void dinekf_count_positions(node_ballot *node, const node_tally *tally) {
    const real memory_weight = 1 / square(block_spread(node->prior, MOVE));
    node->prior->position = node->position = vec3_add_scaled(
        node->position, tally->position.move, 1 / (tally->position.weight + memory_weight));
    node->posterior = pose_covariance(node->prior);
    node->prior_information = dinekf_pose_matrix_inverse(&node->posterior);
}

/* `borrowed` is the variance that the other end adds, which no trust can take away. */
static void fine_weights(const factor_vote *factor, int kind, real measured,
                         const real borrowed[ROLES], real weights[ROLES]) {
    const factor_input *input = factor->input;
    const real trust =
        trust_in(factor, kind) * (real)(kind == BEARING ? *input->has_bearing : *input->has_range);
    for (int role = 0; role < ROLES; role++) {
        const real precision = trust * (real)factor->verdict->gain[kind][role];
        weights[role] =
            (real)input->heed[role] * precision / (measured + precision * borrowed[role]);
    }
}

/* Each end is told how to turn and move, were the other end to stay. */
static void vote_finely(const factor_vote *factor) {
    const node_ballot *const ends[ROLES] = {factor->observer, factor->observed};
    const residuals found = residuals_of(factor);
    const doubts own = doubts_of(&found, ends[OBSERVER]), other = doubts_of(&found, ends[OBSERVED]);
    const real slack = square(LEAST_PLACE_SIGMA / found.arm);
    real bearing[ROLES], range[ROLES];
    fine_weights(factor, BEARING, square(BEARING_SIGMA) + TAIL * found.miss,
                 (real[]){other.place + slack, own.place + own.attitude + slack}, bearing);
    fine_weights(factor, RANGE, square(RANGE_SIGMA) + TAIL * square(found.stretch),
                 (real[]){other.along, own.along}, range);

    const mat3 along = mat3_outer(found.line, found.line);
    const mat3 across = mat3_add_scaled(mat3_diagonal(1), along, -1);
    const vec3 sideways = vec3_scale(vec3_cross(found.line, found.turn), 1 / found.arm);
    for (int role = 0; role < ROLES; role++) {
        node_tally *tally = factor->tallies[role];
        const vec3 push = vec3_add_scaled(vec3_scale(sideways, bearing[role]), found.line,
                                          range[role] * found.stretch);
        tally->fine.pull.move =
            vec3_add_scaled(tally->fine.pull.move, push, role == OBSERVER ? -1 : 1);
        tally->fine.information.move =
            mat3_add_scaled(mat3_add_scaled(tally->fine.information.move, along, range[role]),
                            across, bearing[role] / square(found.arm));
    }
    node_tally *tally = factor->tallies[OBSERVER];
    tally->fine.pull.turn = vec3_add_scaled(tally->fine.pull.turn, found.turn, bearing[OBSERVER]);
    tally->fine.information.turn =
        mat3_add_scaled(tally->fine.information.turn, across, bearing[OBSERVER]);
    tally->fine.information.coupling = mat3_add_scaled(
        tally->fine.information.coupling, mat3_skew(found.line), bearing[OBSERVER] / found.arm);
}

void dinekf_count_fine_votes(node_ballot *node, const node_tally *tally, const node_input *input,
                             const float told[NODE_OUTPUTS]) {
    const real level = gain_of(told[TOLD_GRAVITY]) / square(GRAVITY_SIGMA);
    pose_matrix with_gravity = tally->fine.information, *votes = &with_gravity;
    votes->turn.row[0].x += level;
    votes->turn.row[1].y += level;
    const vec3 turn =
        vec3_add_scaled(tally->fine.pull.turn, tilt_residual(node->rotation, input), level);

    const pose_matrix *prior = &node->prior_information;
    node->posterior = dinekf_pose_matrix_inverse(&(pose_matrix){
        mat3_add(prior->turn, votes->turn), mat3_add(prior->coupling, votes->coupling),
        mat3_add(prior->move, votes->move)});
    /* The votes were cast on the pose so far, and the shift is measured from the prior. */
    const pose_shift taken = dinekf_pose_matrix_apply(votes, node->shift);
    const pose_shift wanted = dinekf_pose_matrix_apply(
        &node->posterior,
        (pose_shift){vec3_add(turn, taken.turn), vec3_add(tally->fine.pull.move, taken.move)});
    const real share = logistic((real)told[TOLD_STEP] + STEP_PRIOR);
    node->shift = (pose_shift){vec3_lerp(node->shift.turn, wanted.turn, share),
                               vec3_lerp(node->shift.move, wanted.move, share)};
}

#define DEFINE_ROUND(name, vote)                                                                   \
    PER_CPU static void vote##_of_tile(const factor_tile *tile) {                                  \
        for (int row = 0; row < tile->rows; row++) {                                               \
            const factor_vote factor = vote_of(tile, row);                                         \
            vote(&factor);                                                                         \
        }                                                                                          \
    }                                                                                              \
    void name(const factor_tile *tile) {                                                           \
        vote##_of_tile(tile);                                                                      \
    }

DEFINE_ROUND(dinekf_vote_headings, vote_heading)
DEFINE_ROUND(dinekf_vote_positions, vote_position)
DEFINE_ROUND(dinekf_vote_finely, vote_finely)
