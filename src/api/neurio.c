/* The stream's handle: its memory, its settings and the checks on what enters it. */
#include "dinekf/dinekf.h"

#include <stdlib.h>

#include "api/checks.h"
#include "api/settings.h"
#include "api/sized.h"
#include "lie/so3.h"
#include "neurio/graph.h"
#include "neurio/network.h"

#define LARGEST_RATE 100.0   /* rad/s */
#define LARGEST_FORCE 2000.0 /* m/s^2 */
#define UNIT_TOLERANCE 0.01
#define UNPLACED_POSITION_VARIANCE REAL(1e8)

typedef struct {
    real placed_position_sigma, placed_rotation_sigma;
    real threads, vector_bits, bfloat16, max_neighbours;
} neurio_settings;

static const setting_row SETTING_ROWS[] = {
    SETTING_ROW(
        neurio_settings, placed_position_sigma, "m", 0.5, 1e-3, 1e3, 0,
        "A robot counts as placed while each axis of its position has a sigma within this."),
    SETTING_ROW(
        neurio_settings, placed_rotation_sigma, "rad", 0.15, 1e-4, 1, 0,
        "A robot counts as placed while each axis of its rotation has a sigma within this."),
    SETTING_ROW(neurio_settings, threads, "", 1, 1, MOST_SHARDS, SETTING_WHOLE,
                "The most threads for a large frame. The results are the same for any number."),
    SETTING_ROW(
        neurio_settings, max_neighbours, "", 0, 0, DINEKF_NEURIO_MAX_ROBOTS, SETTING_WHOLE,
        "The most links that a frame uses from each observer but the reference, or 0 for all."),
    SETTING_ROW(
        neurio_settings, bfloat16, "", 1, 0, 1, SETTING_WHOLE,
        "1 takes the large products in bfloat16 where the processor can; 0 takes them in float."),
    SETTING_ROW(neurio_settings, vector_bits, "", 512, 128, 512, SETTING_WHOLE,
                "The widest vectors that the layers may use: 128, 256 (AVX2) or 512 (AVX-512)."),
};
static const setting_table SETTINGS = {SETTING_ROWS, sizeof SETTING_ROWS / sizeof *SETTING_ROWS};

struct dinekf_neurio {
    const dinekf_neurio_weights *weights;
    void *allocation;
    neurio_settings settings;
    neurio_graph graph;
    neurio_frame frame;
    neurio_network network;
};

static void lay_out(dinekf_neurio *stream, arena *memory, size_t robots, size_t links) {
    arena_take(memory, 1, sizeof *stream);
    dinekf_graph_lay_out(&stream->graph, memory, (uint32_t)robots, (uint32_t)links);
    dinekf_frame_lay_out(&stream->frame, memory, (uint32_t)robots, (uint32_t)links);
    dinekf_network_lay_out(&stream->network, memory, (uint32_t)robots, (uint32_t)links);
}

size_t dinekf_neurio_size(size_t max_robots, size_t max_links) {
    if (max_robots == 0 || max_robots > DINEKF_NEURIO_MAX_ROBOTS ||
        max_links > DINEKF_NEURIO_MAX_LINKS)
        return 0;
    dinekf_neurio measured;
    arena memory = {0};
    lay_out(&measured, &memory, max_robots, max_links);
    return arena_size(&memory);
}

dinekf_status dinekf_neurio_init(void *memory, size_t bytes, const dinekf_neurio_weights *weights,
                                 size_t max_robots, size_t max_links, dinekf_neurio **stream) {
    if (!memory || !stream)
        return DINEKF_NULL_ARGUMENT;
    const size_t needed = dinekf_neurio_size(max_robots, max_links);
    if (needed == 0)
        return DINEKF_OUT_OF_BOUNDS;
    if (bytes < needed)
        return DINEKF_BUFFER_TOO_SMALL;
    arena block = arena_in(memory);
    *stream = (dinekf_neurio *)block.block;
    **stream = (dinekf_neurio){.weights = weights};
    lay_out(*stream, &block, max_robots, max_links);
    dinekf_settings_reset(SETTINGS, &(*stream)->settings);
    return dinekf_neurio_reset(*stream);
}

dinekf_status dinekf_neurio_create(const dinekf_neurio_weights *weights, size_t max_robots,
                                   size_t max_links, dinekf_neurio **stream) {
    if (!stream)
        return DINEKF_NULL_ARGUMENT;
    const size_t size = dinekf_neurio_size(max_robots, max_links);
    if (size == 0)
        return DINEKF_OUT_OF_BOUNDS;
    void *memory = malloc(size);
    if (!memory)
        return DINEKF_NO_MEMORY;
    const dinekf_status status =
        dinekf_neurio_init(memory, size, weights, max_robots, max_links, stream);
    if (status)
        free(memory);
    else
        (*stream)->allocation = memory;
    return status;
}

void dinekf_neurio_destroy(dinekf_neurio *stream) {
    if (stream)
        free(stream->allocation);
}

