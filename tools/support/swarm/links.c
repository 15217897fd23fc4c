/* Cameras and radios: who measures whom, what stands in the way, and what goes wrong. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/swarm/devices.h"

static void normalise(double vector[3]) {
    const double length = sqrt(dot3(vector, vector));
    for (int i = 0; i < 3; i++)
        vector[i] /= length;
}

static void offset_between(swarm *team, uint32_t from, uint32_t to, int64_t time_ns,
                           double offset[3]) {
    const trajectory_pose start = swarm_pose(team, from, time_ns),
                          end = swarm_pose(team, to, time_ns);
    subtract3(end.position, start.position, offset);
}

static int compare_neighbours(const void *a, const void *b) {
    return COMPARE(((const neighbour *)a)->distance_squared,
                   ((const neighbour *)b)->distance_squared);
}

static void find_nearest(swarm *team, uint32_t observer, int64_t second) {
    device *robot = &team->devices[observer];
    robot->nearest_second = second;
    for (uint32_t i = 0; i < team->plan.robots; i++) {
        double offset[3];
        offset_between(team, observer, i, second * NS_PER_S, offset);
        team->candidates[i] = (neighbour){i == observer ? HUGE_VAL : dot3(offset, offset), i};
    }
    qsort(team->candidates, team->plan.robots, sizeof *team->candidates, compare_neighbours);
    for (uint32_t i = 0; i < team->plan.neighbours; i++)
        robot->nearest[i] = team->candidates[i].index;
}

static uint32_t target_count(const swarm *team, uint32_t observer) {
    if (team->plan.chain_spacing > 0)
        return observer == 0 || observer == team->plan.robots - 1 ? 1 : 2;
    return team->plan.neighbours ? team->plan.neighbours : team->plan.robots - 1;
}

static uint32_t target_at(swarm *team, uint32_t observer, uint32_t place, int64_t time_ns) {
    if (team->plan.chain_spacing > 0)
        return place == 0 && observer > 0 ? observer - 1 : observer + 1;
    if (!team->plan.neighbours)
        return place + (place >= observer);
    if (team->devices[observer].nearest_second != time_ns / NS_PER_S)
        find_nearest(team, observer, time_ns / NS_PER_S);
    return team->devices[observer].nearest[place];
}

/* The length of the sight line that lies inside obstacles. */
static double blocked_length(swarm *team, const double start[3], const double offset[3],
                             int64_t time_ns) {
    const double length = sqrt(dot3(offset, offset));
    double blocked = 0;
    for (uint32_t k = 0; k < team->plan.obstacles; k++) {
        obstacle *sphere = &team->obstacles[k];
        if (team->obstacles_ns != time_ns) {
            const trajectory_pose pose = trajectory_at(&sphere->path, (double)time_ns / NS_PER_S);
            memcpy(sphere->position, pose.position, sizeof pose.position);
        }
        double centre[3];
        subtract3(sphere->position, start, centre);
        const double along = dot3(centre, offset) / length;
        const double inside =
            sphere->radius * sphere->radius - dot3(centre, centre) + along * along;
        if (inside > 0)
            blocked += fmax(0, fmin(along + sqrt(inside), length) - fmax(along - sqrt(inside), 0));
    }
    team->obstacles_ns = time_ns;
    return blocked;
}

static bool strikes(const swarm *team, fault_kind kind, uint32_t a, uint32_t b, int64_t time_ns) {
    random_source episode;
    return swarm_fault(team, kind, a, b, time_ns, &episode);
}

static bool is_away(const swarm *team, uint32_t index, int64_t time_ns) {
    return strikes(team, UNSEEN_AND_UNHEARD, index, 0, time_ns) ||
           strikes(team, POWERED_OFF, index, 0, time_ns);
}

/* The robot that the camera takes for `target`. Now and then two robots trade names. */
static uint32_t mistaken_for(const swarm *team, uint32_t observer, uint32_t target,
                             int64_t time_ns) {
    random_source episode;
    const uint32_t robots = team->plan.robots;
    if (swarm_fault(team, IDENTITY_SWAP, observer, observer, time_ns, &episode)) {
        const uint32_t a = (uint32_t)(random_bits(&episode) % robots);
        const uint32_t b = (uint32_t)(random_bits(&episode) % robots);
        if (a != observer && b != observer && (target == a || target == b))
            return a + b - target;
    }
    if (robots > 2 && swarm_fault(team, IDENTITY_SWAP, observer, target, time_ns, &episode))
        for (;;) {
            const uint32_t other = (uint32_t)(random_bits(&episode) % robots);
            if (other != observer && other != target)
                return other;
        }
    return target;
}

