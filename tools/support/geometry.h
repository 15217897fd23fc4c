/* The little vector algebra that the tools need beyond the public Lie functions. */
#ifndef DINEKF_TOOLS_GEOMETRY_H
#define DINEKF_TOOLS_GEOMETRY_H

#include <math.h>

#define HALF_TURN 3.14159265358979323846
#define DEGREES_PER_RADIAN (180 / HALF_TURN)
#define STANDARD_GRAVITY 9.81

static inline double dot3(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void subtract3(const double a[3], const double b[3], double difference[3]) {
    for (int i = 0; i < 3; i++)
        difference[i] = a[i] - b[i];
}

static inline double distance3(const double a[3], const double b[3]) {
    double difference[3];
    subtract3(a, b, difference);
    return sqrt(dot3(difference, difference));
}

/* out = rotation v; out may be v. */
static inline void rotate3(const double rotation[9], const double v[3], double out[3]) {
    const double copy[3] = {v[0], v[1], v[2]};
    for (int i = 0; i < 3; i++)
        out[i] = dot3(rotation + 3 * i, copy);
}

/* out = rotation' v; out may be v. */
static inline void unrotate3(const double rotation[9], const double v[3], double out[3]) {
    const double copy[3] = {v[0], v[1], v[2]};
    for (int i = 0; i < 3; i++)
        out[i] = rotation[i] * copy[0] + rotation[3 + i] * copy[1] + rotation[6 + i] * copy[2];
}

#endif
