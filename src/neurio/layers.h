/* The learned parts, each over a tile of packed rows. Twin of python/dinekf/training/layers.py. */
#ifndef DINEKF_NEURIO_LAYERS_H
#define DINEKF_NEURIO_LAYERS_H

#include "neurio/weights.h"

enum { TILE_ROWS = 64, WIDEST_INPUT = NODE_WIDTH + ROLES * FACTOR_WIDTH + POSE_FEATURES };

/* Room for one tile, so that the working set stays in cache whatever the team's size. */
typedef struct {
    float input[TILE_ROWS * WIDEST_INPUT];
    float hidden[TILE_ROWS * NODE_WIDTH], normal[TILE_ROWS * NODE_WIDTH];
    float memory[TILE_ROWS * NODE_WIDTH];
    float input_gates[TILE_ROWS * 3 * NODE_WIDTH], state_gates[TILE_ROWS * 3 * NODE_WIDTH];
} tile_scratch;

/* A node's running softmax over its factors in one role. */
typedef struct {
    float sum[FACTOR_WIDTH], weight[HEADS];
} attention_sum;

void dinekf_linear(const linear_weights *linear, int rows, const float *input, float *output);
void dinekf_gelu(float *values, int count);
void dinekf_add_floats(float *to, const float *values, int count);

/* Layer normalisation of one row, whose width is a multiple of 16. */
void dinekf_normalise(const float *token, int width, float *normal);

/* Advances `scratch->memory`. */
void dinekf_gru(const gru_weights *gru, int rows, const float *input, tile_scratch *scratch);

/* From `scratch->input` to new tokens, advancing `scratch->memory`. */
void dinekf_encode(const encoder_weights *encoder, int rows, tile_scratch *scratch, float *tokens);

/* From the mixed inputs in `scratch->hidden`: updates the tokens and `scratch->memory`, leaves the
 * normalised tokens in `scratch->normal`, and reads out. */
void dinekf_block(const block_weights *block, int rows, tile_scratch *scratch, float *tokens,
                  float *outputs);

void dinekf_attend(attention_sum *attention, const float *query, const float *factor);
void dinekf_attention_result(const attention_sum *attention, float *result);

#endif
