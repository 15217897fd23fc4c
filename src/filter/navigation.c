#include "filter/navigation.h"

#include "linalg/dispatch.h"

PER_CPU static void step(navigation *restrict nav, const imu_increment *restrict in, real gravity) {
    const real dt = in->duration;
    se23 *pose = &nav->pose;
    const mat3 turned =
        mat3_mul(pose->rotation, so3_exp(vec3_add_scaled(in->turn, nav->gyro_bias, -dt)));
    const mat3 mean_rotation = mat3_scale(mat3_add(pose->rotation, turned), REAL(0.5));
    const vec3 push = mat3_apply(mean_rotation, vec3_add_scaled(in->push, nav->accel_bias, -dt));
    const vec3 gained = {push.x, push.y, push.z - gravity * dt};
    const vec3 mean_velocity = vec3_add_scaled(pose->velocity, gained, REAL(0.5));

    span_sums *span = &nav->span;
    const real s = span->duration + dt / 2;
    vec3 w = mean_velocity, y = vec3_add_scaled(pose->position, mean_velocity, -span->duration);
    w.z += gravity * s;
    y.z -= gravity * s * s / 2;
    const mat3 r = mat3_scale(mean_rotation, dt);
    span->r = mat3_add(span->r, r);
    span->s_r = mat3_add_scaled(span->s_r, r, s);
    span->w_cross_r = mat3_add(span->w_cross_r, mat3_cross(w, r));
    span->y_cross_r = mat3_add(span->y_cross_r, mat3_cross(y, r));
    span->w = vec3_add_scaled(span->w, w, dt);
    span->y = vec3_add_scaled(span->y, y, dt);
    span->push = vec3_add(span->push, push);
    span->turn_variance += in->turn_variance;
    span->push_variance = vec3_add(span->push_variance, in->push_variance);
    span->duration += dt;

    pose->rotation = turned;
    pose->velocity = vec3_add(pose->velocity, gained);
    pose->position = vec3_add_scaled(pose->position, mean_velocity, dt);
}

void dinekf_navigation_step(navigation *nav, const imu_increment *increment, real gravity) {
    step(nav, increment, gravity);
}

static inline void put_noise(transition *t, int row, int column, mat3 block) {
    vec3_put(block.row[0], &t->noise[row][column]);
    vec3_put(block.row[1], &t->noise[row + 1][column]);
    vec3_put(block.row[2], &t->noise[row + 2][column]);
}

/* variance [a]x [b]x' */
static inline mat3 crossed_noise(vec3 a, vec3 b, real variance) {
    const vec3 scaled = vec3_scale(a, -variance);
    return mat3_add(mat3_diagonal(-vec3_dot(scaled, b)), mat3_outer(b, scaled));
}

/* Gyro noise enters through the adjoint at the span's mean, accelerometer noise evenly. */
static inline void find_noise(const navigation *nav, transition *t) {
    const span_sums *span = &nav->span;
    const real duration = span->duration, q = span->turn_variance;
    const vec3 w = vec3_scale(span->w, 1 / duration);
    const vec3 velocity_lever = {w.x, w.y, w.z - t->fall};
    const vec3 position_lever =
        vec3_add(vec3_add_scaled(span->w, span->y, 1 / duration), t->position_lever);
    const mat3 *r = &nav->pose.rotation;
    const vec3 body = span->push_variance;
    const mat3 axes = mat3_transpose(*r);
    const mat3 weighted = {{vec3_scale(axes.row[0], body.x), vec3_scale(axes.row[1], body.y),
                            vec3_scale(axes.row[2], body.z)}};
    const mat3 push =
        mat3_add(mat3_mul(*r, weighted), crossed_noise(span->push, span->push, q / 12));

    put_noise(t, STATE_ROTATION, STATE_ROTATION, mat3_diagonal(q));
    put_noise(t, STATE_VELOCITY, STATE_ROTATION, mat3_skew(vec3_scale(velocity_lever, q)));
    put_noise(t, STATE_POSITION, STATE_ROTATION, mat3_skew(vec3_scale(position_lever, q)));
    put_noise(t, STATE_VELOCITY, STATE_VELOCITY,
              mat3_add(crossed_noise(velocity_lever, velocity_lever, q), push));
    put_noise(
        t, STATE_POSITION, STATE_VELOCITY,
        mat3_add_scaled(crossed_noise(position_lever, velocity_lever, q), push, duration / 2));
    put_noise(t, STATE_POSITION, STATE_POSITION,
              mat3_add_scaled(crossed_noise(position_lever, position_lever, q), push,
                              duration * duration / 3));
}

static inline void close_span(navigation *nav, const process_model *model, transition *t) {
    const span_sums *span = &nav->span;
    const vec3 shift = nav->pose.position;
    t->duration = span->duration;
    t->fall = model->gravity * span->duration;
    t->r = span->r;
    t->s_r = span->s_r;
    t->w_cross_r = span->w_cross_r;
    t->y_cross_r = span->y_cross_r;
    t->position_lever = (vec3){-shift.x, -shift.y, -shift.z - t->fall * span->duration / 2};
    t->gyro_walk = model->gyro_walk * span->duration;
    t->accel_walk = model->accel_walk * span->duration;
    find_noise(nav, t);
    nav->origin[0] += (double)shift.x;
    nav->origin[1] += (double)shift.y;
    nav->origin[2] += (double)shift.z;
    nav->pose.position = (vec3){0};
    nav->span = (span_sums){0};
}

