/* Loads the network's weights, and refuses a file that does not fit it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "linalg/arena.h"
#include "neurio/safetensors.h"
#include "neurio/weights.h"

/* The version covers the tensors, the input features and the geometry between the layers. */
static const char FORMAT[] = "dinekf-neurio", FORMAT_VERSION[] = "1";

enum { LARGEST_FILE = 16 << 20, LONGEST_NAME = 64 };

/* Walks the network's tensors. With no file, it only adds up their size. */
typedef struct {
    safetensors *file;
    arena memory;
    bool failed;
} tensor_walk;

static float *take(tensor_walk *walk, const char *part, const char *name, const char *kind,
                   int rows, int columns) {
    float *values = arena_take(&walk->memory, (size_t)padded(rows),
                               (size_t)(columns ? columns : 1) * sizeof(float));
    char full_name[LONGEST_NAME];
    (void)snprintf(full_name, sizeof full_name, "%s%s.%s", part, name, kind);
    if (walk->file && !walk->failed)
        walk->failed =
            !dinekf_safetensors_take(walk->file, full_name, rows, columns, PANEL, values);
    return values;
}

/* Rounds to the nearest, and ties to even. */
static uint32_t bfloat16_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static linear_weights take_linear(tensor_walk *walk, const char *part, const char *name, int inputs,
                                  int outputs) {
    const float *weight = take(walk, part, name, "weight", outputs, inputs);
    const int words = padded(outputs) * inputs / 2;
    float *paired = arena_take(&walk->memory, (size_t)words, sizeof(float));
    for (int i = 0; paired && i < words; i++) {
        const float *even = weight + 2 * i - i % PANEL;
        const uint32_t pair = bfloat16_of(even[0]) | bfloat16_of(even[PANEL]) << 16;
        memcpy(paired + i, &pair, sizeof pair);
    }
    return (linear_weights){weight, paired, take(walk, part, name, "bias", outputs, 0), inputs,
                            outputs};
}

static void take_memory(tensor_walk *walk, const char *part, int width, gru_weights *memory) {
    memory->input = take_linear(walk, part, ".memory.input", width, 3 * width);
    memory->state = take_linear(walk, part, ".memory.state", width, 3 * width);
}

static void take_encoder(tensor_walk *walk, const char *part, int inputs, int width,
                         encoder_weights *encoder) {
    encoder->first = take_linear(walk, part, ".first", inputs, width);
    encoder->second = take_linear(walk, part, ".second", width, width);
    take_memory(walk, part, width, &encoder->memory);
}

static void take_block(tensor_walk *walk, const char *part, int inputs, int width, int outputs,
                       block_weights *block) {
    block->mix = take_linear(walk, part, ".mix", inputs, width);
    block->back = take_linear(walk, part, ".back", width, width);
    block->read = take_linear(walk, part, ".read", width, outputs);
    take_memory(walk, part, width, &block->memory);
}

static void take_layer(tensor_walk *walk, int depth, layer_weights *layer) {
    char part[LONGEST_NAME / 2];
    (void)snprintf(part, sizeof part, "layers.%d", depth);
    layer->roles = take_linear(walk, part, ".roles", NODE_WIDTH, 2 * ROLES * FACTOR_WIDTH);
    (void)snprintf(part, sizeof part, "layers.%d.factor", depth);
    take_block(walk, part, FACTOR_WIDTH + RESIDUAL_FEATURES, FACTOR_WIDTH, FACTOR_OUTPUTS,
               &layer->factor);
    (void)snprintf(part, sizeof part, "layers.%d.node", depth);
    take_block(walk, part, NODE_WIDTH + ROLES * FACTOR_WIDTH + POSE_FEATURES, NODE_WIDTH,
               NODE_OUTPUTS, &layer->node);
}

static void take_network(tensor_walk *walk, dinekf_neurio_weights *weights) {
    weights->imu.input = take_linear(walk, "imu", ".input", WINDOW_WIDTH, 3 * IMU_WIDTH);
    weights->imu.state = take_linear(walk, "imu", ".state", IMU_WIDTH, 3 * IMU_WIDTH);
    take_encoder(walk, "node_encoder", IMU_WIDTH + NODE_FEATURES, NODE_WIDTH,
                 &weights->node_encoder);
    take_encoder(walk, "factor_encoder", FACTOR_FEATURES + 3, FACTOR_WIDTH,
                 &weights->factor_encoder);
    for (int depth = 0; depth < LAYERS; depth++)
        take_layer(walk, depth, &weights->layers[depth]);
    weights->head_own = take_linear(walk, "head", ".own", NODE_WIDTH + HEAD_FEATURES, HEAD_WIDTH);
    weights->head_reference = take_linear(walk, "head", ".reference", NODE_WIDTH, HEAD_WIDTH);
    weights->head_read = take_linear(walk, "head", ".read", HEAD_WIDTH, HEAD_OUTPUTS);
}

