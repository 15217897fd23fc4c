#include "filter/navigation.h"

#include "linalg/dispatch.h"

static inline void put_noise(transition *t, int row, int column, const vec3 block[3]) {
    vec3_put(block[0], &t->noise[row][column]);
    vec3_put(block[1], &t->noise[row + 1][column]);
    vec3_put(block[2], &t->noise[row + 2][column]);
}

/* variance [a]x [b]x' */
static inline mat3 crossed_noise(vec3 a, vec3 b, real variance) {
    const vec3 scaled = vec3_scale(a, -variance);
    return mat3_add(mat3_diagonal(-vec3_dot(scaled, b)), mat3_outer(b, scaled));
}

INLINE_UNLESS_COMPACT mat3 push_noise(const navigation *nav, vec3 gained) {
    const vec3 body = nav->span.push_variance;
    const mat3 axes = mat3_transpose(nav->pose.rotation);
    const mat3 weighted = {{vec3_scale(axes.row[0], body.x), vec3_scale(axes.row[1], body.y),
                            vec3_scale(axes.row[2], body.z)}};
    return mat3_add(mat3_mul(nav->pose.rotation, weighted),
                    crossed_noise(gained, gained, nav->span.turn_variance * REAL(1.0 / 12)));
}

/* Gyro noise enters through the adjoint at the span's mean, accelerometer noise evenly. */
INLINE_UNLESS_COMPACT void find_noise(const mat3 *push, const vec3 levers[2], real q,
                                      transition *t) {
    const real shares[3] = {1, t->duration / 2, square(t->duration) * REAL(1.0 / 3)};
    put_noise(t, STATE_ROTATION, STATE_ROTATION, mat3_diagonal(q).row);
    UNROLL(2)
    for (int i = 0; i < 2; i++) {
        const int row = STATE_VELOCITY + 3 * i;
        put_noise(t, row, STATE_ROTATION, mat3_skew(vec3_scale(levers[i], q)).row);
        UNROLL(2)
        for (int j = 0; j <= i; j++)
            put_noise(
                t, row, STATE_VELOCITY + 3 * j,
                mat3_add_scaled(crossed_noise(levers[i], levers[j], q), *push, shares[i + j]).row);
    }
}

/* Within a span, the attitude and w change at nearly steady rates, so their ends give the
 * integrals. Returns the velocity that the specific force added. `levers` take the gyro's noise to
 * velocity and to position. */
INLINE_UNLESS_COMPACT vec3 close_span(const navigation *nav, const process_model *model,
                                      transition *t, vec3 levers[2]) {
    const span_sums *span = &nav->span;
    const se23 *start = &span->start;
    const real duration = span->duration;
    const vec3 shift = nav->pose.position;
    t->duration = duration;
    t->fall = model->gravity * duration;
    vec3 gained = vec3_sub(nav->pose.velocity, start->velocity);
    vec3 mean_w = vec3_scale(vec3_sub(shift, start->position), 1 / duration);
    gained.z += t->fall;
    mean_w.z += t->fall / 2;
    const vec3 mean_y = vec3_add_scaled(start->position, gained, duration * REAL(-1.0 / 6));
    const mat3 swing = mat3_scale(mat3_add_scaled(nav->pose.rotation, start->rotation, -1),
                                  duration * REAL(1.0 / 12));
    const mat3 both_changing = mat3_cross(gained, swing);

    t->r = span->rotation;
    t->s_r = mat3_scale(mat3_add_scaled(swing, t->r, REAL(0.5)), duration);
    t->w_cross_r = mat3_add(mat3_cross(mean_w, t->r), both_changing);
    t->y_cross_r = mat3_add_scaled(mat3_cross(mean_y, t->r), both_changing, -duration / 2);
    t->position_lever = (vec3){-shift.x, -shift.y, -shift.z - t->fall * duration / 2};
    t->gyro_walk = model->gyro_walk * duration;
    t->accel_walk = model->accel_walk * duration;
    levers[0] = (vec3){mean_w.x, mean_w.y, mean_w.z - t->fall};
    levers[1] = vec3_add(vec3_add_scaled(mean_y, mean_w, duration), t->position_lever);
    return gained;
}

