#include "neurio/election.h"

#include <string.h>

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
    ARENA_TAKE(memory, team->next_tie, robots + 2);
    ARENA_TAKE(memory, team->tallies, dinekf_shard_count(links) * robots);
    ARENA_TAKE(memory, team->verdicts, links);
    ARENA_TAKE(memory, team->ties, links);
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
                                     .velocity = pose->velocity,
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

/* False if both ends have one rank. */
static bool find_tie(const election *team, const uint32_t ends[ROLES], node_tie *tie) {
    const uint32_t own = team->legacies[ends[OBSERVER]].rank,
                   other = team->legacies[ends[OBSERVED]].rank;
    *tie = (node_tie){ends[other > own], ends[other <= own]};
    return own != other;
}

static void list_ties(election *team, const neurio_frame *frame) {
    uint32_t last_rank = 0;
    for (uint32_t i = 0; i < frame->node_count; i++) {
        const real doubt = block_spread(team->ballots[i].prior, MOVE) / SURE_POSITION_VARIANCE;
        team->legacies[i] = (node_legacy){.sureness = 1 / (1 + square(doubt)),
                                          .rank = (uint32_t)*frame->nodes[i].rank};
        last_rank = team->legacies[i].rank > last_rank ? team->legacies[i].rank : last_rank;
    }
    memset(team->next_tie, 0, (last_rank + 2) * sizeof *team->next_tie);
    node_tie tie;
    for (uint32_t row = 0; last_rank > 1 && row < frame->factor_count; row++) {
        const bool is_tie = find_tie(team, frame->ends[row], &tie);
        team->legacies[tie.child].parents += is_tie;
    }
    for (uint32_t i = 0; i < frame->node_count; i++)
        team->next_tie[team->legacies[i].rank + 1] += team->legacies[i].parents;
    for (uint32_t rank = 1; rank <= last_rank; rank++)
        team->next_tie[rank + 1] += team->next_tie[rank];
    team->tie_count = team->next_tie[last_rank + 1];
    for (uint32_t row = 0; team->tie_count > 0 && row < frame->factor_count; row++)
        if (find_tie(team, frame->ends[row], &tie))
            team->ties[team->next_tie[team->legacies[tie.child].rank]++] = tie;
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
static void hand_down(election *team) {
    for (const node_tie *tie = team->ties; tie < team->ties + team->tie_count; tie++) {
        node_legacy *child = &team->legacies[tie->child];
        const node_legacy *parent = &team->legacies[tie->parent];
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
    hand_down(team);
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
    hand_down(team);
    for (uint32_t i = 0; i < frame->node_count; i++) {
        node_pose *pose = team->ballots[i].prior;
        pose->velocity = shifted(pose->velocity, team->legacies[i].shift);
    }
    recentre(team, frame);
}
