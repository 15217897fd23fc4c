/* Passes every public struct at exactly this header's size. test_embedding.py links it with a
 * library whose structs have grown, under AddressSanitizer. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "dinekf/dinekf.h"

#define EXPECT(condition)                                                                          \
    if (!(condition))                                                                              \
    exit(printf("not so: %s\n", #condition) > 0)

static const double STILL[3] = {0}, UP[3] = {0, 0, 9.81}, EAST[3] = {1, 0, 0};

static void use_filter(void) {
    const dinekf_filter_capacity capacity = {sizeof capacity, .anchors = 1};
    const dinekf_start start = {sizeof start, .position = {3}, .quaternion = {0, 0, 0, 1}};
    dinekf_setting setting = {.size = sizeof setting};
    dinekf_outcome outcome = {.size = sizeof outcome};
    dinekf_estimate estimate = {.size = sizeof estimate};
    dinekf_health health = {.size = sizeof health};
    dinekf_link link = {.size = sizeof link};
    dinekf_filter *filter;
    EXPECT(!dinekf_filter_describe_setting(0, &setting) && setting.default_value > 0);
    EXPECT(!dinekf_filter_create(1, &capacity, &filter) && !dinekf_filter_start(filter, &start));
    EXPECT(!dinekf_filter_set_anchor(filter, 7, EAST));
    EXPECT(dinekf_filter_set_anchor(filter, 8, EAST) == DINEKF_CAPACITY_EXCEEDED);
    EXPECT(!dinekf_filter_add_imu(filter, 0, STILL, UP));
    EXPECT(!dinekf_filter_add_range(filter, 0, 1, 7, 2, 0.1, &outcome) &&
           outcome.verdict == DINEKF_USED);
    EXPECT(!dinekf_filter_estimate(filter, &estimate) && fabs(estimate.position[0] - 3) < 0.01);
    EXPECT(!dinekf_filter_health(filter, &health) && health.links == 1);
    EXPECT(!dinekf_filter_link(filter, 0, &link) && link.far_radio == 7);
    EXPECT(estimate.size == sizeof estimate && link.size == sizeof link);
    dinekf_filter_destroy(filter);
}

static void use_team_handles(void) {
    const dinekf_joint_capacity capacity = {sizeof capacity, .robots = 1};
    dinekf_neurio_pose pose = {.size = sizeof pose};
    dinekf_neurio_inputs inputs = {.size = sizeof inputs};
    dinekf_neurio *stream;
    EXPECT(dinekf_joint_size(&capacity) > 0 &&
           dinekf_joint_size(&capacity) < dinekf_joint_size(NULL));
    EXPECT(!dinekf_neurio_create(NULL, 2, 2, &stream));
    EXPECT(!dinekf_neurio_add_imu(stream, 0, 5, STILL, UP) && !dinekf_neurio_step(stream, 0, 5));
    EXPECT(!dinekf_neurio_estimate(stream, 5, &pose) && pose.reference == 5);
    EXPECT(!dinekf_neurio_last_inputs(stream, &inputs) && inputs.node_count == 1);
    dinekf_neurio_destroy(stream);
}

int main(void) {
    use_filter();
    use_team_handles();
    puts("ok");
    return 0;
}
