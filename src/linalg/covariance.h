/* One robot's error covariance, and the two operations that every scalar update is made of. */
#ifndef DINEKF_LINALG_COVARIANCE_H
#define DINEKF_LINALG_COVARIANCE_H

#include "linalg/dispatch.h"
#include "linalg/small.h"

#ifdef DINEKF_COMPACT
#define STATES_IN_BUILD 16
#define ROW_ALIGNMENT sizeof(real)
#else
#define STATES_IN_BUILD 24
#define ROW_ALIGNMENT (8 * sizeof(real))
#endif

/* Where each part of the error starts. Radio offsets are states only while they are learned. */
enum {
    STATE_ROTATION = 0,
    STATE_HEADING = 2,
    STATE_VELOCITY = 3,
    STATE_POSITION = 6,
    STATE_GYRO_BIAS = 9,
    STATE_ACCEL_BIAS = 12,
    STATE_OFFSETS = 15,
    POSE_STATES = 9,
    NARROW_ROW = 16, /* rows are padded with zeros to whole vectors */
    MOST_STATES = STATES_IN_BUILD,
    MOST_OFFSETS = MOST_STATES - STATE_OFFSETS
};

typedef struct {
    _Alignas(ROW_ALIGNMENT) real at[MOST_STATES];
} state_vector;

/* Exactly symmetric: nothing would damp an antisymmetric part left by rounding. */
typedef struct {
    int size;
    state_vector row[MOST_STATES];
} covariance;

/* A scalar measurement's Jacobian: dense over the pose, with up to two more states. */
typedef struct {
    vec3 rotation, velocity, position;
    struct {
        int state; /* 0 if unused */
        real slope;
    } extra[2];
} jacobian;

static inline mat3 covariance_block(const covariance *p, int row, int column) {
    return (mat3){{vec3_at(p->row[row].at + column), vec3_at(p->row[row + 1].at + column),
                   vec3_at(p->row[row + 2].at + column)}};
}

/* Sets the block and its mirror image. */
static inline void covariance_set_block(covariance *p, int row, int column, mat3 block) {
    for (int i = 0; i < 3; i++) {
        const real values[3] = {block.row[i].x, block.row[i].y, block.row[i].z};
        for (int j = 0; j < 3; j++)
            p->row[row + i].at[column + j] = p->row[column + j].at[row + i] = values[j];
    }
}

static inline real jacobian_apply(const jacobian *h, const state_vector *x) {
    return vec3_dot(h->rotation, vec3_at(x->at + STATE_ROTATION)) +
           vec3_dot(h->velocity, vec3_at(x->at + STATE_VELOCITY)) +
           vec3_dot(h->position, vec3_at(x->at + STATE_POSITION)) +
           (h->extra[0].slope * x->at[h->extra[0].state] +
            h->extra[1].slope * x->at[h->extra[1].state]);
}

/* A constant width lets the compiler keep whole rows in vector registers. */
static inline void project_rows(const covariance *restrict p, const jacobian *restrict h,
                                state_vector *restrict cross, int width) {
    const state_vector *row = p->row, *first = &row[h->extra[0].state],
                       *second = &row[h->extra[1].state];
    UNROLL(1)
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

/* Sets cross = P h' and returns h P h'. */
static inline real covariance_project(const covariance *p, const jacobian *h, state_vector *cross) {
    if (p->size <= NARROW_ROW)
        project_rows(p, h, cross, NARROW_ROW);
    else
        project_rows(p, h, cross, MOST_STATES);
    return jacobian_apply(h, cross);
}

/* The factor comes last, so that entries (i, j) and (j, i) round alike. */
static inline void add_outer_rows(covariance *restrict p, const state_vector *restrict v,
                                  real factor, int width) {
    const int size = p->size;
    for (int i = 0; i < size; i++)
        UNROLL(3)
    for (int j = 0; j < width; j++)
        p->row[i].at[j] += factor * (v->at[i] * v->at[j]);
#ifdef DINEKF_FLOAT
    /* Where a subtraction leaves little, its rounding must not leave less than nothing. */
    for (int i = 0; i < size; i++)
        p->row[i].at[i] += 16 * REAL_EPSILON * real_abs(factor) * square(v->at[i]);
#endif
}

/* P += factor v v' */
static inline void covariance_add_outer(covariance *p, const state_vector *v, real factor) {
    if (p->size <= NARROW_ROW)
        add_outer_rows(p, v, factor, NARROW_ROW);
    else
        add_outer_rows(p, v, factor, MOST_STATES);
}

/* The same two, for callers that are not themselves compiled per CPU. */
real dinekf_covariance_project(const covariance *p, const jacobian *h, state_vector *cross);
void dinekf_covariance_add_outer(covariance *p, const state_vector *v, real factor);

void dinekf_covariance_scale(covariance *p, real factor);
void dinekf_covariance_copy(covariance *to, const covariance *from);

/* Changes coordinates: the three states from `first` gain lever x rotation. */
void dinekf_covariance_shear(covariance *p, int first, vec3 lever);

/* Changes coordinates: the three states from `first` are multiplied by `map`. */
void dinekf_covariance_map(covariance *p, int first, const mat3 *map);

/* Makes `count` states from `first` independent of all others, each with this variance. */
void dinekf_covariance_reset(covariance *p, int first, int count, real variance);

#endif
