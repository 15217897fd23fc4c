#include "neurio/election.h"

#define NO_TIE UINT32_MAX
#define SURE_POSITION_VARIANCE REAL(0.05) /* m^2 */

/* Votes can hardly see a gyro bias that the whole team shares, which only spins the team's frame.
 * Beyond what real biases explain, it is braked. */
#define FREE_SPIN REAL(0.025) /* rad/s */
#define BRAKING_TIME REAL(8)  /* s */

void dinekf_election_lay_out(election *team, arena *memory, uint32_t robots, uint32_t links) {
    ARENA_TAKE(memory, team->poses, robots);
    ARENA_TAKE(memory, team->ballots, robots);
    ARENA_TAKE(memory, team->told, robots);
    ARENA_TAKE(memory, team->legacies, robots);
    ARENA_TAKE(memory, team->first_tie, robots + 1);
    ARENA_TAKE(memory, team->said, links);
    ARENA_TAKE(memory, team->next_tie, links);
}

void dinekf_election_open(election *team, const neurio_frame *frame) {
    for (uint32_t i = 0; i < frame->node_count; i++) {
        node_pose *pose = &team->poses[frame->node_slots[i]];
        dinekf_pose_carry(pose, &frame->nodes[i]);
        team->ballots[i] = (node_ballot){.prior = pose,
                                         .rotation = pose->rotation,
                                         .position = pose->position,
                                         .posterior = pose_covariance(pose)};
    }
}

static void cast_votes(election *team, const neurio_frame *frame,
                       void (*cast)(const factor_vote *)) {
    for (uint32_t row = 0; row < frame->factor_count; row++) {
        const factor_vote vote = vote_of(team, frame, row);
        cast(&vote);
    }
}

static uint32_t rank_of(const neurio_frame *frame, uint32_t row, int role) {
    return (uint32_t)*frame->nodes[frame->ends[row][role]].rank;
}

static int far_role(const neurio_frame *frame, uint32_t row) {
    return rank_of(frame, row, OBSERVED) > rank_of(frame, row, OBSERVER) ? OBSERVED : OBSERVER;
}

static void list_ties(election *team, const neurio_frame *frame) {
    team->last_rank = 0;
    for (uint32_t i = 0; i < frame->node_count; i++) {
        const real doubt = block_spread(team->ballots[i].prior, MOVE) / SURE_POSITION_VARIANCE;
        team->legacies[i] = (node_legacy){.sureness = 1 / (1 + square(doubt))};
        while (team->last_rank < (uint32_t)*frame->nodes[i].rank)
            team->first_tie[++team->last_rank] = NO_TIE;
    }
    for (uint32_t row = 0; row < frame->factor_count; row++) {
        if (rank_of(frame, row, OBSERVER) == rank_of(frame, row, OBSERVED))
            continue;
        const int far = far_role(frame, row);
        team->legacies[frame->ends[row][far]].parents++;
        team->next_tie[row] = team->first_tie[rank_of(frame, row, far)];
        team->first_tie[rank_of(frame, row, far)] = row;
    }
}

void dinekf_election_coarse(election *team, const neurio_frame *frame) {
    for (uint32_t i = 0; i < frame->node_count; i++)
        dinekf_pose_widen(team->ballots[i].prior, &frame->nodes[i], &team->ballots[i].dissent,
                          team->told[i]);
    cast_votes(team, frame, dinekf_vote_heading);
    for (uint32_t i = 0; i < frame->node_count; i++)
        dinekf_count_headings(&team->ballots[i]);
    cast_votes(team, frame, dinekf_vote_position);
    for (uint32_t i = 0; i < frame->node_count; i++)
        dinekf_count_positions(&team->ballots[i]);
    list_ties(team, frame);
}

/* A node moves with the sure nodes that it is linked to and that rank before it. Were it to find
 * out by its own votes, each link of a chain would overshoot the one before. */
static void hand_down(election *team, const neurio_frame *frame) {
    for (uint32_t rank = 1; rank <= team->last_rank; rank++)
        for (uint32_t row = team->first_tie[rank]; row != NO_TIE; row = team->next_tie[row]) {
            const int far = far_role(frame, row);
            node_legacy *child = &team->legacies[frame->ends[row][far]];
            const node_legacy *parent = &team->legacies[frame->ends[row][1 - far]];
            const real share = parent->sureness / (real)child->parents;
            child->shift.turn = vec3_add_scaled(child->shift.turn, parent->shift.turn, share);
            child->shift.move = vec3_add_scaled(child->shift.move, parent->shift.move, share);
        }
}

