/* Seeded random numbers (SplitMix64), the same on every platform. */
#ifndef DINEKF_TOOLS_RANDOM_H
#define DINEKF_TOOLS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
    double spare_normal;
    bool has_spare;
} random_source;

/* Nearby seeds give unrelated sequences. */
random_source random_seeded(uint64_t seed);
uint64_t random_bits(random_source *source);
double random_uniform(random_source *source, double least, double most);
double random_normal(random_source *source, double sigma);
bool random_chance(random_source *source, double probability);

/* A unit vector, uniform on the sphere. With four dimensions it is a uniform quaternion. */
void random_direction(random_source *source, int dimensions, double *direction);

#endif
