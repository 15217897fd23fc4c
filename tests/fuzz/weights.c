/* Any bytes as a weights file, and as edits of the built-in one. What loads must also run. */
#include "neurio/weights.h"
#include "fuzz.h"

static void load_and_run(const uint8_t *image, size_t size) {
    dinekf_neurio_weights *weights;
    dinekf_neurio *stream;
    char message[40] = "";
    if (dinekf_neurio_weights_from_memory(image, size, &weights, message, sizeof message)) {
        INSIST(*message);
        return;
    }
    INSIST(!dinekf_neurio_create(weights, 2, 2, &stream));
    for (int64_t time_ns = 0; time_ns < 120000000; time_ns += 40000000) {
        for (uint32_t robot = 0; robot < 2; robot++)
            dinekf_neurio_add_imu(stream, time_ns, robot, (double[3]){0}, (double[]){0, 0, 9.81});
        dinekf_neurio_add_bearing(stream, time_ns, 0, 1, (double[]){1, 0, 0});
        dinekf_neurio_add_range(stream, time_ns, 0, 1, 2, NULL, NULL);
        dinekf_neurio_pose pose = {.size = sizeof pose};
        INSIST(!dinekf_neurio_step(stream, time_ns, 0) &&
               !dinekf_neurio_estimate(stream, 1, &pose));
        INSIST(isfinite(pose.position[0] + pose.quaternion[3] + pose.position_covariance[0]));
    }
    dinekf_neurio_destroy(stream);
    dinekf_neurio_weights_destroy(weights);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { EDIT_BYTES = 4 };
    if (size == 0 || data[0] != 0xFF) {
        load_and_run(data, size);
        return 0;
    }
    const size_t header = 8 + dinekf_default_weights[0] + 256U * dinekf_default_weights[1];
    uint8_t *image = malloc(dinekf_default_weights_size);
    INSIST(image);
    memcpy(image, dinekf_default_weights, dinekf_default_weights_size);
    for (size_t i = 1; i + EDIT_BYTES <= size; i += EDIT_BYTES) {
        const size_t place = data[i] | (size_t)data[i + 1] << 8 | (size_t)data[i + 2] << 16;
        image[place % (data[i + 2] & 0x80 ? dinekf_default_weights_size : header)] = data[i + 3];
    }
    load_and_run(image, dinekf_default_weights_size - (size % EDIT_BYTES == 0 ? size : 0));
    free(image);
    return 0;
}
