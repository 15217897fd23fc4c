#include "support/swarm/trajectory.h"

#include <math.h>

#include "dinekf/dinekf.h"

/* The root mean square of a curve's slope, per amplitude and knot rate. */
#define CURVE_SLOPE 0.37

double random_scale(random_source *random, double least, double most) {
    return least * pow(most / least, random_uniform(random, 0, 1));
}

static random_curve curve_draw(random_source *random, double amplitude, double knot_rate) {
    const uint64_t seed = random_bits(random);
    return (random_curve){seed, amplitude, knot_rate, random_uniform(random, 0, 1), INFINITY, {0}};
}

/* Moves to the piece that holds `time`, and returns the place in it, from 0 to 1. */
static double curve_seek(random_curve *curve, double time) {
    static const double BASIS[6][6] = {{1, 26, 66, 26, 1, 0},    {-5, -50, 0, 50, 5, 0},
                                       {10, 20, -60, 20, 10, 0}, {-10, 20, 0, -20, 10, 0},
                                       {5, -20, 30, -20, 5, 0},  {-1, 5, -10, 10, -5, 1}};
    const double place = time * curve->knot_rate + curve->phase;
    if (place >= curve->segment && place < curve->segment + 1)
        return place - curve->segment;
    curve->segment = floor(place);
    double knots[6];
    for (int k = 0; k < 6; k++) {
        random_source knot = random_seeded(curve->seed + (uint64_t)((int64_t)curve->segment + k));
        knots[k] = random_uniform(&knot, -curve->amplitude, curve->amplitude);
    }
    for (int power = 0; power < 6; power++) {
        curve->polynomial[power] = 0;
        for (int k = 0; k < 6; k++)
            curve->polynomial[power] += BASIS[power][k] * knots[k] / 120;
    }
    return place - curve->segment;
}

static double curve_value(random_curve *curve, double time) {
    const double u = curve_seek(curve, time), *c = curve->polynomial;
    return c[0] + u * (c[1] + u * (c[2] + u * (c[3] + u * (c[4] + u * c[5]))));
}

static double curve_acceleration(random_curve *curve, double time) {
    const double u = curve_seek(curve, time), *c = curve->polynomial;
    return (2 * c[2] + u * (6 * c[3] + u * (12 * c[4] + u * 20 * c[5]))) * curve->knot_rate *
           curve->knot_rate;
}

static void draw_mounting(random_source *random, double mounting[9]) {
    double quaternion[4];
    random_direction(random, 4, quaternion);
    if (random_chance(random, 0.55)) {
        /* Near upright, or now and then upside down, with any heading and a 5 degree tilt. */
        const int small = random_chance(random, 0.2) ? 2 : 0;
        const double half_heading = random_uniform(random, 0, HALF_TURN);
        quaternion[small] = random_normal(random, 0.044);
        quaternion[small + 1] = random_normal(random, 0.044);
        quaternion[2 - small] = sin(half_heading);
        quaternion[3 - small] = cos(half_heading);
    }
    dinekf_so3_from_quaternion(quaternion, mounting);
}

/* A slow tour of the workspace, plus quicker wandering. Each gives half the speed's square. */
static void draw_translation(trajectory *path, random_source *random, double half_extent,
                             double speed) {
    const double slope = speed / sqrt(6) / CURVE_SLOPE, knot_rate = random_uniform(random, 0.2, 1);
    const double wander = fmin(slope / knot_rate, 0.4 * half_extent), roam = half_extent - wander;
    for (int axis = 0; axis < 3; axis++) {
        path->wander[axis] = curve_draw(random, wander, knot_rate);
        path->roam[axis] = curve_draw(random, roam, fmin(slope / roam, 1));
    }
}

static void draw_hand(trajectory *path, random_source *random, double agility) {
    const double tilt = random_uniform(random, 0.3, 2);
    const double shake = random_scale(random, 0.3, 4) * agility; /* m/s^2, roughly */
    const double wobble = random_scale(random, 0.3, 3) * agility;
    for (int axis = 0; axis < 3; axis++) {
        const double shake_rate = random_uniform(random, 2, 8);
        const double wobble_rate = random_uniform(random, 1.5, 7);
        path->shake[axis] = curve_draw(random, shake / pow(shake_rate, 2) / 0.6, shake_rate);
        path->wobble[axis] =
            curve_draw(random, wobble / wobble_rate / CURVE_SLOPE / 2, wobble_rate);
        if (axis < 2)
            path->sweep[axis] = curve_draw(random, tilt, random_uniform(random, 0.2, 1.2));
    }
    path->activity = curve_draw(random, 1, random_uniform(random, 0.1, 0.5));
}

static void draw_stops(trajectory *path, random_source *random) {
    path->cycle = random_uniform(random, 6, 20);
    path->cycle_phase = random_uniform(random, 0, 1);
    path->moving_share = random_uniform(random, 0.6, 1);
}

