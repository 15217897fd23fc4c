#include "neurio/votes.h"

#include <string.h>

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
    const vec3 velocity =
        vec3_sub(factor->observed->prior->velocity, factor->observer->prior->velocity);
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
    return logistic(2 * (real)factor->said[SAID_TRUST + kind] + TRUST_PRIOR);
}

static vec3 sight_back(const factor_vote *factor) {
    return mat3_apply(factor->observed->rotation, vec3_from_floats(factor->input->opposite));
}

void dinekf_residual_features(const factor_vote *factor, float features[RESIDUAL_FEATURES]) {
    const factor_input *input = factor->input;
    const residuals found = residuals_of(factor);
    const doubts own = doubts_of(&found, factor->observer);
    const doubts other = doubts_of(&found, factor->observed);
    const real angle_doubt = own.place + own.attitude + other.place;
    const real range_doubt = own.along + other.along;
    const real bearing_variance = square(BEARING_SIGMA), range_variance = square(RANGE_SIGMA);
    const vec3 mismatch = vec3_add(found.sight, sight_back(factor));
    const vec3 turn = vec3_squash(mat3_apply(factor->observer->view, found.turn), REAL(0.03));
    const real values[RESIDUAL_FEATURES] = {
        turn.x,
        turn.y,
        turn.z,
        log_one_plus(found.miss / bearing_variance) / 3,
        log_one_plus(found.miss / (bearing_variance + angle_doubt)) / 3,
        squash(real_abs(found.sight.z - found.line.z) / REAL(0.05)) * (real)*input->has_bearing,
        log_one_plus(vec3_dot(mismatch, mismatch) / bearing_variance) / 3 *
            (real)*input->has_opposite,
        squash(found.stretch / REAL(0.1)),
        3 * squash(log_one_plus(square(found.stretch) / range_variance) / 6),
        3 * squash(log_one_plus(square(found.stretch) / (range_variance + range_doubt)) / 6),
        squash(((real)*input->recent_range - found.distance) / REAL(0.2)) *
            (real)*input->has_recent_range,
        real_log(real_min(found.arm, 30) / 3) / 2,
        squash(log_one_plus(angle_doubt / bearing_variance) / 2),
        squash(log_one_plus(range_doubt / range_variance) / 2)};
    reals_to_floats(values, RESIDUAL_FEATURES, features);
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

void dinekf_vote_dissent(const factor_vote *factor) {
    const factor_input *input = factor->input;
    const residuals found = residuals_of(factor);
    const real stretch = square(found.stretch);
    const real by_bearing = trust_in(factor, BEARING) * found.miss / (found.miss + REAL(0.02));
    const real by_range = trust_in(factor, RANGE) * stretch / (stretch + REAL(0.1));
    for (int role = 0; role < ROLES; role++) {
        node_dissent *dissent = &(role == OBSERVER ? factor->observer : factor->observed)->dissent;
        const int bearings = role == OBSERVER ? OWN_BEARINGS : SEEN_BEARINGS;
        const real heed = (real)input->heed[role];
        dissent->against[bearings] += heed * by_bearing;
        dissent->votes[bearings] += heed * (real)*input->has_bearing;
        dissent->against[RANGES] += heed * by_range;
        dissent->votes[RANGES] += heed * (real)*input->has_range;
    }
}

static real heading_variance(const node_ballot *node) {
    return node->prior->covariance[TURN][TURN].row[2].z;
}

static void add_heading_vote(const factor_vote *factor, int role, vec3 sight, vec3 target,
                             real borrowed) {
    node_ballot *node = role == OBSERVER ? factor->observer : factor->observed;
    const real weight = trust_in(factor, BEARING) * (real)factor->input->heed[role] /
                        square(COARSE_HEADING_VARIANCE + borrowed);
    node->heading_cosine += weight * (sight.x * target.x + sight.y * target.y);
    node->heading_sine += weight * vec3_cross(sight, target).z;
}

/* Two opposite bearings give either heading from the other, without the positions. */
void dinekf_vote_heading(const factor_vote *factor) {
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
void dinekf_count_headings(node_ballot *node) {
    const real doubt = square(heading_variance(node));
    const real cosine = 1 + doubt * node->heading_cosine, sine = doubt * node->heading_sine;
    const real scale = 1 / real_sqrt(square(cosine) + square(sine) + REAL(1e-30));
    const mat3 turn = {
        {{cosine * scale, -sine * scale, 0}, {sine * scale, cosine * scale, 0}, {0, 0, 1}}};
    dinekf_pose_swing(node->prior, turn);
    node->rotation = node->prior->rotation;
}

void dinekf_vote_position(const factor_vote *factor) {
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
    node_ballot *const ends[ROLES] = {factor->observer, factor->observed};
    for (int role = 0; role < ROLES; role++) {
        const real weight = trust * (real)input->heed[role] /
                            square(variance + block_spread(ends[1 - role]->prior, MOVE));
        ends[role]->move =
            vec3_add_scaled(ends[role]->move, gap, role == OBSERVER ? -weight : weight);
        ends[role]->move_weight += weight;
    }
}

void dinekf_count_positions(node_ballot *node) {
    const real memory_weight = 1 / square(block_spread(node->prior, MOVE));
    node->prior->position = node->position =
        vec3_add_scaled(node->position, node->move, 1 / (node->move_weight + memory_weight));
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
        const real precision = trust * gain_of(factor->said[SAID_PRECISION + ROLES * kind + role]);
        weights[role] =
            (real)input->heed[role] * precision / (measured + precision * borrowed[role]);
    }
}

/* Each end is told how to turn and move, were the other end to stay. */
void dinekf_vote_finely(const factor_vote *factor) {
    node_ballot *const ends[ROLES] = {factor->observer, factor->observed};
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
        node_ballot *node = ends[role];
        const vec3 push = vec3_add_scaled(vec3_scale(sideways, bearing[role]), found.line,
                                          range[role] * found.stretch);
        node->pull.move = vec3_add_scaled(node->pull.move, push, role == OBSERVER ? -1 : 1);
        node->information.move =
            mat3_add_scaled(mat3_add_scaled(node->information.move, along, range[role]), across,
                            bearing[role] / square(found.arm));
    }
    node_ballot *node = ends[OBSERVER];
    node->pull.turn = vec3_add_scaled(node->pull.turn, found.turn, bearing[OBSERVER]);
    node->information.turn = mat3_add_scaled(node->information.turn, across, bearing[OBSERVER]);
    node->information.coupling = mat3_add_scaled(node->information.coupling, mat3_skew(found.line),
                                                 bearing[OBSERVER] / found.arm);
}

