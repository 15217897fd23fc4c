/* The network's shape and weights. python/dinekf/training/layers.py has the same names. */
#ifndef DINEKF_NEURIO_WEIGHTS_H
#define DINEKF_NEURIO_WEIGHTS_H

#include "dinekf/dinekf.h"
#include "neurio/frame.h"

enum { LAYERS = 2, HEADS = 4 };
enum { IMU_WIDTH = 32, NODE_WIDTH = 128, FACTOR_WIDTH = 64, HEAD_WIDTH = 64 };
enum { HEAD_SLICE = FACTOR_WIDTH / HEADS };
enum { RESIDUAL_FEATURES = 14, POSE_FEATURES = 20, HEAD_FEATURES = 4 };

/* What a layer says about each factor. All but the trusts are halves of logarithms of gains. */
enum {
    SAID_TRUST = 0,     /* in the bearing, in the range */
    SAID_PRECISION = 2, /* the bearing's for each role, then the range's */
    FACTOR_OUTPUTS = 6
};

/* What a layer tells each node. Noise and loss are read from the first layer only. */
enum {
    TOLD_GRAVITY = 0, /* the precision of the complementary filter's vote */
    TOLD_STEP = 1,    /* the share of the correction to take */
    TOLD_NOISE = 2,   /* for each block of the covariance */
    TOLD_LOST = 7,    /* for heading, position and velocity */
    NODE_OUTPUTS = 10
};

enum { HEAD_ROTATION = 0, HEAD_TRANSLATION = 6, HEAD_VARIANCES = 9, HEAD_OUTPUTS = 11 };

/* Weights are packed in panels of this many outputs, and the last is padded with zeros. */
enum { PANEL = 16 };

static inline int padded(int outputs) {
    return (outputs + PANEL - 1) / PANEL * PANEL;
}

typedef struct {
    const float *weight;        /* by panel, input and output */
    const float *paired_weight; /* the same, with two inputs' bfloat16 weights in each word */
    const float *bias;
    int inputs, outputs; /* `inputs` is even */
} linear_weights;

typedef struct {
    linear_weights input, state;
} gru_weights;

typedef struct {
    linear_weights first, second;
    gru_weights memory;
} encoder_weights;

typedef struct {
    linear_weights mix, back, read;
    gru_weights memory;
} block_weights;

typedef struct {
    linear_weights roles; /* a node's input to factors in each role, then its query in each */
    block_weights factor, node;
} layer_weights;

struct dinekf_neurio_weights {
    gru_weights imu;
    encoder_weights node_encoder, factor_encoder;
    layer_weights layers[LAYERS];
    linear_weights head_own, head_reference, head_read;
};

/* models/neurio.safetensors, turned into an array by the build. */
extern const unsigned char dinekf_default_weights[];
extern const size_t dinekf_default_weights_size;

#endif
