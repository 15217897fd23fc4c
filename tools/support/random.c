#include "support/random.h"

#include <math.h>

uint64_t random_bits(random_source *source) {
    uint64_t bits = source->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

random_source random_seeded(uint64_t seed) {
    random_source scrambler = {.state = seed};
    return (random_source){.state = random_bits(&scrambler)};
}

double random_uniform(random_source *source, double least, double most) {
    return least + (most - least) * (double)(random_bits(source) >> 11) * 0x1p-53;
}

/* Marsaglia's polar method yields two values at a time. */
double random_normal(random_source *source, double sigma) {
    source->has_spare = !source->has_spare;
    if (!source->has_spare)
        return sigma * source->spare_normal;
    double x, y, squared;
    do {
        x = random_uniform(source, -1, 1);
        y = random_uniform(source, -1, 1);
        squared = x * x + y * y;
    } while (squared >= 1 || squared == 0);
    const double scale = sqrt(-2 * log(squared) / squared);
    source->spare_normal = y * scale;
    return sigma * x * scale;
}

bool random_chance(random_source *source, double probability) {
    return random_uniform(source, 0, 1) < probability;
}

void random_direction(random_source *source, int dimensions, double *direction) {
    double squared = 0;
    for (int i = 0; i < dimensions; i++) {
        direction[i] = random_normal(source, 1);
        squared += direction[i] * direction[i];
    }
    for (int i = 0; i < dimensions; i++)
        direction[i] /= sqrt(squared);
}
