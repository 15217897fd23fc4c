/* The forward pass over one frame. Twin of python/dinekf/training/network.py. */
#ifndef DINEKF_NEURIO_NETWORK_H
#define DINEKF_NEURIO_NETWORK_H

#include "neurio/election.h"
#include "neurio/layers.h"

/* In the reference's body frame, but for the biases. Variances are per axis. */
typedef struct {
    mat3 rotation;
    vec3 position, velocity, gyro_bias, accel_bias;
    real position_variance, rotation_variance;
} neurio_estimate;

typedef struct {
    /* By slot, from frame to frame: the encoder's memory, then each layer's. */
    float *node_memory[LAYERS + 1], *factor_memory[LAYERS + 1];

    /* By row of the frame. */
    float (*node_tokens)[NODE_WIDTH], (*factor_tokens)[FACTOR_WIDTH];
    node_offer *offers;
    attention_sum *attention; /* by shard, then row */
    neurio_estimate *estimates;

    election team;
    tile_scratch *scratch; /* by shard */
} neurio_network;

void dinekf_network_lay_out(neurio_network *network, arena *memory, uint32_t robots,
                            uint32_t links);

/* False if an estimate is not finite. The team must then start afresh. */
bool dinekf_network_run(neurio_network *network, const dinekf_neurio_weights *weights,
                        const neurio_frame *frame, const layer_kernels *kernels, uint32_t threads);

/* In head.c: corrects the voted poses, and gives their variances. */
bool dinekf_network_read_out(neurio_network *network, const dinekf_neurio_weights *weights,
                             const neurio_frame *frame, const layer_kernels *kernels);

#endif
