/* The input that every filter in the benchmark gets: cycles of ten IMU samples and four ranges. */
#ifndef DINEKF_BENCH_FLIGHT_H
#define DINEKF_BENCH_FLIGHT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CYCLE_SAMPLES = 10, FLIGHT_ANCHORS = 4, SAMPLE_NS = 10000000 };

typedef struct {
    double gyro[CYCLE_SAMPLES][3], accel[CYCLE_SAMPLES][3];
    double ranges[FLIGHT_ANCHORS];
    double position[3]; /* the truth at the last sample, to check the filters by */
} flight_cycle;

typedef struct {
    double anchors[FLIGHT_ANCHORS][3];
    double position[3], velocity[3], quaternion[4]; /* at the first sample */
    int64_t range_ns[FLIGHT_ANCHORS];               /* each range's time into its cycle */
    flight_cycle *cycles;
    int count;
} flight;

/* With `staggered`, each range falls between two IMU samples; else all come with the last. */
flight flight_make(uint64_t seed, int cycles, int staggered);

/* The peer: a dense 15-state invariant filter in Eigen. Sets its last position. */
void eigen_filter_run(const flight *input, double position[3]);

#ifdef __cplusplus
}
#endif

#endif
