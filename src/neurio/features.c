/* From the graph to one frame of inputs. Training runs this same code. */
#include "linalg/dispatch.h"
#include "neurio/crew.h"
#include "neurio/graph.h"

#define USUAL_INTERVAL REAL(0.04) /* s */
#define USUAL_IMU_SILENCE REAL(0.03)
#define RANGE_UNIT REAL(10) /* m */

/* Votes flow outwards from the reference. Were they even-handed, a sparse team would settle only
 * by diffusion, too slowly to hold its IMUs' drift. */
#define INWARD_HEED 1e-3F

_Static_assert(sizeof((node_input *)0)->window == sizeof(float) * WINDOW_STEPS * WINDOW_WIDTH,
               "the window's field must hold every step");

void dinekf_frame_lay_out(neurio_frame *frame, arena *memory, uint32_t robots, uint32_t links) {
    ARENA_TAKE(memory, frame->nodes, robots);
    ARENA_TAKE(memory, frame->robots, robots);
    ARENA_TAKE(memory, frame->node_slots, robots);
    ARENA_TAKE(memory, frame->factors, links);
    ARENA_TAKE(memory, frame->ends, links);
    ARENA_TAKE(memory, frame->link_slots, links);
}

static bool imu_is_current(const imu_track *track, int64_t time_ns) {
    const uint32_t count = dinekf_track_count_until(track, time_ns);
    return count > 0 &&
           seconds_between(track_at(track, count - 1)->time_ns, time_ns) <= LONGEST_SILENCE;
}

static void write_motion(node_input *node, const imu_window *window, mat3 canonical) {
    for (size_t step = 0; step < WINDOW_STEPS; step++) {
        const vec3 acceleration = vec3_add_scaled(mat3_apply(canonical, window->force[step]),
                                                  vec3_axis(2), -NEURIO_GRAVITY);
        float *row = node->window + step * WINDOW_WIDTH;
        vec3_to_floats(vec3_squash(mat3_apply(canonical, window->rate[step]), 1), row);
        vec3_to_floats(vec3_squash(acceleration, NEURIO_GRAVITY / 5), row + 3);
    }
    mat3_to_floats(window->turn, node->turn);
    mat3_to_floats(window->turn_integral, node->turn_integral);
    vec3_to_floats(window->velocity_step, node->velocity_step);
    vec3_to_floats(window->position_step, node->position_step);
    *node->interval = (float)window->duration;
    *node->imu_gap =
        (float)real_clamp(window->longest_silence - USUAL_IMU_SILENCE, 0, LONGEST_SILENCE);
}

static void advance_robot(graph_robot *robot, node_input *node, int64_t time_ns, real interval,
                          bool continues) {
    const bool was_running = robot->running && continues;
    robot->running = imu_is_current(robot->imu, time_ns);
    robot->fresh = !(was_running && robot->running && robot->member);
    robot->reached = false;
    robot->support = 0;
    robot->contact_count = 0;
    robot->late_age = 0;
    robot->late_turn = robot->turn = mat3_diagonal(1);
    *node = (node_input){0};
    if (!robot->running) {
        robot->gravity = (gravity_filter){.canonical = mat3_diagonal(1)};
        return;
    }
    const imu_window window = dinekf_track_window(robot->imu, time_ns, interval);
    if (!was_running)
        dinekf_gravity_start(&robot->gravity, &window);
    write_motion(node, &window, robot->gravity.canonical);
    robot->fresh |= !dinekf_gravity_update(&robot->gravity, &window);
    robot->turn = window.turn;
}

/* Takes a body vector from `age` s before the frame to the frame's time. */
static vec3 carry_forward(graph_robot *robot, vec3 vector, int64_t time_ns, real age) {
    if (age != robot->late_age) {
        robot->late_age = age;
        robot->late_turn =
            age > 0 ? dinekf_track_window(robot->imu, time_ns, age).turn : mat3_diagonal(1);
    }
    return mat3_apply_transposed(robot->late_turn, vector);
}

/* Returns the age of the link's newest measurement of this kind. */
static real take_measurement(neurio_graph *graph, graph_link *link, int kind) {
    link_measurement *newest = &link->newest[kind];
    graph_robot *observer = &graph->robots[link->ends[OBSERVER]];
    if (newest->state == NEVER_HEARD)
        return INFINITY;
    const real age = seconds_between(newest->time_ns, graph->frame_ns);
    vec3 value = vec3_from_floats(newest->value);
    if (newest->state != WAITING) {
        newest->state = TAKEN;
        if (kind == BEARING)
            value = mat3_apply_transposed(observer->turn, value);
    } else if (age > LONGEST_SILENCE || (age >= 0 && !observer->running)) {
        newest->state = NEVER_HEARD;
    } else if (age >= 0) {
        newest->state = TAKEN_NOW;
        newest->silence =
            (float)real_min(seconds_between(link->taken_ns[kind], newest->time_ns), LINK_LIFETIME);
        link->taken_ns[kind] = newest->time_ns;
        if (kind == BEARING)
            value = carry_forward(observer, value, graph->frame_ns, age);
    }
    vec3_to_floats(value, newest->value);
    return age;
}