/* The rigid motion that turns by `turn` and takes `vector` to `vector + change`. */
static pose_shift about_origin(vec3 turn, vec3 change, vec3 vector) {
    return (pose_shift){turn, vec3_sub(change, vec3_cross(turn, vector))};
}

static vec3 shifted(vec3 vector, pose_shift shift) {
    return vec3_add(vector, vec3_add(shift.move, vec3_cross(shift.turn, vector)));
}

void dinekf_election_fine(election *team, const neurio_frame *frame) {
    cast_votes(team, frame, dinekf_vote_finely);
    for (uint32_t i = 0; i < frame->node_count; i++) {
        node_ballot *node = &team->ballots[i];
        dinekf_count_fine_votes(node, &frame->nodes[i], team->told[i]);
        team->legacies[i].shift =
            about_origin(node->shift.turn, node->shift.move, node->prior->position);
        vec3_to_floats(vec3_squash(mat3_apply(node->view, node->shift.turn), REAL(0.003)),
                       node->prior->last_shift);
        vec3_to_floats(vec3_squash(mat3_apply(node->view, node->shift.move), REAL(0.01)),
                       node->prior->last_shift + 3);
    }
    hand_down(team, frame);
    for (uint32_t i = 0; i < frame->node_count; i++) {
        node_ballot *node = &team->ballots[i];
        const pose_shift whole = team->legacies[i].shift;
        node->rotation = mat3_mul(dinekf_turn_by(whole.turn), node->prior->rotation);
        node->position = shifted(node->prior->position, whole);
    }
}

/* Keeps the team's frame level, on the team, and from spinning. No relative pose changes. */
static void recentre(election *team, const neurio_frame *frame) {
    vec3 tilt = {0}, centre = {0}, drift = {0}, spin = {0};
    real members = 0;
    for (uint32_t i = 0; i < frame->node_count; i++) {
        const node_pose *pose = team->ballots[i].prior;
        if (*frame->nodes[i].member == 0)
            continue;
        tilt = vec3_add(tilt, tilt_residual(pose->rotation, &frame->nodes[i]));
        centre = vec3_add(centre, pose->position);
        drift = vec3_add(drift, pose->velocity);
        spin = vec3_add(spin, mat3_apply(pose->rotation, pose->gyro_bias));
        members++;
    }
    const real share = 1 / real_max(members, 1);
    const real excess = 1 - FREE_SPIN / real_max(vec3_norm(spin) * share, FREE_SPIN);
    const vec3 brake = vec3_scale(spin, share * excess / BRAKING_TIME);
    const mat3 level = dinekf_turn_by(vec3_scale(tilt, share));
    for (uint32_t i = 0; i < frame->node_count; i++) {
        node_pose *pose = team->ballots[i].prior;
        pose->gyro_bias =
            vec3_add_scaled(pose->gyro_bias, mat3_apply_transposed(pose->rotation, brake),
                            -(real)*frame->nodes[i].interval);
        pose->rotation = mat3_mul(level, pose->rotation);
        pose->position = mat3_apply(level, vec3_add_scaled(pose->position, centre, -share));
        pose->velocity = mat3_apply(level, vec3_add_scaled(pose->velocity, drift, -share));
    }
}

void dinekf_election_close(election *team, const neurio_frame *frame) {
    for (uint32_t i = 0; i < frame->node_count; i++) {
        node_ballot *node = &team->ballots[i];
        node_pose *pose = node->prior;
        const vec3 before = pose->velocity;
        dinekf_pose_settle(pose, node->shift, &node->prior_information, &node->posterior);
        team->legacies[i].shift =
            about_origin(node->shift.turn, vec3_sub(pose->velocity, before), before);
        pose->rotation = node->rotation;
        pose->position = node->position;
        pose->velocity = before;
    }
    hand_down(team, frame);
    for (uint32_t i = 0; i < frame->node_count; i++) {
        node_pose *pose = team->ballots[i].prior;
        pose->velocity = shifted(pose->velocity, team->legacies[i].shift);
    }
    recentre(team, frame);
}
