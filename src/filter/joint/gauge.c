/* What is left when the team's common motion is taken out. */
#include "filter/joint/joint.h"

enum { TWO_POSES = 2 * POSE_STATES };

static vec3 origin_from(const navigation *base, const navigation *nav) {
    return vec3_load((double[]){nav->origin[0] - base->origin[0], nav->origin[1] - base->origin[1],
                                nav->origin[2] - base->origin[2]});
}

static vec3 take(const double *x, size_t step, size_t first) {
    return (vec3){(real)x[first * step], (real)x[(first + 1) * step], (real)x[(first + 2) * step]};
}

static void put(vec3 v, double *x, size_t step, size_t first) {
    x[first * step] = (double)v.x;
    x[(first + 1) * step] = (double)v.y;
    x[(first + 2) * step] = (double)v.z;
}

/* Takes the base's pose error from every member's, in one error vector whose entries lie `step`
 * apart. The shear in velocity goes with taking the base's velocity from the means. */
static void subtract_base(const joint *team, const joint_member *base, double *error, size_t step) {
    const navigation *from = &base->e.beliefs->nav;
    const size_t own = (size_t)base->block * BLOCK;
    const vec3 rotation = take(error, step, own + STATE_ROTATION),
               velocity = take(error, step, own + STATE_VELOCITY);
    const vec3 position = take(error, step, own + STATE_POSITION);
    for (int k = 0; k < team->tied_count; k++) {
        const size_t first = (size_t)k * BLOCK;
        const vec3 turn = vec3_sub(take(error, step, first + STATE_ROTATION), rotation);
        const vec3 common = vec3_sub(
            position, vec3_cross(origin_from(from, &team->tied[k]->e.beliefs->nav), rotation));
        put(turn, error, step, first + STATE_ROTATION);
        put(vec3_sub(take(error, step, first + STATE_VELOCITY),
                     vec3_add(velocity, vec3_cross(from->pose.velocity, turn))),
            error, step, first + STATE_VELOCITY);
        put(vec3_sub(take(error, step, first + STATE_POSITION), common), error, step,
            first + STATE_POSITION);
    }
}

void dinekf_measure_from(joint *team, joint_member *base) {
    const size_t size = (size_t)team->tied_count * BLOCK;
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < i; j++)
            team->p[j * team->stride + i] = team->p[i * team->stride + j];
    for (size_t i = 0; i < size; i++)
        subtract_base(team, base, team->p + i * team->stride, 1);
    for (size_t i = 0; i < size; i++)
        subtract_base(team, base, team->p + i, team->stride);
    dinekf_scatter_to_members(team);
    team->measured_ns = team->time_ns;

    const navigation from = base->e.beliefs->nav;
    for (int k = 0; k < team->tied_count; k++) {
        navigation *nav = &team->tied[k]->e.beliefs->nav;
        vec3_store(origin_from(&from, nav), nav->origin);
        nav->pose.velocity = vec3_sub(nav->pose.velocity, from.pose.velocity);
    }
}

/* From the two invariant errors to the plain errors of the relative state. */
static void relative_error(const navigation *reference, const navigation *nav, const double *both,
                           double *out) {
    const mat3 *rotation = &reference->pose.rotation;
    const vec3 own_turn = take(both, 1, POSE_STATES), their_turn = take(both, 1, 0),
               turn = vec3_sub(own_turn, their_turn);
    const vec3 velocity =
        vec3_sub(take(both, 1, POSE_STATES + STATE_VELOCITY), take(both, 1, STATE_VELOCITY));
    const vec3 position =
        vec3_sub(take(both, 1, POSE_STATES + STATE_POSITION), take(both, 1, STATE_POSITION));
    const vec3 between_origins = vec3_cross(origin_from(reference, nav), their_turn);
    put(mat3_apply_transposed(*rotation, turn), out, 1, STATE_ROTATION);
    put(mat3_apply_transposed(*rotation, vec3_sub(velocity, vec3_cross(nav->pose.velocity, turn))),
        out, 1, STATE_VELOCITY);
    put(mat3_apply_transposed(
            *rotation,
            vec3_add(vec3_sub(position, vec3_cross(nav->pose.position, turn)), between_origins)),
        out, 1, STATE_POSITION);
}

/* What no filter can see: a camera is never quite aligned with its IMU, in angle or in time. */
static void add_alignment_error(const joint_member *m, int first,
                                double both[TWO_POSES][TWO_POSES]) {
    const se23 *pose = &m->e.beliefs->nav.pose;
    const filter_settings *settings = m->e.settings;
    const vec3 rate = m->e.imu.last.gyro;
    const double variance = (double)(square(settings->alignment_sigma) +
                                     square(settings->timing_sigma) * vec3_dot(rate, rate));
    for (int axis = 0; axis < 3; axis++) {
        double error[POSE_STATES];
        put(vec3_axis(axis), error, 1, STATE_ROTATION);
        put(vec3_cross(pose->velocity, vec3_axis(axis)), error, 1, STATE_VELOCITY);
        put(vec3_cross(pose->position, vec3_axis(axis)), error, 1, STATE_POSITION);
        for (int i = 0; i < POSE_STATES; i++)
            for (int j = 0; j < POSE_STATES; j++)
                both[first + i][first + j] += variance * error[i] * error[j];
    }
}

void dinekf_relative_summary(const joint *team, const joint_member *reference,
                             const joint_member *m, summary *out) {
    const navigation *from = &reference->e.beliefs->nav, *nav = &m->e.beliefs->nav;
    const se23_tangent apart = dinekf_navigation_difference(from, nav);
    const mat3 back = mat3_transpose(from->pose.rotation);
    *out = (summary){.nav = {{mat3_diagonal(1), mat3_apply(back, apart.velocity),
                              mat3_apply(back, apart.position)},
                             .gyro_bias = nav->gyro_bias,
                             .accel_bias = nav->accel_bias}};
    if (m == reference)
        return;
    out->nav.pose.rotation = mat3_mul(back, nav->pose.rotation);

    double both[TWO_POSES][TWO_POSES], half[POSE_STATES][TWO_POSES], row[POSE_STATES];
    const size_t first[2] = {(size_t)reference->block * BLOCK, (size_t)m->block * BLOCK};
    for (size_t i = 0; i < TWO_POSES; i++)
        for (size_t j = 0; j < TWO_POSES; j++)
            both[i][j] = *joint_entry(team, first[i / POSE_STATES] + i % POSE_STATES,
                                      first[j / POSE_STATES] + j % POSE_STATES);
    add_alignment_error(reference, 0, both);
    add_alignment_error(m, POSE_STATES, both);
    for (int i = 0; i < TWO_POSES; i++) {
        relative_error(from, nav, both[i], row);
        for (int j = 0; j < POSE_STATES; j++)
            half[j][i] = row[j];
    }
    for (int i = 0; i < POSE_STATES; i++) {
        relative_error(from, nav, half[i], row);
        for (int j = 0; j <= i; j++)
            out->covariance.at[i][j] = out->covariance.at[j][i] = (real)row[j];
    }
}