/* A speck on the lens, a light in the room, or an image of the target off to one side. */
static void detect_falsely(random_source *episode, const double rotation[9], double direction[3]) {
    const double kind = random_uniform(episode, 0, 1), shift = random_scale(episode, 0.1, 1);
    double other[3];
    random_direction(episode, 3, other);
    if (kind < 0.3)
        unrotate3(rotation, other, direction);
    else
        for (int i = 0; i < 3; i++)
            direction[i] = kind < 0.65 ? other[i] : direction[i] + shift * other[i];
    normalise(direction);
}

static bool see(swarm *team, uint32_t observer, uint32_t target, int64_t time_ns,
                double direction[3]) {
    device *robot = &team->devices[observer];
    const trajectory_pose pose = swarm_pose(team, observer, time_ns);
    double offset[3], seen[3];
    offset_between(team, observer, mistaken_for(team, observer, target, time_ns), time_ns, offset);
    if (blocked_length(team, pose.position, offset, time_ns) > 0)
        return false;
    normalise(offset);
    unrotate3(pose.rotation, offset, seen);
    if (dot3(seen, robot->view_axis) < robot->least_view_cosine)
        return false;
    random_source episode, *random = &robot->camera.random;
    if (swarm_fault(team, FALSE_DETECTION, observer, target, time_ns, &episode))
        detect_falsely(&episode, pose.rotation, seen);
    if (random_chance(random, team->plan.spike_share))
        random_direction(random, 3, seen);
    unrotate3(robot->misalignment, seen, direction);
    for (int i = 0; i < 3; i++)
        direction[i] += random_normal(random, robot->bearing_noise);
    normalise(direction);
    return true;
}

bool swarm_look(swarm *team, uint32_t observer, row_stamp stamp, recording *data, failure *why) {
    const int64_t now = stamp.time_ns;
    if (is_away(team, observer, now) || strikes(team, CAMERA_OUT, observer, 0, now) ||
        strikes(team, TEAM_BLINDED, 0, 0, now))
        return true;
    for (uint32_t place = 0; place < target_count(team, observer); place++) {
        const uint32_t target = target_at(team, observer, place, now);
        bearing_row row = {stamp, SWARM_FIRST_ID + observer, SWARM_FIRST_ID + target, {0}, 0};
        if (!is_away(team, target, now) && !strikes(team, CAMERA_GAP, observer, target, now) &&
            see(team, observer, target, now, row.direction) &&
            !TABLE_APPEND(&data->bearings, row, why))
            return false;
    }
    return true;
}

static double measure_range(swarm *team, uint32_t observer, uint32_t target, int64_t time_ns) {
    device *robot = &team->devices[observer];
    random_source episode, *random = &robot->radio.random;
    const trajectory_pose pose = swarm_pose(team, observer, time_ns);
    double offset[3];
    offset_between(team, observer, target, time_ns, offset);
    double excess = 0.7 * blocked_length(team, pose.position, offset, time_ns);
    /* Half of the reflections lengthen both directions alike. */
    const uint32_t low = observer < target ? observer : target, high = observer + target - low;
    if (swarm_fault(team, REFLECTION, observer, target, time_ns, &episode) ||
        swarm_fault(team, REFLECTION, SWARM_MAX_ROBOTS + low, high, time_ns, &episode))
        excess += random_scale(&episode, 0.15, 3);
    if (random_chance(random, team->plan.spike_share))
        excess += random_scale(random, 0.3, 30) * (random_chance(random, 0.8) ? 1 : -0.2);
    return fmax(0, sqrt(dot3(offset, offset)) + excess + robot->range_offset +
                       team->devices[target].range_offset +
                       random_normal(random, robot->range_noise));
}

static bool can_range(const swarm *team, uint32_t index, int64_t time_ns) {
    return team->devices[index].radio.next_ns != INT64_MAX && !is_away(team, index, time_ns) &&
           !strikes(team, RADIO_OUT, index, 0, time_ns);
}

bool swarm_range(swarm *team, uint32_t observer, row_stamp stamp, recording *data, failure *why) {
    const int64_t now = stamp.time_ns;
    if (!can_range(team, observer, now))
        return true;
    for (uint32_t place = 0; place < target_count(team, observer); place++) {
        const uint32_t target = target_at(team, observer, place, now);
        if ((team->plan.one_range_per_pair && target < observer) || !can_range(team, target, now) ||
            strikes(team, RADIO_GAP, observer, target, now))
            continue;
        const range_row row = {stamp, SWARM_FIRST_ID + observer, SWARM_FIRST_ID + target,
                               measure_range(team, observer, target, now), 0};
        if (!TABLE_APPEND(&data->ranges, row, why))
            return false;
    }
    return true;
}