static inline vec3 column_part(const real *column, size_t stride, size_t first) {
    return (vec3){column[first * stride], column[(first + 1) * stride],
                  column[(first + 2) * stride]};
}

static inline void put_column_part(vec3 part, real *column, size_t stride, size_t first) {
    column[first * stride] = part.x;
    column[(first + 1) * stride] = part.y;
    column[(first + 2) * stride] = part.z;
}

/* Multiplies 15 rows by the transition from the left. Only the first nine change. */
static inline void transition_apply(const transition *restrict t, real *restrict rows,
                                    size_t stride, size_t width) {
#pragma GCC ivdep
#pragma GCC unroll 1
    for (size_t j = 0; j < width; j++) {
        real *column = rows + j;
        const vec3 gyro = column_part(column, stride, STATE_GYRO_BIAS);
        const vec3 accel = column_part(column, stride, STATE_ACCEL_BIAS);
        /* The biases act first. Without them, the rest is the paper's exp(A t). */
        const vec3 rotation =
            vec3_sub(column_part(column, stride, STATE_ROTATION), mat3_apply(t->r, gyro));
        const vec3 velocity =
            vec3_sub(column_part(column, stride, STATE_VELOCITY),
                     vec3_add(mat3_apply(t->w_cross_r, gyro), mat3_apply(t->r, accel)));
        const vec3 position =
            vec3_add(column_part(column, stride, STATE_POSITION),
                     vec3_sub(mat3_apply(t->s_r, accel), mat3_apply(t->y_cross_r, gyro)));
        put_column_part(rotation, column, stride, STATE_ROTATION);
        put_column_part((vec3){velocity.x + t->fall * rotation.y, velocity.y - t->fall * rotation.x,
                               velocity.z},
                        column, stride, STATE_VELOCITY);
        put_column_part(vec3_add(vec3_add_scaled(position, velocity, t->duration),
                                 vec3_cross(t->position_lever, rotation)),
                        column, stride, STATE_POSITION);
    }
}

/* P <- F P F' + Q, as F (F P)'. */
PER_CPU static void propagate(navigation *nav, covariance *p, const process_model *model) {
    transition t;
    close_span(nav, model, &t);
    state_vector *row = p->row;
    real *entries = (real *)row;
    if (p->size <= NARROW_ROW)
        transition_apply(&t, entries, MOST_STATES, NARROW_ROW);
    else
        transition_apply(&t, entries, MOST_STATES, MOST_STATES);
    for (int i = POSE_STATES; i < p->size; i++)
        for (int j = 0; j < POSE_STATES; j++)
            row[i].at[j] = row[j].at[i];
    _Alignas(state_vector) real turned[STATE_OFFSETS][NARROW_ROW];
    for (int i = 0; i < STATE_OFFSETS; i++)
        for (int j = 0; j < POSE_STATES; j++)
            turned[i][j] = row[j].at[i];
    transition_apply(&t, (real *)turned, NARROW_ROW, POSE_STATES);
    for (int i = 0; i < POSE_STATES; i++)
        for (int j = 0; j <= i; j++)
            row[i].at[j] = row[j].at[i] = turned[i][j] + t.noise[i][j];
    for (int i = 0; i < 3; i++) {
        row[STATE_GYRO_BIAS + i].at[STATE_GYRO_BIAS + i] += t.gyro_walk;
        row[STATE_ACCEL_BIAS + i].at[STATE_ACCEL_BIAS + i] += t.accel_walk;
    }
}

void dinekf_navigation_propagate(navigation *nav, covariance *p, const process_model *model) {
    if (nav->span.duration > 0)
        propagate(nav, p, model);
}

PER_CPU static void correct(navigation *nav, const real *error) {
    const se23_tangent tangent = {vec3_at(error + STATE_ROTATION), vec3_at(error + STATE_VELOCITY),
                                  vec3_at(error + STATE_POSITION)};
    const se23 change = se23_exp(&tangent);
    nav->pose = se23_compose(&change, &nav->pose);
    nav->gyro_bias = vec3_add(nav->gyro_bias, vec3_at(error + STATE_GYRO_BIAS));
    nav->accel_bias = vec3_add(nav->accel_bias, vec3_at(error + STATE_ACCEL_BIAS));
}

void dinekf_navigation_correct(navigation *nav, const real *error) {
    correct(nav, error);
}

se23_tangent dinekf_navigation_difference(const navigation *from, const navigation *to) {
    const mat3 turn = mat3_mul(to->pose.rotation, mat3_transpose(from->pose.rotation));
    const double origins[3] = {to->origin[0] - from->origin[0], to->origin[1] - from->origin[1],
                               to->origin[2] - from->origin[2]};
    return (se23_tangent){
        dinekf_rotation_log(&turn), vec3_sub(to->pose.velocity, from->pose.velocity),
        vec3_add(vec3_load(origins), vec3_sub(to->pose.position, from->pose.position))};
}
