#include "support/qdekf.h"

#include <stdlib.h>
#include <string.h>

#include "support/geometry.h"

enum {
    ROTATION = 0,
    VELOCITY = 3,
    POSITION = 6,
    GYRO_BIAS = 9,
    ACCEL_BIAS = 12,
    STATES = 15,
    SAMPLES_PER_ROW = 4
};

typedef struct {
    double jacobians[DINEKF_MAX_NEIGHBOURS][6];
    double residuals[DINEKF_MAX_NEIGHBOURS], noises[DINEKF_MAX_NEIGHBOURS],
        peers[DINEKF_MAX_NEIGHBOURS];
    size_t count;
} range_batch;

typedef struct {
    dinekf_estimate state;
    double p[STATES][STATES];
    const imu_row *last;
    range_batch neighbours;
} quaternion_filter;

static void start(quaternion_filter *f, const start_row *row, const imu_errors *imu) {
    const double sigmas[] = {row->rotation_sigma, row->velocity_sigma, row->position_sigma,
                             imu->gyro_bias, imu->accel_bias};
    memcpy(f->state.position, row->position, sizeof row->position);
    memcpy(f->state.velocity, row->velocity, sizeof row->velocity);
    memcpy(f->state.quaternion, row->quaternion, sizeof row->quaternion);
    for (int i = 0; i < STATES; i++)
        f->p[i][i] = sigmas[i / 3] * sigmas[i / 3];
}

/* P <- (F P)'. Unlike the invariant filter's, this F holds the estimated specific force. */
static void transform(quaternion_filter *f, const double rotation[9], const double force[3],
                      double dt) {
    double result[STATES][STATES];
    for (int j = 0; j < STATES; j++) {
        double *e = result[j], gyro[3], accel[3], tilt[3];
        for (int i = 0; i < STATES; i++)
            e[i] = f->p[i][j];
        rotate3(rotation, e + GYRO_BIAS, gyro);
        rotate3(rotation, e + ACCEL_BIAS, accel);
        for (int i = 0; i < 3; i++)
            tilt[i] = e[ROTATION + i] - gyro[i] * dt / 2;
        for (int i = 0; i < 3; i++) {
            const int next = (i + 1) % 3, after = (i + 2) % 3;
            const double gained =
                (tilt[next] * force[after] - tilt[after] * force[next] - accel[i]) * dt;
            e[POSITION + i] += (e[VELOCITY + i] + gained / 2) * dt;
            e[VELOCITY + i] += gained;
            e[ROTATION + i] -= gyro[i] * dt;
        }
    }
    memcpy(f->p, result, sizeof result);
}

static void propagate(quaternion_filter *f, const imu_row *next, const imu_errors *imu) {
    dinekf_estimate *x = &f->state;
    const double dt = (double)(next->stamp.time_ns - f->last->stamp.time_ns) / NS_PER_S;
    double half_turn[3], force[3], half[9], middle[9], rotation[9];
    for (int i = 0; i < 3; i++) {
        half_turn[i] = ((f->last->gyro[i] + next->gyro[i]) / 2 - x->gyro_bias[i]) * dt / 2;
        force[i] = (f->last->accel[i] + next->accel[i]) / 2 - x->accel_bias[i];
    }
    dinekf_so3_exp(half_turn, half);
    dinekf_so3_from_quaternion(x->quaternion, rotation);
    dinekf_so3_compose(rotation, half, middle);
    dinekf_so3_compose(middle, half, rotation);
    dinekf_so3_to_quaternion(rotation, x->quaternion);
    rotate3(middle, force, force);
    for (int i = 0; i < 3; i++) {
        const double gained = (force[i] - (i == 2 ? STANDARD_GRAVITY : 0)) * dt;
        x->position[i] += (x->velocity[i] + gained / 2) * dt;
        x->velocity[i] += gained;
    }
    transform(f, middle, force, dt);
    transform(f, middle, force, dt);
    const double densities[] = {imu->gyro_noise, imu->accel_noise, 0, imu->gyro_walk,
                                imu->accel_walk};
    for (int i = 0; i < STATES; i++) {
        f->p[i][i] += densities[i / 3] * densities[i / 3] * dt;
        for (int j = 0; j < i; j++)
            f->p[i][j] = f->p[j][i];
    }
}

