#include "neurio/network.h"

#include <string.h>

enum { FROM_ROLE, QUERY };

void dinekf_network_lay_out(neurio_network *network, arena *memory, uint32_t robots,
                            uint32_t links) {
    for (int i = 0; i <= LAYERS; i++) {
        network->node_memory[i] = arena_take(memory, robots, sizeof(float[NODE_WIDTH]));
        network->factor_memory[i] = arena_take(memory, links, sizeof(float[FACTOR_WIDTH]));
    }
    ARENA_TAKE(memory, network->node_tokens, robots);
    ARENA_TAKE(memory, network->roles, robots);
    ARENA_TAKE(memory, network->attention, robots);
    ARENA_TAKE(memory, network->estimates, robots);
    ARENA_TAKE(memory, network->factor_tokens, links);
    ARENA_TAKE(memory, network->scratch, 1);
    dinekf_election_lay_out(&network->team, memory, robots, links);
}

/* One GRU's memory for a tile of rows. */
typedef struct {
    float *by_slot;
    const uint32_t *slots;
    int rows, width;
} tile_memory;

static tile_memory node_memory(const neurio_network *network, const neurio_frame *frame, int stage,
                               uint32_t first) {
    return (tile_memory){network->node_memory[stage], frame->node_slots + first,
                         tile_rows(first, frame->node_count), NODE_WIDTH};
}

static tile_memory factor_memory(const neurio_network *network, const neurio_frame *frame,
                                 int stage, uint32_t first) {
    return (tile_memory){network->factor_memory[stage], frame->link_slots + first,
                         tile_rows(first, frame->factor_count), FACTOR_WIDTH};
}

static float *stored_row(tile_memory memory, int row) {
    return memory.by_slot + (size_t)memory.slots[row] * (size_t)memory.width;
}

static void copy_floats(float *to, const float *from, int count) {
    memcpy(to, from, (size_t)count * sizeof *to);
}

static void recall(tile_memory memory, tile_scratch *scratch) {
    for (int row = 0; row < memory.rows; row++)
        copy_floats(scratch->memory + row * memory.width, stored_row(memory, row), memory.width);
}

static void remember(tile_memory memory, const tile_scratch *scratch) {
    for (int row = 0; row < memory.rows; row++)
        copy_floats(stored_row(memory, row), scratch->memory + row * memory.width, memory.width);
}

static void forget_fresh(neurio_network *network, const neurio_frame *frame) {
    for (int stage = 0; stage <= LAYERS; stage++) {
        for (uint32_t i = 0; i < frame->node_count; i++)
            if (*frame->nodes[i].fresh != 0)
                memset(stored_row(node_memory(network, frame, stage, i), 0), 0,
                       sizeof(float[NODE_WIDTH]));
        for (uint32_t i = 0; i < frame->factor_count; i++)
            if (*frame->factors[i].fresh != 0)
                memset(stored_row(factor_memory(network, frame, stage, i), 0), 0,
                       sizeof(float[FACTOR_WIDTH]));
    }
}

static void encode_nodes(neurio_network *network, const dinekf_neurio_weights *weights,
                         const neurio_frame *frame, uint32_t first) {
    tile_scratch *scratch = network->scratch;
    const tile_memory memory = node_memory(network, frame, 0, first);
    const node_input *nodes = frame->nodes + first;
    memset(scratch->memory, 0, (size_t)memory.rows * sizeof(float[IMU_WIDTH]));
    for (int step = 0; step < WINDOW_STEPS; step++) {
        for (int row = 0; row < memory.rows; row++)
            copy_floats(scratch->input + row * WINDOW_WIDTH,
                        nodes[row].window + step * WINDOW_WIDTH, WINDOW_WIDTH);
        dinekf_gru(&weights->imu, memory.rows, scratch->input, scratch);
    }
    for (int row = 0; row < memory.rows; row++) {
        float *input = scratch->input + row * weights->node_encoder.first.inputs;
        copy_floats(input, scratch->memory + row * IMU_WIDTH, IMU_WIDTH);
        copy_floats(input + IMU_WIDTH, nodes[row].features, NODE_FEATURES);
    }
    recall(memory, scratch);
    dinekf_encode(&weights->node_encoder, memory.rows, scratch, network->node_tokens[first]);
    remember(memory, scratch);
}

static void encode_factors(neurio_network *network, const encoder_weights *encoder,
                           const neurio_frame *frame, uint32_t first) {
    tile_scratch *scratch = network->scratch;
    const tile_memory memory = factor_memory(network, frame, 0, first);
    const factor_input *factors = frame->factors + first;
    for (int row = 0; row < memory.rows; row++) {
        float *input = scratch->input + row * encoder->first.inputs;
        copy_floats(input, factors[row].features, FACTOR_FEATURES);
        copy_floats(input + FACTOR_FEATURES, factors[row].sight, 3);
    }
    recall(memory, scratch);
    dinekf_encode(encoder, memory.rows, scratch, network->factor_tokens[first]);
    remember(memory, scratch);
}