trajectory trajectory_draw(random_source *random, platform kind, const double centre[3],
                           double half_extent, double agility) {
    trajectory path = {.kind = kind, .heading = random_uniform(random, -HALF_TURN, HALF_TURN)};
    draw_mounting(random, path.mounting);
    const double spread = half_extent * (kind == STATIC ? 0.8 : 0.35);
    for (int axis = 0; axis < 3; axis++)
        path.centre[axis] = centre[axis] + random_uniform(random, -spread, spread);
    if (kind == GROUND) {
        path.centre[2] = centre[2] - random_uniform(random, 0.6, 0.7) * half_extent;
        path.radius = random_uniform(random, 0.2, 0.4) * half_extent;
        path.turn_rate = fmin(random_uniform(random, 0.7, 1.6) * agility / path.radius, 1.2);
        path.turn_rate *= random_chance(random, 0.5) ? 1 : -1;
        path.roam[0] = curve_draw(random, 0.6, random_uniform(random, 0.5, 1.5));
    } else if (kind != STATIC) {
        draw_translation(&path, random, 0.65 * half_extent,
                         random_uniform(random, 0.5, 1.4) * agility);
        const double knot_rate = random_uniform(random, 0.2, 1);
        const double yaw_rate = random_uniform(random, 0.05, 1) * agility;
        path.sweep[2] = curve_draw(random, yaw_rate / knot_rate / CURVE_SLOPE, knot_rate);
        path.turn_rate = random_chance(random, 0.15) ? random_normal(random, 1) : 0;
    }
    if (kind == HANDHELD)
        draw_hand(&path, random, agility);
    if ((kind == GROUND || kind == HANDHELD) && random_chance(random, 0.4))
        draw_stops(&path, random);
    return path;
}

/* The path's own clock, which stands still during a stop. */
static double progress(const trajectory *path, double time) {
    if (path->cycle == 0)
        return time;
    const double place = time / path->cycle + path->cycle_phase, whole = floor(place);
    const double part = fmin((place - whole) / path->moving_share, 1);
    return 0.7 * path->cycle * path->moving_share *
           (whole + part - sin(2 * HALF_TURN * part) / (2 * HALF_TURN));
}

/* A loop of changing radius, driven nose first. Returns the heading. */
static double drive(trajectory *path, double time, double position[3]) {
    const double angle = path->heading + path->turn_rate * time;
    const double radius = 1 + curve_value(&path->roam[0], angle);
    const double u = curve_seek(&path->roam[0], angle), *c = path->roam[0].polynomial;
    const double slope = (c[1] + u * (2 * c[2] + u * (3 * c[3] + u * (4 * c[4] + u * 5 * c[5])))) *
                         path->roam[0].knot_rate;
    position[0] += path->radius * radius * cos(angle);
    position[1] += path->radius * radius * sin(angle);
    return angle + atan2(radius, slope);
}

static void thrust_tilt(trajectory *path, double time, double tilt[3]) {
    double thrust[3] = {0, 0, STANDARD_GRAVITY};
    for (int axis = 0; axis < 3; axis++)
        thrust[axis] += curve_acceleration(&path->roam[axis], time) +
                        curve_acceleration(&path->wander[axis], time);
    const double level = hypot(thrust[0], thrust[1]) + 1e-12;
    const double scale = atan2(level, thrust[2]) / level;
    tilt[0] = -thrust[1] * scale;
    tilt[1] = thrust[0] * scale;
}

trajectory_pose trajectory_at(trajectory *path, double time) {
    trajectory_pose pose = {{path->centre[0], path->centre[1], path->centre[2]}, {0}};
    double yaw[3] = {0, 0, path->heading}, tilt[3] = {0};
    time = progress(path, time);
    if (path->kind == GROUND) {
        yaw[2] = drive(path, time, pose.position);
    } else if (path->kind != STATIC) {
        yaw[2] += path->turn_rate * time + curve_value(&path->sweep[2], time);
        for (int axis = 0; axis < 3; axis++)
            pose.position[axis] +=
                curve_value(&path->roam[axis], time) + curve_value(&path->wander[axis], time);
    }
    if (path->kind == AERIAL)
        thrust_tilt(path, time, tilt);
    if (path->kind == HANDHELD) {
        const double activity = 1 + curve_value(&path->activity, time);
        for (int axis = 0; axis < 3; axis++) {
            pose.position[axis] += activity * curve_value(&path->shake[axis], time);
            tilt[axis] = activity * curve_value(&path->wobble[axis], time) +
                         (axis < 2 ? curve_value(&path->sweep[axis], time) : 0);
        }
    }
    double tilted[9], turned[9];
    dinekf_so3_exp(tilt, tilted);
    dinekf_so3_exp(yaw, turned);
    /* Thrust is fixed in the world; a hand tilts about the device's own axes. */
    if (path->kind == AERIAL)
        dinekf_so3_compose(tilted, turned, pose.rotation);
    else
        dinekf_so3_compose(turned, tilted, pose.rotation);
    dinekf_so3_compose(pose.rotation, path->mounting, pose.rotation);
    return pose;
}

void trajectory_sense(trajectory *path, double time, double gyro[3], double accel[3]) {
    const double step = 5e-4;
    const trajectory_pose before = trajectory_at(path, time - step),
                          now = trajectory_at(path, time);
    const trajectory_pose after = trajectory_at(path, time + step);
    double turn[9], force[3] = {0, 0, STANDARD_GRAVITY};
    dinekf_so3_inverse(before.rotation, turn);
    dinekf_so3_compose(turn, after.rotation, turn);
    dinekf_so3_log(turn, gyro);
    for (int axis = 0; axis < 3; axis++) {
        gyro[axis] /= 2 * step;
        force[axis] +=
            (after.position[axis] - 2 * now.position[axis] + before.position[axis]) / (step * step);
    }
    unrotate3(now.rotation, force, accel);
}