dinekf_status dinekf_neurio_reset(dinekf_neurio *stream) {
    if (!stream)
        return DINEKF_NULL_ARGUMENT;
    dinekf_graph_clear(&stream->graph);
    stream->frame.node_count = stream->frame.factor_count = 0;
    return DINEKF_OK;
}

dinekf_status dinekf_neurio_set(dinekf_neurio *stream, const char *name, double value) {
    return stream ? dinekf_settings_set(SETTINGS, &stream->settings, false, name, value)
                  : DINEKF_NULL_ARGUMENT;
}

dinekf_status dinekf_neurio_get(const dinekf_neurio *stream, const char *name, double *value) {
    return stream ? dinekf_settings_get(SETTINGS, &stream->settings, name, value)
                  : DINEKF_NULL_ARGUMENT;
}

dinekf_status dinekf_neurio_describe_setting(size_t index, dinekf_setting *setting) {
    return dinekf_settings_describe(SETTINGS, index, setting);
}

static dinekf_status check_lever_arm(const double lever_arm[3]) {
    return lever_arm ? check_vector(lever_arm, LONGEST_LEVER_ARM) : DINEKF_OK;
}

dinekf_status dinekf_neurio_add_imu(dinekf_neurio *stream, int64_t time_ns, uint32_t robot,
                                    const double gyro[3], const double accel[3]) {
    dinekf_status status = stream ? check_vector(gyro, LARGEST_RATE) : DINEKF_NULL_ARGUMENT;
    status = status ? status : check_vector(accel, LARGEST_FORCE);
    if (status)
        return status == DINEKF_OUT_OF_BOUNDS ? DINEKF_BAD_IMU : status;
    track_sample sample = {.time_ns = time_ns};
    vec3_to_floats(vec3_load(gyro), sample.gyro);
    vec3_to_floats(vec3_load(accel), sample.accel);
    return dinekf_graph_add_imu(&stream->graph, robot, &sample);
}

dinekf_status dinekf_neurio_add_bearing(dinekf_neurio *stream, int64_t time_ns, uint32_t from,
                                        uint32_t to, const double direction[3]) {
    if (!stream || !direction)
        return DINEKF_NULL_ARGUMENT;
    if (!all_finite(direction, 3))
        return DINEKF_NOT_FINITE;
    if (check_vector(direction, 2) ||
        fabs((double)vec3_norm(vec3_load(direction)) - 1) > UNIT_TOLERANCE)
        return DINEKF_BAD_DIRECTION;
    return dinekf_graph_add_measurement(&stream->graph, BEARING, time_ns, from, to,
                                        vec3_unit(vec3_load(direction)));
}

/* Null unless the last frame gave the robot a pose. */
static const neurio_estimate *estimate_of(const dinekf_neurio *stream, uint32_t id) {
    const uint32_t slot = dinekf_slots_find(&stream->graph.robot_slots, id);
    if (slot == NO_SLOT || !stream->weights)
        return NULL;
    const graph_robot *robot = &stream->graph.robots[slot];
    return robot->member && *stream->frame.nodes[stream->frame.reference_node].member != 0
               ? &stream->network.estimates[robot->node]
               : NULL;
}

static vec3 radio_position(const neurio_estimate *robot, const double lever_arm[3]) {
    return lever_arm ? vec3_add(robot->position, mat3_apply(robot->rotation, vec3_load(lever_arm)))
                     : robot->position;
}

/* How much further apart the radios were than the IMUs, at the last frame. */
static real lever_arm_excess(const neurio_estimate *from, const double from_lever_arm[3],
                             const neurio_estimate *to, const double to_lever_arm[3]) {
    if (!from || !to)
        return 0;
    return vec3_norm(
               vec3_sub(radio_position(to, to_lever_arm), radio_position(from, from_lever_arm))) -
           vec3_norm(vec3_sub(to->position, from->position));
}

dinekf_status dinekf_neurio_add_range(dinekf_neurio *stream, int64_t time_ns, uint32_t from,
                                      uint32_t to, double range, const double from_lever_arm[3],
                                      const double to_lever_arm[3]) {
    if (!stream)
        return DINEKF_NULL_ARGUMENT;
    if (!isfinite(range))
        return DINEKF_NOT_FINITE;
    if (range < 0 || range > LONGEST_RANGE)
        return DINEKF_BAD_RANGE;
    dinekf_status status = check_lever_arm(from_lever_arm);
    status = status ? status : check_lever_arm(to_lever_arm);
    if (status)
        return status;
    real distance = (real)range;
    if (from_lever_arm || to_lever_arm)
        distance -= lever_arm_excess(estimate_of(stream, from), from_lever_arm,
                                     estimate_of(stream, to), to_lever_arm);
    return dinekf_graph_add_measurement(&stream->graph, RANGE, time_ns, from, to,
                                        (vec3){real_max(distance, 0), 0, 0});
}

