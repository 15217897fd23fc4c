#include "neurio/layers.h"

#include <string.h>

#include "linalg/blas.h"

enum { LANES = 16, HEAD_SLICE = FACTOR_WIDTH / HEADS };

#define LARGEST_SCORE 12.0F

static inline float clamped(float x, float limit) {
    x = x < limit ? x : limit;
    return x > -limit ? x : -limit;
}

/* exp to 2e-7, in a form that compilers vectorise. */
static inline float plain_exp(float x) {
    const float rounder = 0x1.8p23F + 127; /* leaves the biased exponent in the low bits */
    x = clamped(x, 40);
    const float rounded = x * 1.44269504F + rounder;
    const float whole = rounded - rounder;
    const float r = x - whole * 0.693359375F + whole * 2.12194440e-4F;
    uint32_t bits;
    float power;
    memcpy(&bits, &rounded, sizeof bits);
    bits <<= 23;
    memcpy(&power, &bits, sizeof power);
    const float tail = 1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720)));
    return power * (1 + r * (1 + r * (0.5F + r * tail)));
}

static inline float sigmoid(float x) {
    return 1 / (1 + plain_exp(-x));
}

void dinekf_linear(const linear_weights *linear, int rows, const float *input, float *output) {
    for (int row = 0; row < rows; row++)
        memcpy(output + row * linear->outputs, linear->bias,
               (size_t)linear->outputs * sizeof *output);
    dinekf_add_product(rows, linear->outputs, linear->inputs, input, linear->weight, output);
}

void dinekf_gelu(float *values, int count) {
    for (int i = 0; i < count; i++)
        values[i] *= sigmoid(1.702F * values[i]);
}

void dinekf_add_floats(float *restrict to, const float *restrict values, int count) {
    for (int i = 0; i < count; i++)
        to[i] += values[i];
}

static float sum_of_lanes(float lanes[LANES]) {
    for (int half = LANES / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            lanes[i] += lanes[i + half];
    return lanes[0];
}

void dinekf_normalise(const float *restrict token, int width, float *restrict normal) {
    float sums[LANES] = {0}, squares[LANES] = {0};
    for (int start = 0; start < width; start += LANES)
        for (int i = 0; i < LANES; i++)
            sums[i] += token[start + i];
    const float mean = sum_of_lanes(sums) / (float)width;
    for (int start = 0; start < width; start += LANES)
        for (int i = 0; i < LANES; i++)
            squares[i] += (token[start + i] - mean) * (token[start + i] - mean);
    const float scale = 1 / sqrtf(sum_of_lanes(squares) / (float)width + 1e-5F);
    for (int i = 0; i < width; i++)
        normal[i] = (token[i] - mean) * scale;
}

/* Each argument holds the reset gate, the update gate and the candidate, in PyTorch's order. */
static void gate(const float *restrict new, const float *restrict old, int width,
                 float *restrict state) {
    for (int i = 0; i < width; i++) {
        const float reset = sigmoid(new[i] + old[i]);
        const float keep = sigmoid(new[width + i] + old[width + i]);
        const float candidate =
            2 * sigmoid(2 * (new[2 * width + i] + reset *old[2 * width + i])) - 1;
        state[i] = candidate + keep * (state[i] - candidate);
    }
}

void dinekf_gru(const gru_weights *gru, int rows, const float *input, tile_scratch *scratch) {
    const int width = gru->state.inputs;
    dinekf_linear(&gru->input, rows, input, scratch->input_gates);
    dinekf_linear(&gru->state, rows, scratch->memory, scratch->state_gates);
    for (int row = 0; row < rows; row++)
        gate(scratch->input_gates + 3 * width * row, scratch->state_gates + 3 * width * row, width,
             scratch->memory + width * row);
}

void dinekf_encode(const encoder_weights *encoder, int rows, tile_scratch *scratch, float *tokens) {
    const int count = rows * encoder->second.outputs;
    dinekf_linear(&encoder->first, rows, scratch->input, scratch->hidden);
    dinekf_gelu(scratch->hidden, count);
    dinekf_linear(&encoder->second, rows, scratch->hidden, tokens);
    dinekf_gelu(tokens, count);
    dinekf_gru(&encoder->memory, rows, tokens, scratch);
    dinekf_add_floats(tokens, scratch->memory, count);
}

void dinekf_block(const block_weights *block, int rows, tile_scratch *scratch, float *tokens,
                  float *outputs) {
    const int width = block->back.outputs;
    dinekf_gelu(scratch->hidden, rows * width);
    dinekf_gru(&block->memory, rows, scratch->hidden, scratch);
    dinekf_linear(&block->back, rows, scratch->hidden, scratch->normal);
    dinekf_add_floats(tokens, scratch->normal, rows * width);
    dinekf_add_floats(tokens, scratch->memory, rows * width);
    for (int row = 0; row < rows; row++)
        dinekf_normalise(tokens + row * width, width, scratch->normal + row * width);
    dinekf_linear(&block->read, rows, scratch->normal, outputs);
}

_Static_assert((int)HEAD_SLICE == (int)LANES, "a head's score is one sum of lanes");

void dinekf_attend(attention_sum *restrict attention, const float *restrict query,
                   const float *restrict factor) {
    for (int head = 0; head < HEADS; head++) {
        const int start = head * HEAD_SLICE;
        float products[LANES];
        for (int i = 0; i < LANES; i++)
            products[i] = query[start + i] * factor[start + i];
        const float weight = plain_exp(clamped(sum_of_lanes(products) / 4, LARGEST_SCORE));
        attention->weight[head] += weight;
        for (int i = 0; i < LANES; i++)
            attention->sum[start + i] += weight * factor[start + i];
    }
}

void dinekf_attention_result(const attention_sum *attention, float *result) {
    for (int i = 0; i < FACTOR_WIDTH; i++)
        result[i] = attention->sum[i] / (1 + attention->weight[i / HEAD_SLICE]);
}