static void add_range(range_batch *batch, const quaternion_filter *f, const double target[3],
                      const quaternion_filter *peer, double range) {
    const double distance = distance3(f->state.position, target);
    double *sight = batch->jacobians[batch->count] + 3, peer_variance = 0;
    for (int i = 0; i < 3; i++)
        sight[i] = (f->state.position[i] - target[i]) / distance;
    for (int i = 0; peer && i < 3; i++)
        peer_variance += sight[i] * dot3(sight, peer->p[POSITION + i] + POSITION);
    batch->residuals[batch->count] = range - distance;
    batch->noises[batch->count] = ROOM_RANGE_SIGMA * ROOM_RANGE_SIGMA;
    batch->peers[batch->count++] = peer_variance;
}

static bool update(quaternion_filter *f, range_batch *batch, int32_t rule, failure *why) {
    double e[STATES], turn[9], rotation[9];
    const dinekf_status status = dinekf_fuse_neighbours(
        rule, STATES, (double *)f->p, batch->count, (double *)batch->jacobians, batch->residuals,
        batch->noises, batch->peers, e, NULL);
    if (status)
        return FAIL(why, "the baseline failed: %s", dinekf_status_message(status));
    dinekf_estimate *x = &f->state;
    dinekf_so3_exp(e + ROTATION, turn);
    dinekf_so3_from_quaternion(x->quaternion, rotation);
    dinekf_so3_compose(turn, rotation, rotation);
    dinekf_so3_to_quaternion(rotation, x->quaternion);
    for (int i = 0; i < 3; i++) {
        x->velocity[i] += e[VELOCITY + i];
        x->position[i] += e[POSITION + i];
        x->gyro_bias[i] += e[GYRO_BIAS + i];
        x->accel_bias[i] += e[ACCEL_BIAS + i];
    }
    batch->count = 0;
    return true;
}

/* The paper's second and third steps, for the ranges of one moment. */
static bool apply_ranges(const recording *data, quaternion_filter *filters, const range_row *first,
                         const range_row *end, int32_t rule, failure *why) {
    bool ok = true;
    for (const range_row *row = first; ok && row < end; row++)
        if (row->to < ROOM_FIRST_ROBOT) {
            quaternion_filter *f = &filters[row->from - ROOM_FIRST_ROBOT];
            add_range(&f->neighbours, f, ((const anchor_row *)data->anchors.rows)[row->to].position,
                      NULL, row->range);
            ok = update(f, &f->neighbours, DINEKF_FUSION_INDEPENDENT, why);
        }
    for (const range_row *row = first; ok && row < end; row++)
        if (row->to >= ROOM_FIRST_ROBOT) {
            quaternion_filter *a = &filters[row->from - ROOM_FIRST_ROBOT],
                              *b = &filters[row->to - ROOM_FIRST_ROBOT];
            add_range(&a->neighbours, a, b->state.position, b, row->range);
            add_range(&b->neighbours, b, a->state.position, a, row->range);
        }
    for (size_t i = 0; ok && first < end && i < data->starts.count; i++)
        ok = update(&filters[i], &filters[i].neighbours, rule, why);
    return ok;
}

static bool add_row(quaternion_filter *f, table *estimates, failure *why) {
    f->state.time_ns = f->last->stamp.time_ns;
    for (size_t i = 0; i < 9; i++)
        memcpy(f->state.covariance + 9 * i, f->p[i], 9 * sizeof(double));
    const estimate_row row = row_of_estimate(&f->state, f->last->robot);
    return TABLE_APPEND(estimates, row, why);
}

bool qdekf_run(const recording *data, const imu_errors *imu, int32_t rule, table *estimates,
               failure *why) {
    const size_t robots = data->starts.count;
    if (robots < 1 || robots > DINEKF_MAX_NEIGHBOURS + 1)
        return FAIL(why, "the baseline takes 1 to %d robots", DINEKF_MAX_NEIGHBOURS + 1);
    quaternion_filter *filters = calloc(robots, sizeof *filters);
    bool ok = filters || FAIL(why, "out of memory");
    const range_row *range = data->ranges.rows, *last_range = range + data->ranges.count;
    for (size_t sample = 0; ok && sample < data->imu.count / robots; sample++) {
        const imu_row *now = (const imu_row *)data->imu.rows + sample * robots;
        for (size_t i = 0; i < robots; i++) {
            if (sample)
                propagate(&filters[i], &now[i], imu);
            else
                start(&filters[i], (const start_row *)data->starts.rows + i, imu);
            filters[i].last = &now[i];
        }
        const range_row *first = range;
        while (range < last_range && range->stamp.time_ns == now->stamp.time_ns)
            range++;
        ok = apply_ranges(data, filters, first, range, rule, why);
        for (size_t i = 0; ok && sample % SAMPLES_PER_ROW == 0 && i < robots; i++)
            ok = add_row(&filters[i], estimates, why);
    }
    free(filters);
    return ok;
}
