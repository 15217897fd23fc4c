/* The geometry of one frame: gathers every factor's votes, and moves the team's poses. */
#ifndef DINEKF_NEURIO_ELECTION_H
#define DINEKF_NEURIO_ELECTION_H

#include "linalg/arena.h"
#include "neurio/crew.h"
#include "neurio/votes.h"

typedef struct {
    pose_shift shift; /* of a rigid body, about the frame's origin */
    real sureness;
    uint32_t parents, rank;
} node_legacy;

typedef struct {
    uint32_t child, parent;
} node_tie;

typedef struct {
    node_pose *poses; /* by robot slot; the rest is by row of the frame */
    node_ballot *ballots;
    factor_verdict *verdicts;
    float (*told)[NODE_OUTPUTS];
    node_tally *tallies; /* by shard, then row; zero between the rounds */
    uint32_t shards, threads;

    /* The factors that lead away from the reference, in the order of their far ends' ranks. */
    node_tie *ties;
    uint32_t tie_count, *next_tie; /* by rank, while they are sorted */
    node_legacy *legacies;
} election;

static inline factor_tile tile_of(const election *team, const neurio_frame *frame, uint32_t shard,
                                  uint32_t first, int rows) {
    return (factor_tile){frame->factors + first,
                         team->verdicts + first,
                         (tile_ends)frame->ends + first,
                         rows,
                         team->ballots,
                         team->tallies + shard * frame->node_count};
}

void dinekf_election_lay_out(election *team, arena *memory, uint32_t robots, uint32_t links);

/* Carries every remembered pose to the frame's time. */
void dinekf_election_open(election *team, const neurio_frame *frame, uint32_t threads);

/* After a layer's factors have voted their dissent. */
void dinekf_election_count_dissent(election *team, const neurio_frame *frame, uint32_t node);

/* After the first layer: adds noise, and places the nodes that are new or lost. */
void dinekf_election_coarse(election *team, const neurio_frame *frame);

/* After each layer. */
void dinekf_election_fine(election *team, const neurio_frame *frame);

/* Commits the poses to memory. */
void dinekf_election_close(election *team, const neurio_frame *frame);

#endif