/* Projects each node once, so that a factor has only to add its two ends. */
static void offer_nodes(neurio_network *network, const layer_weights *layer,
                        const neurio_frame *frame, uint32_t first) {
    const int rows = tile_rows(first, frame->node_count);
    for (int row = 0; row < rows; row++) {
        const uint32_t i = first + (uint32_t)row;
        node_ballot *ballot = &network->team.ballots[i];
        ballot->view = canonical_view(ballot->rotation, &frame->nodes[i]);
        ballot->dissent = (node_dissent){0};
        memset(network->attention[i], 0, sizeof network->attention[i]);
        dinekf_normalise(network->node_tokens[i], NODE_WIDTH,
                         network->scratch->normal + row * NODE_WIDTH);
    }
    dinekf_linear(&layer->roles, rows, network->scratch->normal, (float *)&network->roles[first]);
}

static void update_factors(neurio_network *network, const block_weights *block,
                           const neurio_frame *frame, int stage, uint32_t first) {
    tile_scratch *scratch = network->scratch;
    const tile_memory memory = factor_memory(network, frame, stage, first);
    uint32_t(*ends)[ROLES] = frame->ends + first;
    for (int row = 0; row < memory.rows; row++) {
        float *input = scratch->input + row * block->mix.inputs;
        const factor_vote vote = vote_of(&network->team, frame, first + (uint32_t)row);
        dinekf_normalise(network->factor_tokens[first + (uint32_t)row], FACTOR_WIDTH, input);
        dinekf_residual_features(&vote, input + FACTOR_WIDTH);
    }
    dinekf_linear(&block->mix, memory.rows, scratch->input, scratch->hidden);
    for (int row = 0; row < memory.rows; row++)
        for (int role = 0; role < ROLES; role++)
            dinekf_add_floats(scratch->hidden + row * FACTOR_WIDTH,
                              network->roles[ends[row][role]][FROM_ROLE][role], FACTOR_WIDTH);
    recall(memory, scratch);
    dinekf_block(block, memory.rows, scratch, network->factor_tokens[first],
                 network->team.said[first]);
    remember(memory, scratch);
    for (int row = 0; row < memory.rows; row++) {
        const factor_vote vote = vote_of(&network->team, frame, first + (uint32_t)row);
        dinekf_vote_dissent(&vote);
        for (int role = 0; role < ROLES; role++)
            dinekf_attend(&network->attention[ends[row][role]][role],
                          network->roles[ends[row][role]][QUERY][role],
                          scratch->normal + row * FACTOR_WIDTH);
    }
}

static void update_nodes(neurio_network *network, const block_weights *block,
                         const neurio_frame *frame, int stage, uint32_t first) {
    tile_scratch *scratch = network->scratch;
    const tile_memory memory = node_memory(network, frame, stage, first);
    for (int row = 0; row < memory.rows; row++) {
        const uint32_t i = first + (uint32_t)row;
        float *input = scratch->input + row * block->mix.inputs;
        dinekf_normalise(network->node_tokens[i], NODE_WIDTH, input);
        input += NODE_WIDTH;
        for (int role = 0; role < ROLES; role++, input += FACTOR_WIDTH)
            dinekf_attention_result(&network->attention[i][role], input);
        dinekf_pose_features(&network->team.ballots[i], &frame->nodes[i], input);
    }
    dinekf_linear(&block->mix, memory.rows, scratch->input, scratch->hidden);
    recall(memory, scratch);
    dinekf_block(block, memory.rows, scratch, network->node_tokens[first],
                 network->team.told[first]);
    remember(memory, scratch);
}

bool dinekf_network_run(neurio_network *network, const dinekf_neurio_weights *weights,
                        const neurio_frame *frame) {
    forget_fresh(network, frame);
    dinekf_election_open(&network->team, frame);
    for (uint32_t first = 0; first < frame->node_count; first += TILE_ROWS)
        encode_nodes(network, weights, frame, first);
    for (int depth = 0; depth < LAYERS; depth++) {
        const layer_weights *layer = &weights->layers[depth];
        for (uint32_t first = 0; first < frame->node_count; first += TILE_ROWS)
            offer_nodes(network, layer, frame, first);
        for (uint32_t first = 0; first < frame->factor_count; first += TILE_ROWS) {
            if (depth == 0)
                encode_factors(network, &weights->factor_encoder, frame, first);
            update_factors(network, &layer->factor, frame, depth + 1, first);
        }
        for (uint32_t first = 0; first < frame->node_count; first += TILE_ROWS)
            update_nodes(network, &layer->node, frame, depth + 1, first);
        if (depth == 0)
            dinekf_election_coarse(&network->team, frame);
        dinekf_election_fine(&network->team, frame);
    }
    dinekf_election_close(&network->team, frame);
    return dinekf_network_read_out(network, weights, frame);
}
