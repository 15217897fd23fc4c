#include "flight.h"

#include <stdlib.h>
#include <string.h>

#include "support/geometry.h"
#include "support/motion.h"
#include "timing.h"

flight flight_make(uint64_t seed, int cycles, int staggered) {
    random_source random = random_seeded(seed);
    const motion path = motion_wandering(&random, (double[]){0, 0, 2.5});
    const motion_state first = motion_at(&path, 0);
    flight f = {{{-5, -5, 0}, {5, -5, 5}, {5, 5, 0}, {-5, 5, 5}},
                .cycles = calloc((size_t)cycles, sizeof *f.cycles),
                .count = cycles};
    require(f.cycles, "out of memory");
    memcpy(f.position, first.position, sizeof f.position);
    memcpy(f.velocity, first.velocity, sizeof f.velocity);
    memcpy(f.quaternion, first.quaternion, sizeof f.quaternion);
    for (int a = 0; a < FLIGHT_ANCHORS; a++)
        f.range_ns[a] =
            staggered ? (2 * a + 1) * SAMPLE_NS + SAMPLE_NS / 3 : (CYCLE_SAMPLES - 1) * SAMPLE_NS;
    for (int c = 0; c < cycles; c++) {
        flight_cycle *cycle = &f.cycles[c];
        for (int k = 0; k < CYCLE_SAMPLES; k++) {
            const motion_state state = motion_at(&path, 0.1 * c + 0.01 * k);
            for (int i = 0; i < 3; i++) {
                cycle->gyro[k][i] = state.gyro[i] + 3e-3 + random_normal(&random, 0.02);
                cycle->accel[k][i] = state.accel[i] + 0.05 + random_normal(&random, 0.2);
                cycle->position[i] = state.position[i];
            }
        }
        for (int a = 0; a < FLIGHT_ANCHORS; a++) {
            const motion_state state = motion_at(&path, 0.1 * c + (double)f.range_ns[a] * 1e-9);
            cycle->ranges[a] =
                fabs(distance3(state.position, f.anchors[a]) + random_normal(&random, 0.05));
        }
    }
    return f;
}
