/* One robot at rest among four anchors finds its position. */
#include <dinekf/dinekf.h>
#include <stdio.h>

int main(void) {
    enum { ROBOT = 100 };
    const double anchors[4][3] = {{0, 0, 0}, {8, 0, 3}, {8, 6, 0}, {0, 6, 3}};
    const double ranges[4] = {3.742, 5.745, 6.481, 5.385}; /* from (3, 2, 1) */
    const double gyro[3] = {0, 0, 0}, accel[3] = {0, 0, 9.81};

    dinekf_filter *filter;
    if (dinekf_filter_create(ROBOT, NULL, &filter) != DINEKF_OK)
        return 1;
    for (uint32_t i = 0; i < 4; i++)
        dinekf_filter_set_anchor(filter, i, anchors[i]);

    for (uint32_t step = 0; step < 200; step++) {
        const int64_t time_ns = step * INT64_C(10000000);
        const uint32_t anchor = step % 4;
        dinekf_filter_add_imu(filter, time_ns, gyro, accel);
        dinekf_filter_add_range(filter, time_ns, ROBOT, anchor, ranges[anchor],
                                DINEKF_DEFAULT_SIGMA, NULL);
    }

    dinekf_estimate estimate = {.size = sizeof estimate};
    const dinekf_status status = dinekf_filter_estimate(filter, &estimate);
    if (status == DINEKF_OK)
        printf("at %.2f %.2f %.2f\n", estimate.position[0], estimate.position[1],
               estimate.position[2]);
    else
        puts(dinekf_status_message(status));
    dinekf_filter_destroy(filter);
    return status;
}
