#include "neurio/election.h"

#include <string.h>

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
    ARENA_TAKE(memory, team->tallies, dinekf_shard_count(links) * robots);
    ARENA_TAKE(memory, team->verdicts, links);
    ARENA_TAKE(memory, team->next_tie, links);
}

/* One step of the election: a round of votes, or some work on each node. */
typedef void node_work(election *team, const neurio_frame *frame, uint32_t node);
typedef struct {
    election *team;
    const neurio_frame *frame;
    void (*cast)(const factor_tile *);
    node_work *work;
} election_step;

static void cast_span(const void *context, row_span span) {
    const election_step *step = context;
    for (uint32_t first = span.first; first < span.end; first += TILE_ROWS) {
        const factor_tile tile =
            tile_of(step->team, step->frame, span.shard, first, tile_rows(first, span.end));
        step->cast(&tile);
    }
}

static void work_span(const void *context, row_span span) {
    const election_step *step = context;
    for (uint32_t i = span.first; i < span.end; i++)
        step->work(step->team, step->frame, i);
}

static void cast_votes(election *team, const neurio_frame *frame,
                       void (*cast)(const factor_tile *)) {
    const election_step step = {team, frame, .cast = cast};
    dinekf_share_out(team->threads, team->shards, frame->factor_count, cast_span, &step);
}

static void for_each_node(election *team, const neurio_frame *frame, node_work *work) {
    const election_step step = {team, frame, .work = work};
    dinekf_share_out(team->threads, team->shards, frame->node_count, work_span, &step);
}

/* Sums the shards' tallies of a round that fills their first `bytes`, and clears them. */
static inline node_tally collect(election *team, const neurio_frame *frame, uint32_t node,
                                 size_t bytes) {
    node_tally sum = {.terms = {0}};
    for (uint32_t shard = 0; shard < team->shards; shard++) {
        real *terms = team->tallies[shard * frame->node_count + node].terms;
        for (size_t i = 0; i < bytes / sizeof *terms; i++) {
            sum.terms[i] += terms[i];
            terms[i] = 0;
        }
    }
    return sum;
}

static void carry_node(election *team, const neurio_frame *frame, uint32_t i) {
    node_pose *pose = &team->poses[frame->node_slots[i]];
    dinekf_pose_carry(pose, &frame->nodes[i]);
    team->ballots[i] = (node_ballot){.prior = pose,
                                     .rotation = pose->rotation,
                                     .position = pose->position,
                                     .posterior = pose_covariance(pose)};
}

void dinekf_election_open(election *team, const neurio_frame *frame, uint32_t threads) {
    team->threads = threads;
    team->shards = dinekf_shard_count(frame->factor_count);
    memset(team->tallies, 0, (size_t)team->shards * frame->node_count * sizeof *team->tallies);
    for_each_node(team, frame, carry_node);
}

void dinekf_election_count_dissent(election *team, const neurio_frame *frame, uint32_t node) {
    team->ballots[node].dissent = collect(team, frame, node, sizeof(node_dissent)).dissent;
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

static void widen_node(election *team, const neurio_frame *frame, uint32_t i) {
    dinekf_pose_widen(team->ballots[i].prior, &frame->nodes[i], &team->ballots[i].dissent,
                      team->told[i]);
}

static void turn_node(election *team, const neurio_frame *frame, uint32_t i) {
    const node_tally tally = collect(team, frame, i, sizeof tally.heading);
    dinekf_count_headings(&team->ballots[i], &tally);
}

static void place_node(election *team, const neurio_frame *frame, uint32_t i) {
    const node_tally tally = collect(team, frame, i, sizeof tally.position);
    dinekf_count_positions(&team->ballots[i], &tally);
}

void dinekf_election_coarse(election *team, const neurio_frame *frame) {
    for_each_node(team, frame, widen_node);
    cast_votes(team, frame, dinekf_vote_headings);
    for_each_node(team, frame, turn_node);
    cast_votes(team, frame, dinekf_vote_positions);
    for_each_node(team, frame, place_node);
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

static void shift_node(election *team, const neurio_frame *frame, uint32_t i) {
    node_ballot *node = &team->ballots[i];
    const node_tally tally = collect(team, frame, i, sizeof tally.fine);
    dinekf_count_fine_votes(node, &tally, &frame->nodes[i], team->told[i]);
    team->legacies[i].shift =
        about_origin(node->shift.turn, node->shift.move, node->prior->position);
    vec3_to_floats(vec3_squash(mat3_apply(node->view, node->shift.turn), REAL(0.003)),
                   node->prior->last_shift);
    vec3_to_floats(vec3_squash(mat3_apply(node->view, node->shift.move), REAL(0.01)),
                   node->prior->last_shift + 3);
}

void dinekf_election_fine(election *team, const neurio_frame *frame) {
    cast_votes(team, frame, dinekf_vote_finely);
    for_each_node(team, frame, shift_node);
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

static void settle_node(election *team, const neurio_frame *frame, uint32_t i) {
    (void)frame;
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

void dinekf_election_close(election *team, const neurio_frame *frame) {
    for_each_node(team, frame, settle_node);
    hand_down(team, frame);
    for (uint32_t i = 0; i < frame->node_count; i++) {
        node_pose *pose = team->ballots[i].prior;
        pose->velocity = shifted(pose->velocity, team->legacies[i].shift);
    }
    recentre(team, frame);
}
