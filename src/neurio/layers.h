/* The learned parts, each over a tile of packed rows. Twin of python/dinekf/training/layers.py. */
#ifndef DINEKF_NEURIO_LAYERS_H
#define DINEKF_NEURIO_LAYERS_H

#include "neurio/weights.h"

enum { TILE_ROWS = 48, WIDEST_INPUT = NODE_WIDTH + ROLES * FACTOR_WIDTH + POSE_FEATURES };

/* Room for one tile, so that the working set stays in cache whatever the team's size. */
typedef struct {
    float input[TILE_ROWS * WIDEST_INPUT];
    float hidden[TILE_ROWS * NODE_WIDTH], normal[TILE_ROWS * NODE_WIDTH];
    float memory[TILE_ROWS * NODE_WIDTH], outputs[TILE_ROWS][PANEL];
    float input_gates[TILE_ROWS * 3 * NODE_WIDTH], state_gates[TILE_ROWS * 3 * NODE_WIDTH];
} tile_scratch;

/* The rows in the tile that starts at `first`. */
static inline int tile_rows(uint32_t first, uint32_t end) {
    return end - first < TILE_ROWS ? (int)(end - first) : TILE_ROWS;
}

/* One GRU's memory for a tile of rows. */
typedef struct {
    float *by_slot;
    const uint32_t *slots;
    int rows;
} tile_memory;

/* What a node offers to the factors that have it in each role. */
typedef struct {
    float input[ROLES][FACTOR_WIDTH], query[ROLES][FACTOR_WIDTH];
} node_offer;

/* A node's running softmax over its factors in each role. */
typedef struct {
    _Alignas(64) float sum[ROLES][FACTOR_WIDTH];
    float weight[ROLES][HEADS];
} attention_sum;

typedef const uint32_t (*tile_ends)[ROLES];

/* The layers for one instruction set. */
typedef struct {
    /* Output rows are padded to whole panels. A read-out is always taken in float. */
    void (*linear)(const linear_weights *linear, int rows, const float *input, float *output);
    void (*read_out)(const linear_weights *linear, int rows, const float *input, float *output);
    void (*gelu)(float *values, int count);

    /* Layer normalisation of rows whose width is a multiple of 16, into rows `stride` apart. */
    void (*normalise)(const float *tokens, int rows, int width, float *normal, int stride);

    /* Advances `scratch->memory`. */
    void (*gru)(const gru_weights *gru, int rows, const float *input, tile_scratch *scratch);

    /* From `scratch->input` to new tokens. */
    void (*encode)(const encoder_weights *encoder, tile_memory memory, tile_scratch *scratch,
                   float *tokens);

    /* From the mixed inputs in `scratch->hidden`: updates the tokens, leaves them normalised in
     * `scratch->normal`, and reads out to `scratch->outputs`. */
    void (*block)(const block_weights *block, tile_memory memory, tile_scratch *scratch,
                  float *tokens);

    /* Adds each factor's two ends to its row of `hidden`. */
    void (*add_offers)(const node_offer *offers, tile_ends ends, int rows, float *hidden);
    void (*attend)(const node_offer *offers, tile_ends ends, int rows, const float *factors,
                   attention_sum *attention);
} layer_kernels;

/* kernels/layers.c is compiled once for each. The portable one is NEON on ARM. */
extern const layer_kernels dinekf_kernels_portable, dinekf_kernels_avx2, dinekf_kernels_avx512,
    dinekf_kernels_bfloat16;

/* The fastest that this processor runs, within the two limits. */
const layer_kernels *dinekf_choose_kernels(int vector_bits, bool bfloat16);

#endif
