#include "linalg/covariance.h"

#include <string.h>

#include "linalg/dispatch.h"

/* A constant width lets the compiler keep whole rows in vector registers. */
static inline void project(const covariance *restrict p, const jacobian *restrict h,
                           state_vector *restrict cross, int width) {
    const state_vector *row = p->row, *first = &row[h->extra[0].state],
                       *second = &row[h->extra[1].state];
#pragma GCC unroll 1
    for (int j = 0; j < width; j++)
        cross->at[j] = (h->rotation.x * row[0].at[j] + h->rotation.y * row[1].at[j] +
                        h->rotation.z * row[2].at[j]) +
                       (h->velocity.x * row[3].at[j] + h->velocity.y * row[4].at[j] +
                        h->velocity.z * row[5].at[j]) +
                       ((h->position.x * row[6].at[j] + h->position.y * row[7].at[j] +
                         h->position.z * row[8].at[j]) +
                        (h->extra[0].slope * first->at[j] + h->extra[1].slope * second->at[j]));
    for (int j = width; j < MOST_STATES; j++)
        cross->at[j] = 0;
}

PER_CPU static real project_any(const covariance *p, const jacobian *h, state_vector *cross) {
    if (p->size <= NARROW_ROW)
        project(p, h, cross, NARROW_ROW);
    else
        project(p, h, cross, MOST_STATES);
    return jacobian_apply(h, cross);
}

real dinekf_covariance_project(const covariance *p, const jacobian *h, state_vector *cross) {
    return project_any(p, h, cross);
}

/* Both factors carry the root, so that entries (i, j) and (j, i) round alike. */
static inline void add_outer(covariance *restrict p, const state_vector *restrict v, real factor,
                             int width) {
    const real root = real_sqrt(real_abs(factor)), signed_root = factor < 0 ? -root : root;
    state_vector scaled;
#pragma GCC unroll 1
    for (int j = 0; j < width; j++)
        scaled.at[j] = root * v->at[j];
    const int size = p->size;
    for (int i = 0; i < size; i++) {
        const real left = signed_root * v->at[i];
#pragma GCC unroll 3
        for (int j = 0; j < width; j++)
            p->row[i].at[j] += left * scaled.at[j];
    }
}

PER_CPU static void add_outer_any(covariance *p, const state_vector *v, real factor) {
    if (p->size <= NARROW_ROW)
        add_outer(p, v, factor, NARROW_ROW);
    else
        add_outer(p, v, factor, MOST_STATES);
}

void dinekf_covariance_add_outer(covariance *p, const state_vector *v, real factor) {
    add_outer_any(p, v, factor);
}

PER_CPU static void scale(covariance *p, real factor) {
    const int size = p->size;
    for (int i = 0; i < size; i++)
#pragma GCC unroll 3
        for (int j = 0; j < MOST_STATES; j++)
            p->row[i].at[j] *= factor;
}

void dinekf_covariance_scale(covariance *p, real factor) {
    scale(p, factor);
}

void dinekf_covariance_copy(covariance *to, const covariance *from) {
    memcpy(to->row, from->row, (size_t)from->size * sizeof *from->row);
    to->size = from->size;
}

/* The three states from `first` become kept * themselves + added * rotation. */
static void substitute(covariance *p, int first, mat3 kept, mat3 added) {
    for (int i = 0; i < p->size; i++) {
        real *row = p->row[i].at;
        vec3_put(vec3_add(mat3_apply(kept, vec3_at(row + first)), mat3_apply(added, vec3_at(row))),
                 row + first);
    }
    const mat3 corner = mat3_add(mat3_mul(kept, covariance_block(p, first, first)),
                                 mat3_mul(added, covariance_block(p, STATE_ROTATION, first)));
    for (int i = 0; i < p->size; i++)
        for (int j = first; j < first + 3; j++)
            p->row[j].at[i] = p->row[i].at[j];
    covariance_set_block(p, first, first, corner);
}

void dinekf_covariance_shear(covariance *p, int first, vec3 lever) {
    substitute(p, first, mat3_diagonal(1), mat3_skew(lever));
}

void dinekf_covariance_map(covariance *p, int first, const mat3 *map) {
    substitute(p, first, *map, mat3_diagonal(0));
}

void dinekf_covariance_reset(covariance *p, int first, int count, real variance) {
    for (int i = first; i < first + count; i++) {
        p->row[i] = (state_vector){{0}};
        for (int j = 0; j < p->size; j++)
            p->row[j].at[i] = 0;
        p->row[i].at[i] = variance;
    }
}