/* Takes the new measurements, drops the silent links, and counts each robot's recent ones. */
static void advance_links(neurio_graph *graph) {
    for (uint32_t slot = 0; slot < graph->link_slots.extent; slot++) {
        graph_link *link = &graph->links[slot];
        if (!link_is_used(link))
            continue;
        link->pruned = false;
        const real bearing_age = take_measurement(graph, link, BEARING);
        const real range_age = take_measurement(graph, link, RANGE);
        link->is_recent = is_recent(&link->newest[BEARING], graph->frame_ns) ||
                          is_recent(&link->newest[RANGE], graph->frame_ns);
        for (int role = 0; role < ROLES; role++)
            graph->robots[link->ends[role]].contact_count += link->is_recent;
        if (real_min(bearing_age, range_age) > LINK_LIFETIME)
            dinekf_graph_remove_link(graph, slot);
    }
}

static void update_membership(graph_robot *robot, real interval) {
    robot->cut_off = robot->reached ? 0 : robot->cut_off + interval;
    robot->member = robot->reached || (!robot->fresh && robot->cut_off <= LONGEST_CUT_OFF);
    if (!robot->member) {
        robot->fresh = true;
        robot->cut_off = LONGEST_CUT_OFF;
    }
}

static uint32_t voting_rank(const graph_robot *robot) {
    return robot->rank > 1 ? robot->rank : 1;
}

static void finish_node(node_input *node, const graph_robot *robot, bool is_reference) {
    const vec3 up = robot->gravity.canonical.row[2];
    const real hops = real_max((real)robot->hops, 1);
    const real features[NODE_FEATURES] = {up.x,
                                          up.y,
                                          up.z,
                                          is_reference,
                                          robot->fresh,
                                          squash((real)*node->interval / USUAL_INTERVAL - 1),
                                          squash((real)*node->imu_gap * 10),
                                          real_exp(-robot->gravity.age / 4),
                                          squash(robot->cut_off),
                                          1 - 1 / hops};
    reals_to_floats(features, NODE_FEATURES, node->features);
    mat3_to_floats(robot->gravity.canonical, node->canonical);
    *node->hops = (float)hops;
    *node->rank = (float)voting_rank(robot);
    *node->cut_off = (float)robot->cut_off;
    *node->member = robot->member;
    *node->fresh = robot->fresh;
    *node->reference = is_reference;
}

static void finish_nodes(neurio_frame *frame, neurio_graph *graph, real interval) {
    bool others_remember = false;
    for (uint32_t i = 0; i < frame->node_count; i++) {
        graph_robot *robot = &graph->robots[frame->node_slots[i]];
        update_membership(robot, interval);
        others_remember |= i != frame->reference_node && !robot->fresh;
    }
    /* With nobody else to agree with, the reference's memory is only drift. */
    graph->robots[frame->node_slots[frame->reference_node]].fresh |= !others_remember;
    for (uint32_t i = 0; i < frame->node_count; i++)
        finish_node(&frame->nodes[i], &graph->robots[frame->node_slots[i]],
                    i == frame->reference_node);
    *frame->nodes[frame->reference_node].origin = (float)!others_remember;
}

static void write_bearings(factor_input *factor, const neurio_graph *graph, const graph_link *link,
                           const graph_link *opposite) {
    const link_measurement *bearing = &link->newest[BEARING];
    if (bearing->state != TAKEN_NOW)
        return;
    const vec3 direction = vec3_from_floats(bearing->value);
    vec3_to_floats(direction, factor->bearing);
    vec3_to_floats(mat3_apply(graph->robots[link->ends[OBSERVER]].gravity.canonical, direction),
                   factor->sight);
    *factor->has_bearing = 1;
    factor->age[BEARING] = (float)seconds_between(bearing->time_ns, graph->frame_ns);
    if (opposite && is_recent(&opposite->newest[BEARING], graph->frame_ns)) {
        vec3_to_floats(vec3_from_floats(opposite->newest[BEARING].value), factor->opposite);
        *factor->has_opposite = 1;
    }
}

static void write_ranges(factor_input *factor, int64_t time_ns, const graph_link *link,
                         const graph_link *opposite) {
    const link_measurement *range = &link->newest[RANGE];
    if (range->state == TAKEN_NOW) {
        *factor->range = range->value[0];
        *factor->has_range = 1;
        factor->age[RANGE] = (float)seconds_between(range->time_ns, time_ns);
    }
    /* The opposite link's range comes first: it is a second opinion. */
    if (opposite && is_recent(&opposite->newest[RANGE], time_ns))
        range = &opposite->newest[RANGE];
    if (is_recent(range, time_ns)) {
        *factor->recent_range = range->value[0];
        *factor->has_recent_range = 1;
    }
}

