#include "filter/summary.h"

#include <string.h>

static void predict(const estimator *e, const belief *b, const imu_increment *increment,
                    belief *out) {
    const process_model model = dinekf_process_model(e->settings);
    dinekf_belief_copy(out, b);
    out->p.size = STATE_OFFSETS;
    if (increment->duration > 0)
        dinekf_navigation_step(&out->nav, increment, model.gravity);
    belief_propagate(out, &model);
    out->p.size = POSE_STATES;
    dinekf_belief_to_ordinary(out);
}

/* An IMU's own filters delay its samples, so its state holds at a slightly unsure time. */
static void add_timing_error(summary *s, real sigma) {
    real change[POSE_STATES];
    vec3_put(vec3_scale(s->rate, sigma), change + STATE_ROTATION);
    vec3_put(vec3_scale(s->acceleration, sigma), change + STATE_VELOCITY);
    vec3_put(vec3_scale(s->nav.pose.velocity, sigma), change + STATE_POSITION);
    for (int i = 0; i < POSE_STATES; i++)
        for (int j = 0; j < POSE_STATES; j++)
            s->covariance[i][j] += change[i] * change[j];
}

void dinekf_summarise(const estimator *e, int64_t time_ns, belief *scratch, summary *out) {
    const imu_increment increment =
        dinekf_imu_increment(&e->imu, e->settings, e->time_ns, time_ns, NULL);
    real heaviest = e->beliefs->log_weight, total = 0, mean[POSE_STATES] = {0};
    for (int k = 1; k < e->belief_count; k++)
        heaviest = real_max(heaviest, e->beliefs[k].log_weight);
    for (int k = 0; k < e->belief_count; k++)
        total += real_exp(e->beliefs[k].log_weight - heaviest);

    memset(out->covariance, 0, sizeof out->covariance);
    for (int k = 0; k < e->belief_count; k++) {
        const real weight = real_exp(e->beliefs[k].log_weight - heaviest) / total;
        real apart[POSE_STATES] = {0};
        predict(e, &e->beliefs[k], &increment, scratch);
        if (k == 0) {
            out->nav = scratch->nav;
        } else {
            const se23_tangent difference = dinekf_navigation_difference(&out->nav, &scratch->nav);
            vec3_put(difference.rotation, apart + STATE_ROTATION);
            vec3_put(difference.velocity, apart + STATE_VELOCITY);
            vec3_put(difference.position, apart + STATE_POSITION);
        }
        for (int i = 0; i < POSE_STATES; i++) {
            mean[i] += weight * apart[i];
            for (int j = 0; j < POSE_STATES; j++)
                out->covariance[i][j] += weight * (scratch->p.row[i].at[j] + apart[i] * apart[j]);
        }
    }

    /* The second moments were taken about the leader. Velocity and position move to the mean. */
    se23 *pose = &out->nav.pose;
    pose->velocity = vec3_add(pose->velocity, vec3_at(mean + STATE_VELOCITY));
    pose->position = vec3_add(pose->position, vec3_at(mean + STATE_POSITION));
    for (int i = 0; e->belief_count > 1 && i < POSE_STATES; i++)
        for (int j = 0; j < POSE_STATES; j++)
            out->covariance[i][j] -=
                i < STATE_VELOCITY && j < STATE_VELOCITY ? 0 : mean[i] * mean[j];

    const imu_sample *last = &e->imu.last;
    out->rate = mat3_apply(pose->rotation, vec3_sub(last->gyro, out->nav.gyro_bias));
    out->acceleration = mat3_apply(pose->rotation, vec3_sub(last->accel, out->nav.accel_bias));
    out->acceleration.z -= e->settings->gravity;
    add_timing_error(out, e->settings->timing_sigma);
    /* Tilt is found against gravity, and no survey of anchors is quite level. */
    for (int axis = 0; axis < 2; axis++)
        out->covariance[axis][axis] += square(e->settings->level_sigma);
}
