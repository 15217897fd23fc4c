#include "support/motion.h"

#include "dinekf/dinekf.h"
#include "support/geometry.h"

typedef struct {
    double value, rate, acceleration;
} jet;

/* The motion's own clock, which stands still at rest. */
static jet warped_time(double time, double rest) {
    const double ramp = 2, s = (time - rest) / ramp;
    if (rest <= 0)
        return (jet){time, 1, 0};
    if (s <= 0)
        return (jet){0, 0, 0};
    if (s >= 1)
        return (jet){ramp * (s - 0.5), 1, 0};
    return (jet){ramp * s * s * s * (1 - s / 2), s * s * (3 - 2 * s), 6 * s * (1 - s) / ramp};
}

static jet axis_at(const motion_axis *axis, jet time) {
    jet sum = {axis->centre + axis->drift * time.value, axis->drift, 0};
    for (const wave *w = axis->waves; w < axis->waves + 2; w++) {
        const double angle = w->frequency * time.value + w->phase,
                     swing = w->amplitude * sin(angle);
        sum.value += swing;
        sum.rate += w->amplitude * w->frequency * cos(angle);
        sum.acceleration -= swing * w->frequency * w->frequency;
    }
    return (jet){sum.value, sum.rate * time.rate,
                 sum.acceleration * time.rate * time.rate + sum.rate * time.acceleration};
}

motion_state motion_at(const motion *m, double time) {
    const jet clock = warped_time(time, m->rest);
    motion_state state = {.rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
    for (int i = 0; i < 3; i++) {
        const jet along = axis_at(&m->axes[i], clock);
        state.position[i] = along.value;
        state.velocity[i] = along.rate;
        state.accel[i] = along.acceleration + (i == AXIS_Z ? STANDARD_GRAVITY : 0);
    }
    double turn[9];
    for (int axis = AXIS_HEADING; axis < MOTION_AXES; axis++) {
        const jet angle = axis_at(&m->axes[axis], clock);
        double vector[3] = {0};
        vector[AXIS_ROLL - axis] = angle.value;
        dinekf_so3_exp(vector, turn);
        dinekf_so3_compose(state.rotation, turn, state.rotation);
        unrotate3(turn, state.gyro, state.gyro);
        state.gyro[AXIS_ROLL - axis] += angle.rate;
    }
    dinekf_so3_exp(m->mounting, turn);
    dinekf_so3_compose(state.rotation, turn, state.rotation);
    unrotate3(turn, state.gyro, state.gyro);
    unrotate3(state.rotation, state.accel, state.accel);
    dinekf_so3_to_quaternion(state.rotation, state.quaternion);
    return state;
}

motion motion_wandering(random_source *random, const double centre[3]) {
    static const double SWINGS[MOTION_AXES] = {3, 3, 1.2, 2, 0.3, 0.3};
    motion m = {0};
    for (int i = 0; i < MOTION_AXES; i++)
        for (wave *w = m.axes[i].waves; w < m.axes[i].waves + 2; w++) {
            w->amplitude = SWINGS[i] / 2;
            w->frequency = random_uniform(random, 0.3, 1.2);
            w->phase = random_uniform(random, 0, 2 * HALF_TURN);
        }
    const double distance = 2 * sqrt(random_uniform(random, 0, 1));
    double direction[3] = {0};
    random_direction(random, 2, direction);
    for (int i = 0; i < 3; i++)
        m.axes[i].centre = centre[i] + distance * direction[i];
    m.axes[AXIS_HEADING].centre = random_uniform(random, -HALF_TURN, HALF_TURN);
    return m;
}