static void write_factor(factor_input *factor, const neurio_graph *graph, const graph_link *link,
                         float outwards) {
    const graph_link *opposite = link->opposite == NO_SLOT ? NULL : &graph->links[link->opposite];
    *factor = (factor_input){
        .heed = {outwards > 0 ? INWARD_HEED : 1, outwards < 0 ? INWARD_HEED : 1},
        .fresh = {(float)!link->has_memory},
    };
    write_bearings(factor, graph, link, opposite);
    write_ranges(factor, graph->frame_ns, link, opposite);
    const real features[FACTOR_FEATURES] = {
        real_min((real)*factor->range / RANGE_UNIT, 3),
        (real)*factor->has_bearing,
        (real)*factor->has_range,
        (real)*factor->has_opposite,
        squash((real)factor->age[BEARING] / USUAL_INTERVAL),
        squash((real)factor->age[RANGE] / USUAL_INTERVAL),
        squash((real)(*factor->has_bearing * link->newest[BEARING].silence) * 5),
        squash((real)(*factor->has_range * link->newest[RANGE].silence) * 5),
        real_clamp((real)outwards, -1, 1)};
    reals_to_floats(features, FACTOR_FEATURES, factor->features);
}

static void choose_factors(neurio_frame *frame, neurio_graph *graph) {
    frame->factor_count = 0;
    for (uint32_t slot = 0; slot < graph->link_slots.extent; slot++) {
        graph_link *link = &graph->links[slot];
        if (!link_is_used(link))
            continue;
        graph_robot *observer = &graph->robots[link->ends[OBSERVER]];
        graph_robot *observed = &graph->robots[link->ends[OBSERVED]];
        link->has_memory &= !observer->fresh && !observed->fresh;
        if (!observer->member || !observed->member || !link_has_news(link) || link->pruned)
            continue;
        const uint32_t row = frame->factor_count++;
        frame->ends[row][OBSERVER] = observer->node;
        frame->ends[row][OBSERVED] = observed->node;
        frame->link_slots[row] = slot;
    }
}

typedef struct {
    neurio_frame *frame;
    neurio_graph *graph;
} frame_source;

static void write_factors(const void *context, row_span span) {
    enum { AHEAD = 8 };
    const neurio_frame *frame = ((const frame_source *)context)->frame;
    const neurio_graph *graph = ((const frame_source *)context)->graph;
    for (uint32_t row = span.first; row < span.end; row++) {
        const uint32_t coming = row + AHEAD < span.end
                                    ? graph->links[frame->link_slots[row + AHEAD]].opposite
                                    : NO_SLOT;
        if (coming != NO_SLOT)
            prefetch(graph->links[coming].newest, sizeof graph->links->newest);
        graph_link *link = &graph->links[frame->link_slots[row]];
        write_factor(&frame->factors[row], graph, link,
                     (float)voting_rank(&graph->robots[link->ends[OBSERVED]]) -
                         (float)voting_rank(&graph->robots[link->ends[OBSERVER]]));
        link->has_memory = true;
    }
}

dinekf_status dinekf_frame_prepare(neurio_frame *frame, neurio_graph *graph, int64_t time_ns,
                                   uint32_t reference, uint32_t max_neighbours, uint32_t threads) {
    const uint32_t reference_slot = dinekf_slots_find(&graph->robot_slots, reference);
    if (reference_slot == NO_SLOT)
        return DINEKF_UNKNOWN_ID;
    if (graph->has_frame && time_ns <= graph->frame_ns)
        return DINEKF_TOO_OLD;
    if (seconds_between(graph->newest_imu_ns, time_ns) > LONGEST_LEAD)
        return DINEKF_TOO_NEW;
    const bool continues =
        graph->has_frame && seconds_between(graph->frame_ns, time_ns) <= LONGEST_SILENCE;
    const real interval = continues ? seconds_between(graph->frame_ns, time_ns) : USUAL_INTERVAL;
    graph->frame_ns = time_ns;
    graph->has_frame = true;

    frame->node_count = 0;
    for (uint32_t slot = 0; slot < graph->robot_slots.extent; slot++) {
        if (!graph->robot_slots.entries[slot].used)
            continue;
        const uint32_t node = graph->robots[slot].node = frame->node_count++;
        frame->node_slots[node] = slot;
        frame->robots[node] = (uint32_t)graph->robot_slots.entries[slot].key;
        advance_robot(&graph->robots[slot], &frame->nodes[node], time_ns, interval, continues);
    }
    frame->reference_node = graph->robots[reference_slot].node;
    advance_links(graph);
    dinekf_graph_rank(graph, reference_slot);
    finish_nodes(frame, graph, interval);
    /* The reference keeps all its links, because its errors are in every result. */
    for (uint32_t i = 0; max_neighbours > 0 && i < frame->node_count; i++)
        if (i != frame->reference_node)
            dinekf_graph_prune(graph, frame->node_slots[i], max_neighbours);
    choose_factors(frame, graph);
    dinekf_share_out(threads, dinekf_shard_count(frame->factor_count), frame->factor_count,
                     write_factors, &(frame_source){frame, graph});
    return DINEKF_OK;
}
