/* Factors vote on the poses at their ends. Twin of python/dinekf/training/votes.py.
 *
 * Coarse votes are whole headings and positions, and place a node from any start. Fine votes are
 * linear, with a precision in each direction, and give the accuracy. The network weighs both. */
#ifndef DINEKF_NEURIO_VOTES_H
#define DINEKF_NEURIO_VOTES_H

#include "neurio/poses.h"

/* A node during one frame. */
typedef struct {
    node_pose *prior; /* its memory; the fine votes are measured from it */
    mat3 rotation;    /* the pose so far */
    vec3 position;
    mat3 view;             /* canonical_view at the start of the layer */
    pose_matrix posterior; /* the covariance of the pose so far */
    pose_matrix prior_information;
    pose_shift shift; /* its own correction of the prior */

    /* Tallies */
    node_dissent dissent;
    real heading_cosine, heading_sine, move_weight;
    vec3 move;
    pose_matrix information;
    pose_shift pull;
} node_ballot;

/* A factor with what a layer said of it, and its two nodes. */
typedef struct {
    const factor_input *input;
    const float *said;
    node_ballot *observer, *observed;
} factor_vote;

void dinekf_residual_features(const factor_vote *factor, float features[RESIDUAL_FEATURES]);
void dinekf_pose_features(const node_ballot *node, const node_input *input,
                          float features[POSE_FEATURES]);

/* Each adds to the tallies of the factor's nodes. */
void dinekf_vote_dissent(const factor_vote *factor);
void dinekf_vote_heading(const factor_vote *factor);
void dinekf_vote_position(const factor_vote *factor);
void dinekf_vote_finely(const factor_vote *factor);

/* Each weighs a node's tally against its memory. */
void dinekf_count_headings(node_ballot *node);
void dinekf_count_positions(node_ballot *node);
void dinekf_count_fine_votes(node_ballot *node, const node_input *input,
                             const float told[NODE_OUTPUTS]);

#endif