INLINE_UNLESS_COMPACT void open_span(navigation *nav) {
    span_sums *span = &nav->span;
    const vec3 shift = nav->pose.position;
    nav->origin[0] += (double)shift.x;
    nav->origin[1] += (double)shift.y;
    nav->origin[2] += (double)shift.z;
    nav->pose.position = (vec3){0};
    span->duration = span->turn_variance = 0;
    span->push_variance = (vec3){0};
    span->rotation = mat3_diagonal(0);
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

/* The transition times one error, whose 15 entries lie `stride` apart. Only the pose's change. */
INLINE_UNLESS_COMPACT se23_tangent carried(const transition *t, const real *error, size_t stride) {
    const vec3 gyro = column_part(error, stride, STATE_GYRO_BIAS),
               accel = column_part(error, stride, STATE_ACCEL_BIAS);
    /* The biases act first. Without them, the rest is the paper's exp(A t). */
    const vec3 rotation =
        vec3_sub(column_part(error, stride, STATE_ROTATION), mat3_apply(t->r, gyro));
    const vec3 velocity =
        vec3_sub(column_part(error, stride, STATE_VELOCITY),
                 vec3_add(mat3_apply(t->w_cross_r, gyro), mat3_apply(t->r, accel)));
    const vec3 position =
        vec3_add(column_part(error, stride, STATE_POSITION),
                 vec3_sub(mat3_apply(t->s_r, accel), mat3_apply(t->y_cross_r, gyro)));
    return (se23_tangent){
        rotation,
        {velocity.x + t->fall * rotation.y, velocity.y - t->fall * rotation.x, velocity.z},
        vec3_add(vec3_add_scaled(position, velocity, t->duration),
                 vec3_cross(t->position_lever, rotation))};
}

static inline void put_tangent(se23_tangent x, real *column, size_t stride) {
    put_column_part(x.rotation, column, stride, STATE_ROTATION);
    put_column_part(x.velocity, column, stride, STATE_VELOCITY);
    put_column_part(x.position, column, stride, STATE_POSITION);
}

/* Multiplies 15 rows by the transition from the left. */
static inline void carry_rows(const transition *restrict t, real *restrict rows, size_t stride,
                              size_t width) {
    INDEPENDENT_ITERATIONS
    UNROLL(1)
    for (size_t j = 0; j < width; j++)
        put_tangent(carried(t, rows + j, stride), rows + j, stride);
}

/* P <- F P F' + Q. The second product is needed only for one triangle of the pose's block. */
PER_CPU static void propagate(navigation *nav, covariance *p, state_vector *others,
                              const process_model *model) {
    transition t;
    vec3 levers[2];
    const mat3 push = push_noise(nav, close_span(nav, model, &t, levers));
    find_noise(&push, levers, nav->span.turn_variance, &t);
    open_span(nav);
    if (others)
        carry_rows(&t, (real *)others, MOST_STATES, NARROW_ROW);
    state_vector *row = p->row;
    if (p->size <= NARROW_ROW)
        carry_rows(&t, (real *)row, MOST_STATES, NARROW_ROW);
    else
        carry_rows(&t, (real *)row, MOST_STATES, MOST_STATES);
    UNROLL(9)
    for (int i = 0; i < POSE_STATES; i++) {
        real product[POSE_STATES];
        put_tangent(carried(&t, row[i].at, 1), product, 1);
        UNROLL(9)
        for (int j = 0; j <= i; j++)
            row[i].at[j] = row[j].at[i] = product[j] + t.noise[i][j];
    }
    for (int i = POSE_STATES; i < p->size; i++)
        for (int j = 0; j < POSE_STATES; j++)
            row[i].at[j] = row[j].at[i];
    for (int i = 0; i < 3; i++) {
        row[STATE_GYRO_BIAS + i].at[STATE_GYRO_BIAS + i] += t.gyro_walk;
        row[STATE_ACCEL_BIAS + i].at[STATE_ACCEL_BIAS + i] += t.accel_walk;
    }
}

void dinekf_navigation_propagate(navigation *nav, covariance *p, state_vector *others,
                                 const process_model *model) {
    if (nav->span.duration > 0)
        propagate(nav, p, others, model);
}

se23_tangent dinekf_navigation_difference(const navigation *from, const navigation *to) {
    const mat3 turn = mat3_mul(to->pose.rotation, mat3_transpose(from->pose.rotation));
    const double origins[3] = {to->origin[0] - from->origin[0], to->origin[1] - from->origin[1],
                               to->origin[2] - from->origin[2]};
    return (se23_tangent){
        dinekf_rotation_log(&turn), vec3_sub(to->pose.velocity, from->pose.velocity),
        vec3_add(vec3_load(origins), vec3_sub(to->pose.position, from->pose.position))};
}
