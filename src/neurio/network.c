#include "neurio/network.h"

#include <string.h>

#include "linalg/dispatch.h"

enum { MOST_CACHED_NODES = 1000 }; /* the sums of more outgrow a core's own cache */

void dinekf_network_lay_out(neurio_network *network, arena *memory, uint32_t robots,
                            uint32_t links) {
    const uint32_t shards = dinekf_shard_count(links);
    for (int i = 0; i <= LAYERS; i++) {
        network->node_memory[i] = arena_take(memory, robots, sizeof(float[NODE_WIDTH]));
        network->factor_memory[i] = arena_take(memory, links, sizeof(float[FACTOR_WIDTH]));
    }
    ARENA_TAKE(memory, network->node_tokens, robots);
    ARENA_TAKE(memory, network->offers, robots);
    ARENA_TAKE(memory, network->attention, shards * robots);
    ARENA_TAKE(memory, network->estimates, robots);
    ARENA_TAKE(memory, network->factor_tokens, links);
    ARENA_TAKE(memory, network->scratch, shards);
    dinekf_election_lay_out(&network->team, memory, robots, links);
}

/* One layer's work on one frame. */
typedef struct {
    neurio_network *network;
    const layer_kernels *kernels;
    const dinekf_neurio_weights *weights;
    const neurio_frame *frame;
    int depth;
} layer_pass;

static void copy_floats(float *to, const float *from, int count) {
    memcpy(to, from, (size_t)count * sizeof *to);
}

static void forget(float *const memory[LAYERS + 1], uint32_t slot, size_t width) {
    for (int stage = 0; stage <= LAYERS; stage++)
        memset(memory[stage] + slot * width, 0, width * sizeof(float));
}

static void encode_nodes(const layer_pass *pass, uint32_t first, int rows, tile_scratch *scratch) {
    neurio_network *network = pass->network;
    const node_input *nodes = pass->frame->nodes + first;
    const tile_memory memory = {network->node_memory[0], pass->frame->node_slots + first, rows};
    memset(scratch->memory, 0, (size_t)rows * sizeof(float[IMU_WIDTH]));
    for (int step = 0; step < WINDOW_STEPS; step++) {
        for (int row = 0; row < rows; row++)
            copy_floats(scratch->input + row * WINDOW_WIDTH,
                        nodes[row].window + step * WINDOW_WIDTH, WINDOW_WIDTH);
        pass->kernels->gru(&pass->weights->imu, rows, scratch->input, scratch);
    }
    for (int row = 0; row < rows; row++) {
        float *input = scratch->input + row * (IMU_WIDTH + NODE_FEATURES);
        copy_floats(input, scratch->memory + row * IMU_WIDTH, IMU_WIDTH);
        copy_floats(input + IMU_WIDTH, nodes[row].features, NODE_FEATURES);
        if (*nodes[row].fresh != 0)
            forget(network->node_memory, memory.slots[row], NODE_WIDTH);
    }
    pass->kernels->encode(&pass->weights->node_encoder, memory, scratch,
                          network->node_tokens[first]);
}

static void encode_factors(const layer_pass *pass, uint32_t first, int rows,
                           tile_scratch *scratch) {
    neurio_network *network = pass->network;
    const factor_input *factors = pass->frame->factors + first;
    const tile_memory memory = {network->factor_memory[0], pass->frame->link_slots + first, rows};
    for (int row = 0; row < rows; row++) {
        float *input = scratch->input + row * (FACTOR_FEATURES + 3);
        copy_floats(input, factors[row].features, FACTOR_FEATURES);
        copy_floats(input + FACTOR_FEATURES, factors[row].sight, 3);
        if (*factors[row].fresh != 0)
            forget(network->factor_memory, memory.slots[row], FACTOR_WIDTH);
    }
    pass->kernels->encode(&pass->weights->factor_encoder, memory, scratch,
                          network->factor_tokens[first]);
}

/* Projects each node once, so that a factor has only to add its two ends. */
static void offer_nodes(const void *context, row_span span) {
    const layer_pass *pass = context;
    neurio_network *network = pass->network;
    tile_scratch *scratch = &network->scratch[span.shard];
    for (uint32_t first = span.first; first < span.end; first += TILE_ROWS) {
        const int rows = tile_rows(first, span.end);
        if (pass->depth == 0)
            encode_nodes(pass, first, rows, scratch);
        pass->kernels->normalise(network->node_tokens[first], rows, NODE_WIDTH, scratch->normal,
                                 NODE_WIDTH);
        pass->kernels->linear(&pass->weights->layers[pass->depth].roles, rows, scratch->normal,
                              (float *)&network->offers[first]);
    }
    for (uint32_t i = span.first; i < span.end; i++) {
        node_ballot *ballot = &network->team.ballots[i];
        ballot->view = canonical_view(ballot->rotation, &pass->frame->nodes[i]);
    }
}

static void prefetch_sums(const factor_tile *tile, const node_offer *offers,
                          const attention_sum *attention) {
    for (int row = 0; row < tile->rows; row++)
        for (int role = 0; role < ROLES; role++) {
            const uint32_t node = tile->ends[row][role];
            prefetch(offers[node].query[role], sizeof offers->query[role]);
            prefetch(attention[node].sum[role], sizeof attention->sum[role]);
            prefetch(attention[node].weight, 1);
            prefetch(&tile->tallies[node], 1);
        }
}