dinekf_status dinekf_neurio_remove_robot(dinekf_neurio *stream, uint32_t robot) {
    if (!stream)
        return DINEKF_NULL_ARGUMENT;
    const uint32_t slot = dinekf_slots_find(&stream->graph.robot_slots, robot);
    if (slot == NO_SLOT)
        return DINEKF_UNKNOWN_ID;
    dinekf_graph_remove_robot(&stream->graph, slot);
    return DINEKF_OK;
}

dinekf_status dinekf_neurio_step(dinekf_neurio *stream, int64_t time_ns, uint32_t reference) {
    if (!stream)
        return DINEKF_NULL_ARGUMENT;
    const dinekf_status status = dinekf_frame_prepare(
        &stream->frame, &stream->graph, time_ns, reference,
        (uint32_t)stream->settings.max_neighbours, (uint32_t)stream->settings.threads);
    if (status || !stream->weights)
        return status;
    const neurio_settings *settings = &stream->settings;
    const layer_kernels *kernels =
        dinekf_choose_kernels((int)settings->vector_bits, settings->bfloat16 != 0);
    if (!dinekf_network_run(&stream->network, stream->weights, &stream->frame, kernels,
                            (uint32_t)settings->threads))
        for (uint32_t i = 0; i < stream->frame.node_count; i++)
            stream->graph.robots[stream->frame.node_slots[i]].member = false;
    return DINEKF_OK;
}

static void write_pose(dinekf_neurio_pose *pose, const neurio_estimate *estimate) {
    const quat q = dinekf_rotation_to_quat(&estimate->rotation);
    vec3_store(estimate->position, pose->position);
    vec3_store(q.axis, pose->quaternion);
    pose->quaternion[3] = (double)q.w;
    mat3_store(mat3_diagonal(estimate->position_variance), pose->position_covariance);
    mat3_store(mat3_diagonal(estimate->rotation_variance), pose->rotation_covariance);
    vec3_store(estimate->velocity, pose->velocity);
    vec3_store(estimate->gyro_bias, pose->gyro_bias);
    vec3_store(estimate->accel_bias, pose->accel_bias);
}

dinekf_status dinekf_neurio_estimate(const dinekf_neurio *stream, uint32_t robot,
                                     dinekf_neurio_pose *pose) {
    if (!stream)
        return DINEKF_NULL_ARGUMENT;
    const dinekf_status status = sized_check(pose, SIZE_THROUGH(dinekf_neurio_pose, accel_bias));
    if (status)
        return status;
    const uint32_t slot = dinekf_slots_find(&stream->graph.robot_slots, robot);
    if (slot == NO_SLOT)
        return DINEKF_UNKNOWN_ID;
    if (stream->graph.robots[slot].node == NO_SLOT)
        return DINEKF_NOT_READY;

    dinekf_neurio_pose full = {.size = sizeof full,
                               .time_ns = stream->graph.frame_ns,
                               .reference = stream->frame.robots[stream->frame.reference_node]};
    const neurio_estimate *estimate = estimate_of(stream, robot);
    if (estimate) {
        const neurio_settings *limits = &stream->settings;
        const bool sure = estimate->position_variance <= square(limits->placed_position_sigma) &&
                          estimate->rotation_variance <= square(limits->placed_rotation_sigma);
        full.placement = sure ? DINEKF_NEURIO_PLACED : DINEKF_NEURIO_ROUGH;
        write_pose(&full, estimate);
    } else {
        write_pose(&full, &(neurio_estimate){.rotation = mat3_diagonal(1),
                                             .position_variance = UNPLACED_POSITION_VARIANCE,
                                             .rotation_variance = square(REAL_PI)});
    }
    sized_copy(pose, &full);
    return DINEKF_OK;
}

#define QUOTED(text) #text
#define FIELD_TEXT(name, count) #name ":" QUOTED(count) " "

dinekf_status dinekf_neurio_last_inputs(const dinekf_neurio *stream, dinekf_neurio_inputs *inputs) {
    if (!stream)
        return DINEKF_NULL_ARGUMENT;
    const dinekf_status status = sized_check(inputs, SIZE_THROUGH(dinekf_neurio_inputs, ends));
    if (status)
        return status;
    const neurio_frame *frame = &stream->frame;
    const dinekf_neurio_inputs full = {.size = sizeof full,
                                       .node_count = frame->node_count,
                                       .factor_count = frame->factor_count,
                                       .node_width = sizeof(node_input) / sizeof(float),
                                       .factor_width = sizeof(factor_input) / sizeof(float),
                                       .node_layout = NODE_FIELDS(FIELD_TEXT),
                                       .factor_layout = FACTOR_FIELDS(FIELD_TEXT),
                                       .nodes = (const float *)frame->nodes,
                                       .factors = (const float *)frame->factors,
                                       .robots = frame->robots,
                                       .ends = (const uint32_t *)frame->ends};
    sized_copy(inputs, &full);
    return DINEKF_OK;
}
