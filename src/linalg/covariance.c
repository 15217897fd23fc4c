#include "linalg/covariance.h"

#include <string.h>

#include "linalg/dispatch.h"

PER_CPU static real project(const covariance *p, const jacobian *h, state_vector *cross) {
    return covariance_project(p, h, cross);
}

real dinekf_covariance_project(const covariance *p, const jacobian *h, state_vector *cross) {
    return project(p, h, cross);
}

PER_CPU static void add_outer(covariance *p, const state_vector *v, real factor) {
    covariance_add_outer(p, v, factor);
}

void dinekf_covariance_add_outer(covariance *p, const state_vector *v, real factor) {
    add_outer(p, v, factor);
}

PER_CPU static void scale(covariance *p, real factor) {
    const int size = p->size;
    for (int i = 0; i < size; i++)
        UNROLL(3)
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
