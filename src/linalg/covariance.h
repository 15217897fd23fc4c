/* One robot's error covariance, and the two operations that every scalar update is made of. */
#ifndef DINEKF_LINALG_COVARIANCE_H
#define DINEKF_LINALG_COVARIANCE_H

#include "linalg/small.h"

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
    MOST_STATES = 24,
    MOST_OFFSETS = MOST_STATES - STATE_OFFSETS
};

typedef struct {
    _Alignas(8 * sizeof(real)) real at[MOST_STATES];
} state_vector;

/* Exactly symmetric: nothing would damp an antisymmetric part left by rounding. */
typedef struct {
    state_vector row[MOST_STATES];
    int size;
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

/* Sets cross = P h' and returns h P h'. */
real dinekf_covariance_project(const covariance *p, const jacobian *h, state_vector *cross);

/* P += factor v v' */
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
