/* A tile of rows times packed weights, with a block of sums held in registers. */
#ifndef DINEKF_NEURIO_KERNELS_PRODUCT_H
#define DINEKF_NEURIO_KERNELS_PRODUCT_H

#include "neurio/kernels/vector.h"
#include "neurio/layers.h"

enum { PANEL_VECTORS = PANEL / LANES, BLOCK_PANELS = LANES == 16 ? 4 : 1 };

#if LANES > 4 || defined(__aarch64__)
enum { BLOCK_ROWS = 6 };
#else
enum { BLOCK_ROWS = 2 }; /* sixteen narrow registers */
#endif

/* In bfloat16, each 32-bit word of both operands holds two neighbouring terms of the sum. */
typedef struct {
    const float *input, *weight, *bias;
    float *output;
    int words, input_stride, output_stride;
} product;

ALWAYS_INLINE floats multiply_add(floats sum, const float *input, floats weights, bool paired) {
#ifdef __AVX512BF16__
    if (paired)
        return _mm512_dpbf16_ps(sum, (__m512bh)_mm512_set1_ps(*input), (__m512bh)weights);
#endif
    (void)paired;
    return sum + *input * weights;
}

ALWAYS_INLINE void multiply_block(const product *p, int row, int rows, int panel, int panels,
                                  bool paired) {
    const int vectors = panels * PANEL_VECTORS, words = p->words, stride = p->input_stride;
    const float *input = p->input + row * stride, *weight = p->weight + panel * words * PANEL;
    floats sums[BLOCK_ROWS][BLOCK_PANELS * PANEL_VECTORS];
    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sums[r][v] = load_floats(p->bias + panel * PANEL + v * LANES);
    }
    for (int k = 0; k < words; k++, input++, weight += PANEL) {
        UNROLLED
        for (int r = 0; r < rows; r++) {
            UNROLLED
            for (int v = 0; v < vectors; v++) {
                const int place = v / PANEL_VECTORS * words * PANEL + v % PANEL_VECTORS * LANES;
                sums[r][v] = multiply_add(sums[r][v], input + r * stride,
                                          load_floats(weight + place), paired);
            }
        }
    }
    float *output = p->output + row * p->output_stride + panel * PANEL;
    UNROLLED
    for (int r = 0; r < rows; r++, output += p->output_stride) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            store_floats(output + v * LANES, sums[r][v]);
    }
}

ALWAYS_INLINE void multiply_panels(const product *p, int rows, int panel, int panels, bool paired) {
    int row = 0;
    for (; row + BLOCK_ROWS <= rows; row += BLOCK_ROWS)
        multiply_block(p, row, BLOCK_ROWS, panel, panels, paired);
    if (BLOCK_ROWS > 4 && row + 4 <= rows) {
        multiply_block(p, row, 4, panel, panels, paired);
        row += 4;
    }
    if (row + 2 <= rows) {
        multiply_block(p, row, 2, panel, panels, paired);
        row += 2;
    }
    if (row < rows)
        multiply_block(p, row, 1, panel, panels, paired);
}

ALWAYS_INLINE void multiply(product p, int rows, bool paired) {
    const int panels = p.output_stride / PANEL;
    int panel = 0;
    for (; panel + BLOCK_PANELS <= panels; panel += BLOCK_PANELS)
        multiply_panels(&p, rows, panel, BLOCK_PANELS, paired);
    for (; BLOCK_PANELS > 1 && panel < panels; panel++)
        multiply_panels(&p, rows, panel, 1, paired);
}

static void linear_in_float(const linear_weights *linear, int rows, const float *input,
                            float *output) {
    multiply((product){input, linear->weight, linear->bias, output, linear->inputs, linear->inputs,
                       padded(linear->outputs)},
             rows, false);
}

static void linear(const linear_weights *linear, int rows, const float *input, float *output) {
#ifdef __AVX512BF16__
    _Alignas(64) float pairs[TILE_ROWS * WIDEST_INPUT / 2 + LANES];
    const int count = rows * linear->inputs;
    /* The last step may read into the padding that every tile has. */
    for (int i = 0; i < count; i += 2 * LANES)
        store_floats(pairs + i / 2, (floats)_mm512_cvtne2ps_pbh(load_floats(input + i + LANES),
                                                                load_floats(input + i)));
    const int words = linear->inputs / 2;
    multiply((product){pairs, linear->paired_weight, linear->bias, output, words, words,
                       padded(linear->outputs)},
             rows, true);
#else
    linear_in_float(linear, rows, input, output);
#endif
}

#endif
