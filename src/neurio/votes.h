/* Factors vote on the poses at their ends. Twin of python/dinekf/training/votes.py.
 *
 * Coarse votes are whole headings and positions, and place a node from any start. Fine votes are
 * linear, with a precision in each direction, and give the accuracy. The network weighs both. */
#ifndef DINEKF_NEURIO_VOTES_H
#define DINEKF_NEURIO_VOTES_H

#include "neurio/layers.h"
#include "neurio/poses.h"

/* A node during one frame. */
typedef struct {
    node_pose *prior; /* its memory; the fine votes are measured from it */
    mat3 rotation;    /* the pose so far */
    vec3 position, velocity;
    mat3 view;             /* canonical_view at the start of the layer */
    pose_matrix posterior; /* the covariance of the pose so far */
    pose_matrix prior_information;
    pose_shift shift; /* its own correction of the prior */
    node_dissent dissent;
} node_ballot;

/* What one shard of factors has told a node. Each round of votes fills one part. */
typedef union {
    node_dissent dissent;
    struct {
        real cosine, sine;
    } heading;
    struct {
        vec3 move;
        real weight;
    } position;
    struct {
        pose_matrix information;
        pose_shift pull;
    } fine;
    real terms[33]; /* any part, for summing */
} node_tally;

_Static_assert(sizeof(node_tally) == sizeof((node_tally *)0)->terms, "the terms cover every part");

/* What a layer said of a factor, as shares and gains. */
typedef struct {
    float trust[MEASUREMENT_KINDS], gain[MEASUREMENT_KINDS][ROLES];
} factor_verdict;

/* Up to TILE_ROWS factors, with their frame's nodes and their shard's tallies. */
typedef struct {
    const factor_input *inputs;
    factor_verdict *verdicts;
    tile_ends ends;
    int rows;
    const node_ballot *nodes;
    node_tally *tallies;
} factor_tile;

/* How badly each bearing and range fits the poses so far, from 0 to 1. */
typedef struct {
    float shares[TILE_ROWS][MEASUREMENT_KINDS];
} tile_misfits;

/* Writes RESIDUAL_FEATURES for each factor, in rows `stride` apart. */
void dinekf_residual_features(const factor_tile *tile, float *features, int stride,
                              tile_misfits *misfits);
void dinekf_pose_features(const node_ballot *node, const node_input *input,
                          float features[POSE_FEATURES]);

/* Each adds to the tallies of the factors' nodes. The first also records the layer's verdicts,
 * from rows of PANEL outputs. */
void dinekf_vote_dissent(const factor_tile *tile, const float *said, const tile_misfits *misfits);
void dinekf_vote_headings(const factor_tile *tile);
void dinekf_vote_positions(const factor_tile *tile);
void dinekf_vote_finely(const factor_tile *tile);

/* Each weighs a node's tally against its memory. */
void dinekf_count_headings(node_ballot *node, const node_tally *tally);
void dinekf_count_positions(node_ballot *node, const node_tally *tally);
void dinekf_count_fine_votes(node_ballot *node, const node_tally *tally, const node_input *input,
                             const float told[NODE_OUTPUTS]);

#endif