static dinekf_status plain_failure(const safetensors *file, dinekf_status status) {
    dinekf_safetensors_fail(file, "%s", dinekf_status_message(status));
    return status;
}

static dinekf_status read_network(safetensors *file, dinekf_neurio_weights **weights) {
    char text[SAFETENSORS_TEXT];
    if (strcmp(dinekf_safetensors_metadata(file, "format", text), FORMAT) != 0) {
        dinekf_safetensors_fail(file, "the metadata's format is not %s", FORMAT);
        return DINEKF_BAD_WEIGHTS;
    }
    const char *version = dinekf_safetensors_metadata(file, "format_version", text);
    if (strcmp(version, FORMAT_VERSION) != 0) {
        dinekf_safetensors_fail(file, "the format_version is '%s', and this release reads %s",
                                version, FORMAT_VERSION);
        return DINEKF_UNSUPPORTED_FORMAT;
    }
    dinekf_neurio_weights counted;
    tensor_walk walk = {0};
    take_network(&walk, &counted);
    dinekf_neurio_weights *loaded = calloc(1, sizeof *loaded + arena_size(&walk.memory));
    if (!loaded)
        return plain_failure(file, DINEKF_NO_MEMORY);
    walk = (tensor_walk){.file = file, .memory = arena_in(loaded + 1)};
    take_network(&walk, loaded);
    if (walk.failed || !dinekf_safetensors_all_taken(file)) {
        free(loaded);
        return DINEKF_BAD_WEIGHTS;
    }
    *weights = loaded;
    return DINEKF_OK;
}

static safetensors reporting_to(char *message, size_t message_size) {
    safetensors file = {.message_size = message_size};
    file.message = message;
    return file;
}

dinekf_status dinekf_neurio_weights_from_memory(const void *data, size_t data_size,
                                                dinekf_neurio_weights **weights, char *message,
                                                size_t message_size) {
    safetensors file = reporting_to(message, message_size);
    if (!data || !weights)
        return plain_failure(&file, DINEKF_NULL_ARGUMENT);
    dinekf_status status = dinekf_safetensors_open(&file, data, data_size);
    status = status ? status : read_network(&file, weights);
    dinekf_safetensors_close(&file);
    return status;
}

dinekf_status dinekf_neurio_weights_default(dinekf_neurio_weights **weights) {
    return dinekf_neurio_weights_from_memory(dinekf_default_weights, dinekf_default_weights_size,
                                             weights, NULL, 0);
}

dinekf_status dinekf_neurio_weights_from_file(const char *path, dinekf_neurio_weights **weights,
                                              char *message, size_t message_size) {
    const safetensors report = reporting_to(message, message_size);
    if (!path || !weights)
        return plain_failure(&report, DINEKF_NULL_ARGUMENT);
    /* Sized for the limit, so that a pipe works too. Only the pages that are read get touched. */
    unsigned char *image = malloc(LARGEST_FILE + 1);
    if (!image)
        return plain_failure(&report, DINEKF_NO_MEMORY);
    FILE *file = fopen(path, "rb");
    const size_t size = file ? fread(image, 1, LARGEST_FILE + 1, file) : 0;
    dinekf_status status = DINEKF_BAD_WEIGHTS;
    if (!file || ferror(file)) {
        status = DINEKF_UNREADABLE_FILE;
        dinekf_safetensors_fail(&report, "cannot read %s: %s", path, strerror(errno));
    } else if (size > LARGEST_FILE) {
        dinekf_safetensors_fail(&report, "%s is over %d MiB", path, LARGEST_FILE >> 20);
    } else {
        status = dinekf_neurio_weights_from_memory(image, size, weights, message, message_size);
    }
    if (file)
        (void)fclose(file);
    free(image);
    return status;
}

void dinekf_neurio_weights_destroy(dinekf_neurio_weights *weights) {
    free(weights);
}
