#include "filter/summary.h"

#include <string.h>

#include "filter/offsets.h"
#include "linalg/dispatch.h"

OWN_FRAME static void coast(const estimator *e, int64_t time_ns, navigation *nav) {
    const imu_increment increment =
        imu_increment_between(&e->imu, e->settings, e->time_ns, time_ns, NULL);
    navigation_step(nav, &increment, e->settings->gravity);
}

/* The belief itself if its covariance is up to date, else a copy that has been brought there. */
static const belief *predict(const estimator *e, const belief *b, int64_t time_ns,
                             belief *scratch) {
    if (time_ns == e->time_ns && b->nav.span.duration == 0)
        return b;
    const process_model model = dinekf_process_model(e->settings);
    memcpy(scratch, b, SCRATCH_BELIEF_SIZE);
    scratch->carried = NULL;
    scratch->p.size = STATE_OFFSETS;
    if (time_ns > e->time_ns)
        coast(e, time_ns, &scratch->nav);
    belief_propagate(scratch, &model);
    return scratch;
}

static inline void unshear(real error[POSE_STATES], vec3 velocity, vec3 position) {
    const vec3 rotation = vec3_at(error + STATE_ROTATION);
    vec3_put(vec3_sub(vec3_at(error + STATE_VELOCITY), vec3_cross(velocity, rotation)),
             error + STATE_VELOCITY);
    vec3_put(vec3_sub(vec3_at(error + STATE_POSITION), vec3_cross(position, rotation)),
             error + STATE_POSITION);
}

/* `out` is S P S', where S takes v x rotation from the velocity, and likewise for the position. */
PER_CPU static void find_ordinary_covariance(const belief *restrict b,
                                             pose_covariance *restrict out) {
    const vec3 v = b->nav.pose.velocity, p = b->nav.pose.position;
    real half[POSE_STATES][POSE_STATES];
    UNROLL(1)
    for (int j = 0; j < POSE_STATES; j++) {
        real column[POSE_STATES];
        for (int i = 0; i < POSE_STATES; i++)
            column[i] = b->p.row[i].at[j];
        unshear(column, v, p);
        for (int i = 0; i < POSE_STATES; i++)
            half[i][j] = column[i];
    }
    UNROLL(9)
    for (int i = 0; i < POSE_STATES; i++) {
        unshear(half[i], v, p);
        UNROLL(9)
        for (int j = 0; j <= i; j++)
            out->at[i][j] = out->at[j][i] = half[i][j];
    }
}

/* Sums over the rivals, each with its weight against the leader. */
typedef struct {
    real total, mean[POSE_STATES];
} blend;

OWN_FRAME static void add_rival(const belief *rival, real weight, blend *sums, summary *out) {
    const se23_tangent difference = dinekf_navigation_difference(&out->nav, &rival->nav);
    pose_covariance own;
    real apart[POSE_STATES];
    find_ordinary_covariance(rival, &own);
    vec3_put(difference.rotation, apart + STATE_ROTATION);
    vec3_put(difference.velocity, apart + STATE_VELOCITY);
    vec3_put(difference.position, apart + STATE_POSITION);
    sums->total += weight;
    for (int i = 0; i < POSE_STATES; i++) {
        sums->mean[i] += weight * apart[i];
        for (int j = 0; j < POSE_STATES; j++)
            out->covariance.at[i][j] += weight * (own.at[i][j] + apart[i] * apart[j]);
    }
}

/* Widens the leader's covariance to span its rivals, and moves to their mean velocity and position.
 */
OWN_FRAME static void finish_blend(real total, const real mean[POSE_STATES], summary *out) {
    se23 *pose = &out->nav.pose;
    pose->velocity = vec3_add_scaled(pose->velocity, vec3_at(mean + STATE_VELOCITY), 1 / total);
    pose->position = vec3_add_scaled(pose->position, vec3_at(mean + STATE_POSITION), 1 / total);
    for (int i = 0; i < POSE_STATES; i++)
        for (int j = 0; j < POSE_STATES; j++) {
            const real moved =
                i < STATE_VELOCITY && j < STATE_VELOCITY ? 0 : mean[i] * mean[j] / total;
            out->covariance.at[i][j] = (out->covariance.at[i][j] - moved) / total;
        }
}

/* An IMU's own filters delay its samples, so its state holds at a slightly unsure time. */
PER_CPU static void add_timing_error(summary *s, real sigma) {
    real change[POSE_STATES];
    vec3_put(vec3_scale(s->rate, sigma), change + STATE_ROTATION);
    vec3_put(vec3_scale(s->acceleration, sigma), change + STATE_VELOCITY);
    vec3_put(vec3_scale(s->nav.pose.velocity, sigma), change + STATE_POSITION);
    for (int i = 0; i < POSE_STATES; i++)
        for (int j = 0; j < POSE_STATES; j++)
            s->covariance.at[i][j] += change[i] * change[j];
}

OWN_FRAME static void complete(const estimator *e, summary *out) {
    const se23 *pose = &out->nav.pose;
    const imu_sample *last = &e->imu.last;
    out->rate = mat3_apply(pose->rotation, vec3_sub(last->gyro, out->nav.gyro_bias));
    out->acceleration = mat3_apply(pose->rotation, vec3_sub(last->accel, out->nav.accel_bias));
    out->acceleration.z -= e->settings->gravity;
    add_timing_error(out, e->settings->timing_sigma);
    /* Tilt is found against gravity, and no survey of anchors is quite level. */
    for (int axis = 0; axis < 2; axis++)
        out->covariance.at[axis][axis] += square(e->settings->level_sigma);
    for (int i = STATE_POSITION; i < POSE_STATES; i++)
        out->covariance.at[i][i] += unlearned_offset_variance(e);
    /* Rounding must not leave it indefinite. */
    for (int i = 0; i < POSE_STATES; i++)
        out->covariance.at[i][i] *= 1 + 512 * REAL_EPSILON;
}

void dinekf_summarise(const estimator *e, int64_t time_ns, belief *scratch, summary *out) {
    const belief *leader = predict(e, e->beliefs, time_ns, scratch);
    out->nav = leader->nav;
    find_ordinary_covariance(leader, &out->covariance);
    if (e->belief_count > 1) {
        blend sums = {.total = 1};
        for (const belief *b = e->beliefs + 1; b < e->beliefs + e->belief_count; b++)
            add_rival(predict(e, b, time_ns, scratch),
                      real_exp(real_min(b->log_weight - e->beliefs->log_weight, 40)), &sums, out);
        finish_blend(sums.total, sums.mean, out);
    }
    complete(e, out);
}