static void update_factors(const void *context, row_span span) {
    const layer_pass *pass = context;
    neurio_network *network = pass->network;
    const neurio_frame *frame = pass->frame;
    const layer_kernels *kernels = pass->kernels;
    const block_weights *block = &pass->weights->layers[pass->depth].factor;
    tile_scratch *scratch = &network->scratch[span.shard];
    attention_sum *attention = network->attention + span.shard * frame->node_count;
    memset(attention, 0, frame->node_count * sizeof *attention);
    for (uint32_t first = span.first; first < span.end; first += TILE_ROWS) {
        const int rows = tile_rows(first, span.end);
        const tile_ends ends = (tile_ends)frame->ends + first;
        const factor_tile tile = tile_of(&network->team, frame, span.shard, first, rows);
        const tile_memory memory = {network->factor_memory[pass->depth + 1],
                                    frame->link_slots + first, rows};
        tile_misfits misfits;
        if (pass->depth == 0)
            encode_factors(pass, first, rows, scratch);
        kernels->normalise(network->factor_tokens[first], rows, FACTOR_WIDTH, scratch->input,
                           block->mix.inputs);
        dinekf_residual_features(&tile, scratch->input + FACTOR_WIDTH, block->mix.inputs, &misfits);
        kernels->linear(&block->mix, rows, scratch->input, scratch->hidden);
        kernels->add_offers(network->offers, ends, rows, scratch->hidden);
        if (frame->node_count > MOST_CACHED_NODES)
            prefetch_sums(&tile, network->offers, attention);
        kernels->block(block, memory, scratch, network->factor_tokens[first]);
        kernels->attend(network->offers, ends, rows, scratch->normal, attention);
        dinekf_vote_dissent(&tile, scratch->outputs[0], &misfits);
    }
}

/* An empty seat with score zero covers a node that has no factors. */
static void write_attention(const layer_pass *pass, uint32_t node, float *result) {
    const attention_sum *part = &pass->network->attention[node];
    attention_sum whole = *part;
    for (uint32_t shard = 1; shard < pass->network->team.shards; shard++) {
        part += pass->frame->node_count;
        for (int role = 0; role < ROLES; role++) {
            for (int i = 0; i < FACTOR_WIDTH; i++)
                whole.sum[role][i] += part->sum[role][i];
            for (int head = 0; head < HEADS; head++)
                whole.weight[role][head] += part->weight[role][head];
        }
    }
    for (int role = 0; role < ROLES; role++)
        for (int head = 0; head < HEADS; head++)
            for (int i = head * HEAD_SLICE; i < (head + 1) * HEAD_SLICE; i++)
                *result++ = whole.sum[role][i] * (1 / (1 + whole.weight[role][head]));
}

static void update_nodes(const void *context, row_span span) {
    const layer_pass *pass = context;
    neurio_network *network = pass->network;
    const block_weights *block = &pass->weights->layers[pass->depth].node;
    tile_scratch *scratch = &network->scratch[span.shard];
    for (uint32_t first = span.first; first < span.end; first += TILE_ROWS) {
        const int rows = tile_rows(first, span.end);
        const tile_memory memory = {network->node_memory[pass->depth + 1],
                                    pass->frame->node_slots + first, rows};
        pass->kernels->normalise(network->node_tokens[first], rows, NODE_WIDTH, scratch->input,
                                 WIDEST_INPUT);
        for (int row = 0; row < rows; row++) {
            const uint32_t i = first + (uint32_t)row;
            float *input = scratch->input + row * WIDEST_INPUT + NODE_WIDTH;
            write_attention(pass, i, input);
            dinekf_election_count_dissent(&network->team, pass->frame, i);
            dinekf_pose_features(&network->team.ballots[i], &pass->frame->nodes[i],
                                 input + ROLES * FACTOR_WIDTH);
        }
        pass->kernels->linear(&block->mix, rows, scratch->input, scratch->hidden);
        pass->kernels->block(block, memory, scratch, network->node_tokens[first]);
        for (int row = 0; row < rows; row++)
            copy_floats(network->team.told[first + (uint32_t)row], scratch->outputs[row],
                        NODE_OUTPUTS);
    }
}

bool dinekf_network_run(neurio_network *network, const dinekf_neurio_weights *weights,
                        const neurio_frame *frame, const layer_kernels *kernels, uint32_t threads) {
    election *team = &network->team;
    dinekf_election_open(team, frame, threads);
    for (int depth = 0; depth < LAYERS; depth++) {
        const layer_pass pass = {network, kernels, weights, frame, depth};
        dinekf_share_out(threads, team->shards, frame->node_count, offer_nodes, &pass);
        dinekf_share_out(threads, team->shards, frame->factor_count, update_factors, &pass);
        dinekf_share_out(threads, team->shards, frame->node_count, update_nodes, &pass);
        if (depth == 0)
            dinekf_election_coarse(team, frame);
        dinekf_election_fine(team, frame);
    }
    dinekf_election_close(team, frame);
    return dinekf_network_read_out(network, weights, frame, kernels);
}
