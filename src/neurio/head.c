/* The shared head: a small correction to each voted pose, and two variances. */
#include "neurio/network.h"

#define REACH REAL(0.3) /* of a unit output, in prior sigmas */

typedef struct {
    real position, rotation;
} variances;

/* What the two nodes' own covariances suggest. The head learns the factor that makes it true. */
static variances prior_variances(const node_pose *pose, const node_pose *reference,
                                 const node_input *input, real squared_distance) {
    /* Errors add up along the way, which is as long as the hops in a chain and longer in a mesh. */
    const real steps = real_sqrt((real)*input->hops * (real)*input->rank);
    const real cut_off = square((real)*input->cut_off);
    const real swing = (block_spread(reference, TURN) + REAL(5e-7)) * squared_distance * 2 / 3;
    const real moved = block_spread(pose, MOVE) + block_spread(reference, MOVE) + REAL(1e-5);
    const real turned = block_spread(pose, TURN) + block_spread(reference, TURN) + REAL(1e-6);
    return (variances){(moved + swing) * steps + REAL(1e-3) * square(cut_off),
                       turned * steps + REAL(1e-5) * cut_off};
}

static vec3 guarded_unit(vec3 v) {
    return vec3_scale(v, 1 / real_sqrt(vec3_dot(v, v) + REAL(1e-12)));
}

/* The continuous 6-D representation: Gram-Schmidt on two columns near the identity's. */
static mat3 rotation_from_columns(const float columns[6], real reach) {
    const vec3 x = guarded_unit(vec3_add_scaled(vec3_axis(0), vec3_from_floats(columns), reach));
    const vec3 second = vec3_add_scaled(vec3_axis(1), vec3_from_floats(columns + 3), reach);
    const vec3 y = guarded_unit(vec3_add_scaled(second, x, -vec3_dot(second, x)));
    return mat3_transpose((mat3){{x, y, vec3_cross(x, y)}});
}

/* Starts the estimate with the voted offset in the team's frame, and the prior variances. */
static void write_features(neurio_estimate *estimate, const node_pose *pose,
                           const node_pose *reference, const node_input *input, float *features) {
    const vec3 offset = vec3_sub(pose->position, reference->position);
    const real squared_distance = vec3_dot(offset, offset);
    const variances prior = prior_variances(pose, reference, input, squared_distance);
    *estimate =
        (neurio_estimate){.position = offset,
                          .velocity = mat3_apply_transposed(
                              reference->rotation, vec3_sub(pose->velocity, reference->velocity)),
                          .gyro_bias = pose->gyro_bias,
                          .accel_bias = pose->accel_bias,
                          .position_variance = prior.position,
                          .rotation_variance = prior.rotation};
    features[0] = log_feature(prior.position, REAL(0.01));
    features[1] = log_feature(prior.rotation, REAL(0.002));
    features[2] = (float)squash(squared_distance / 25);
    features[3] = 1 - 1 / *input->hops;
}

/* Corrections are in the node's own canonical frame, the only frame that its token knows. */
static void correct(neurio_estimate *estimate, const node_pose *pose, const node_pose *reference,
                    const node_input *input, const float *output) {
    const mat3 from_canonical = mat3_transpose(canonical_view(pose->rotation, input));
    const real turn_reach = REACH * real_min(real_sqrt(estimate->rotation_variance), REAL(0.1));
    const real move_reach = REACH * real_min(real_sqrt(estimate->position_variance), 1);
    const mat3 turn =
        mat3_congruence(from_canonical, rotation_from_columns(output + HEAD_ROTATION, turn_reach));
    const vec3 move = mat3_apply(from_canonical, vec3_from_floats(output + HEAD_TRANSLATION));
    const mat3 back = mat3_transpose(reference->rotation);
    estimate->rotation = mat3_mul(back, mat3_mul(turn, pose->rotation));
    estimate->position = mat3_apply(back, vec3_add_scaled(estimate->position, move, move_reach));
    estimate->position_variance *= gain_of(output[HEAD_VARIANCES]);
    estimate->rotation_variance *= gain_of(output[HEAD_VARIANCES + 1]);
}

static bool is_sound(const neurio_estimate *estimate) {
    return estimate->position_variance > 0 && estimate->rotation_variance > 0 &&
           isfinite(vec3_norm(estimate->position) + vec3_norm(estimate->velocity) +
                    mat3_determinant(estimate->rotation) + estimate->position_variance +
                    estimate->rotation_variance);
}

bool dinekf_network_read_out(neurio_network *network, const dinekf_neurio_weights *weights,
                             const neurio_frame *frame, const layer_kernels *kernels) {
    tile_scratch *scratch = network->scratch;
    const node_ballot *ballots = network->team.ballots;
    const node_pose *reference = ballots[frame->reference_node].prior;
    float from_reference[HEAD_WIDTH];
    kernels->normalise(network->node_tokens[frame->reference_node], 1, NODE_WIDTH, scratch->normal,
                       NODE_WIDTH);
    kernels->linear(&weights->head_reference, 1, scratch->normal, from_reference);

    bool sound = true;
    for (uint32_t first = 0; first < frame->node_count; first += TILE_ROWS) {
        const int rows = tile_rows(first, frame->node_count);
        kernels->normalise(network->node_tokens[first], rows, NODE_WIDTH, scratch->input,
                           weights->head_own.inputs);
        for (int row = 0; row < rows; row++) {
            const uint32_t i = first + (uint32_t)row;
            float *input = scratch->input + row * weights->head_own.inputs;
            write_features(&network->estimates[i], ballots[i].prior, reference, &frame->nodes[i],
                           input + NODE_WIDTH);
        }
        kernels->linear(&weights->head_own, rows, scratch->input, scratch->hidden);
        for (int row = 0; row < rows; row++)
            for (int i = 0; i < HEAD_WIDTH; i++)
                scratch->hidden[row * HEAD_WIDTH + i] += from_reference[i];
        kernels->gelu(scratch->hidden, rows * HEAD_WIDTH);
        kernels->read_out(&weights->head_read, rows, scratch->hidden, scratch->outputs[0]);
        for (int row = 0; row < rows; row++) {
            const uint32_t i = first + (uint32_t)row;
            correct(&network->estimates[i], ballots[i].prior, reference, &frame->nodes[i],
                    scratch->outputs[row]);
            sound &= is_sound(&network->estimates[i]);
        }
    }
    network->estimates[frame->reference_node] =
        (neurio_estimate){.rotation = mat3_diagonal(1),
                          .gyro_bias = reference->gyro_bias,
                          .accel_bias = reference->accel_bias};
    return sound;
}