void dinekf_count_fine_votes(node_ballot *node, const node_input *input,
                             const float told[NODE_OUTPUTS]) {
    const real level = gain_of(told[TOLD_GRAVITY]) / square(GRAVITY_SIGMA);
    pose_matrix *votes = &node->information;
    votes->turn.row[0].x += level;
    votes->turn.row[1].y += level;
    const vec3 turn = vec3_add_scaled(node->pull.turn, tilt_residual(node->rotation, input), level);

    const pose_matrix *prior = &node->prior_information;
    node->posterior = dinekf_pose_matrix_inverse(&(pose_matrix){
        mat3_add(prior->turn, votes->turn), mat3_add(prior->coupling, votes->coupling),
        mat3_add(prior->move, votes->move)});
    /* The votes were cast on the pose so far, and the shift is measured from the prior. */
    const pose_shift taken = dinekf_pose_matrix_apply(votes, node->shift);
    const pose_shift wanted = dinekf_pose_matrix_apply(
        &node->posterior,
        (pose_shift){vec3_add(turn, taken.turn), vec3_add(node->pull.move, taken.move)});
    const real share = logistic((real)told[TOLD_STEP] + STEP_PRIOR);
    node->shift = (pose_shift){vec3_lerp(node->shift.turn, wanted.turn, share),
                               vec3_lerp(node->shift.move, wanted.move, share)};
    node->information = (pose_matrix){0};
    node->pull = (pose_shift){0};
}
