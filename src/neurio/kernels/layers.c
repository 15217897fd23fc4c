/* Compiled once for each instruction set, with KERNELS as the name of its table. */
#include "neurio/kernels/elementary.h"
#include "neurio/kernels/product.h"

#define LARGEST_SCORE 12.0F

ALWAYS_INLINE floats sigmoid(floats x) {
#ifdef __AVX512BF16__
    /* To 1e-4, far inside the rounding of the products. */
    const floats power = _mm512_min_ps(x * -1.44269504F, _mm512_set1_ps(60));
    const floats r = _mm512_reduce_ps(power, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
    const floats fraction = 1 + r * (0.6951786F + r * (0.2276155F + r * 0.0770648F));
    return _mm512_rcp14_ps(1 + _mm512_scalef_ps(fraction, power));
#else
    float lanes[LANES];
    store_floats(lanes, -x);
    _Pragma("GCC unroll 1") for (int i = 0; i < LANES; i++) lanes[i] = plain_exp(lanes[i]);
    return 1 / (1 + load_floats(lanes));
#endif
}

static void gelu(float *values, int count) {
    for (int i = 0; i < count; i += LANES) {
        const floats x = load_floats(values + i);
        store_floats(values + i, x * sigmoid(1.702F * x));
    }
}

ALWAYS_INLINE void add_floats(float *to, const float *a, const float *b, int count) {
    for (int i = 0; i < count; i += LANES)
        store_floats(to + i, load_floats(to + i) + load_floats(a + i) + load_floats(b + i));
}

/* In three passes, so that one row's sums need not wait for another's. */
static void normalise(const float *tokens, int rows, int width, float *normal, int stride) {
    float means[TILE_ROWS], scales[TILE_ROWS];
    const float share = 1 / (float)width;
    for (int row = 0; row < rows; row++) {
        floats sum = {0};
        for (int i = 0; i < width; i += LANES)
            sum += load_floats(tokens + row * width + i);
        means[row] = sum_of_lanes(sum) * share;
    }
    for (int row = 0; row < rows; row++) {
        floats squares = {0};
        for (int i = 0; i < width; i += LANES) {
            const floats centred = load_floats(tokens + row * width + i) - means[row];
            squares += centred * centred;
        }
        scales[row] = 1 / sqrtf(sum_of_lanes(squares) * share + 1e-5F);
    }
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < width; i += LANES)
            store_floats(normal + row * stride + i,
                         (load_floats(tokens + row * width + i) - means[row]) * scales[row]);
}

/* A row of gates holds the reset gate, the update gate and the candidate, in PyTorch's order. */
static void gru(const gru_weights *weights, int rows, const float *input, tile_scratch *scratch) {
    const int width = weights->state.inputs;
    linear(&weights->input, rows, input, scratch->input_gates);
    linear(&weights->state, rows, scratch->memory, scratch->state_gates);
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < width; i += LANES) {
            const float *new = scratch->input_gates + 3 * width *row + i;
            const float *old = scratch->state_gates + 3 * width * row + i;
            float *state = scratch->memory + width * row + i;
            const floats reset = sigmoid(load_floats(new) + load_floats(old));
            const floats keep = sigmoid(load_floats(new + width) + load_floats(old + width));
            const floats sum = load_floats(new + 2 * width) + reset * load_floats(old + 2 * width);
            const floats candidate = 2 * sigmoid(2 * sum) - 1;
            store_floats(state, candidate + keep * (load_floats(state) - candidate));
        }
}

/* Advances the stored memory, and adds it to the tokens. */
static void remember(const gru_weights *weights, tile_memory memory, const float *input,
                     tile_scratch *scratch, float *tokens) {
    const int width = weights->state.inputs;
    for (int row = 0; row < memory.rows; row++) {
        const float *stored = memory.by_slot + (size_t)memory.slots[row] * (size_t)width;
        for (int i = 0; i < width; i += LANES)
            store_floats(scratch->memory + row * width + i, load_floats(stored + i));
    }
    gru(weights, memory.rows, input, scratch);
    for (int row = 0; row < memory.rows; row++, tokens += width) {
        float *stored = memory.by_slot + (size_t)memory.slots[row] * (size_t)width;
        for (int i = 0; i < width; i += LANES) {
            const floats state = load_floats(scratch->memory + row * width + i);
            store_floats(stored + i, state);
            store_floats(tokens + i, load_floats(tokens + i) + state);
        }
    }
}

static void encode(const encoder_weights *encoder, tile_memory memory, tile_scratch *scratch,
                   float *tokens) {
    const int count = memory.rows * encoder->second.outputs;
    linear(&encoder->first, memory.rows, scratch->input, scratch->hidden);
    gelu(scratch->hidden, count);
    linear(&encoder->second, memory.rows, scratch->hidden, tokens);
    gelu(tokens, count);
    remember(&encoder->memory, memory, tokens, scratch, tokens);
}

static void block(const block_weights *weights, tile_memory memory, tile_scratch *scratch,
                  float *tokens) {
    const int width = weights->back.outputs, count = memory.rows * width;
    gelu(scratch->hidden, count);
    linear(&weights->back, memory.rows, scratch->hidden, scratch->normal);
    for (int i = 0; i < count; i += LANES)
        store_floats(tokens + i, load_floats(tokens + i) + load_floats(scratch->normal + i));
    remember(&weights->memory, memory, scratch->hidden, scratch, tokens);
    normalise(tokens, memory.rows, width, scratch->normal, width);
    linear_in_float(&weights->read, memory.rows, scratch->normal, scratch->outputs[0]);
}

static void add_offers(const node_offer *offers, tile_ends ends, int rows, float *hidden) {
    for (int row = 0; row < rows; row++)
        add_floats(hidden + row * FACTOR_WIDTH, offers[ends[row][OBSERVER]].input[OBSERVER],
                   offers[ends[row][OBSERVED]].input[OBSERVED], FACTOR_WIDTH);
}

static void attend(const node_offer *offers, tile_ends ends, int rows, const float *factors,
                   attention_sum *attention) {
    float weights[TILE_ROWS * ROLES * HEADS], *weight = weights;
    for (int row = 0; row < rows; row++)
        for (int role = 0; role < ROLES; role++)
            for (int start = 0; start < FACTOR_WIDTH; start += HEAD_SLICE) {
                floats products = {0};
                for (int i = start; i < start + HEAD_SLICE; i += LANES)
                    products += load_floats(offers[ends[row][role]].query[role] + i) *
                                load_floats(factors + row * FACTOR_WIDTH + i);
                *weight++ = sum_of_lanes(products);
            }
    for (float *score = weights; score < weight; score++)
        *score = plain_exp(clamped(*score / 4, LARGEST_SCORE));
    weight = weights;
    for (int row = 0; row < rows; row++)
        for (int role = 0; role < ROLES; role++, weight += HEADS) {
            attention_sum *node = &attention[ends[row][role]];
            for (int head = 0; head < HEADS; head++)
                node->weight[role][head] += weight[head];
            for (int i = 0; i < FACTOR_WIDTH; i += LANES)
                store_floats(node->sum[role] + i,
                             load_floats(node->sum[role] + i) +
                                 weight[i / HEAD_SLICE] *
                                     load_floats(factors + row * FACTOR_WIDTH + i));
        }
}

const layer_kernels KERNELS = {linear, linear_in_float, gelu,       normalise, gru,
                               encode, block,           add_offers, attend};
