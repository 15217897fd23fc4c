#include "neurio/graph.h"

#include <string.h>

#include "linalg/dispatch.h"

void dinekf_graph_lay_out(neurio_graph *graph, arena *memory, uint32_t robots, uint32_t links) {
    dinekf_slots_lay_out(&graph->robot_slots, memory, robots);
    dinekf_slots_lay_out(&graph->link_slots, memory, links);
    ARENA_TAKE(memory, graph->robots, robots);
    ARENA_TAKE(memory, graph->links, links);
    ARENA_TAKE(memory, graph->tracks, robots);
    ARENA_TAKE(memory, graph->contacts, ROLES * links);
    for (int kind = 0; kind < MEASUREMENT_KINDS; kind++)
        ARENA_TAKE(memory, graph->rotas[kind].slots, links);
    ARENA_TAKE(memory, graph->queue, robots);
}

void dinekf_graph_clear(neurio_graph *graph) {
    dinekf_slots_clear(&graph->robot_slots);
    dinekf_slots_clear(&graph->link_slots);
    for (int kind = 0; kind < MEASUREMENT_KINDS; kind++)
        graph->rotas[kind] = (link_rota){.slots = graph->rotas[kind].slots};
    graph->has_frame = graph->has_imu = graph->has_doubt = false;
}

/* One wild stamp must not move the clock, but the first samples after a pause must. */
static bool believe_stamp(neurio_graph *graph, int64_t time_ns) {
    if (!graph->has_imu || seconds_between(graph->newest_imu_ns, time_ns) <= LONGEST_LEAD)
        return true;
    if (graph->has_doubt && time_ns >= graph->doubted_imu_ns &&
        seconds_between(graph->doubted_imu_ns, time_ns) <= LONGEST_LEAD)
        return true;
    graph->has_doubt = true;
    graph->doubted_imu_ns = time_ns;
    return false;
}

static dinekf_status check_room(const neurio_graph *graph, const imu_track *track,
                                int64_t time_ns) {
    if (time_ns <= track_at(track, track->count - 1)->time_ns)
        return DINEKF_TOO_OLD;
    const bool oldest_needed = graph->has_frame && track->count == TRACK_CAPACITY &&
                               track_at(track, 1)->time_ns > graph->frame_ns;
    return oldest_needed ? DINEKF_CAPACITY_EXCEEDED : DINEKF_OK;
}

dinekf_status dinekf_graph_add_imu(neurio_graph *graph, uint32_t robot,
                                   const track_sample *sample) {
    if (!believe_stamp(graph, sample->time_ns))
        return DINEKF_TOO_NEW;
    /* The clock moves on even if there is no room, or no frame could ever make room. */
    if (!graph->has_imu || sample->time_ns > graph->newest_imu_ns)
        graph->newest_imu_ns = sample->time_ns;
    graph->has_imu = true;
    uint32_t slot = dinekf_slots_find(&graph->robot_slots, robot);
    if (slot == NO_SLOT) {
        slot = dinekf_slots_add(&graph->robot_slots, robot);
        if (slot == NO_SLOT)
            return DINEKF_CAPACITY_EXCEEDED;
        memset(&graph->tracks[slot], 0, sizeof graph->tracks[slot]);
        graph->robots[slot] = (graph_robot){.node = NO_SLOT, .imu = &graph->tracks[slot]};
    } else {
        const dinekf_status status = check_room(graph, &graph->tracks[slot], sample->time_ns);
        if (status)
            return status;
    }
    dinekf_track_append(&graph->tracks[slot], sample);
    graph->has_doubt = false;
    return DINEKF_OK;
}

static uint64_t link_key(uint32_t observer, uint32_t observed) {
    return (uint64_t)observer << 32 | observed;
}

static uint32_t add_link(neurio_graph *graph, uint32_t observer, uint32_t observed) {
    const uint32_t slot = dinekf_slots_add(&graph->link_slots, link_key(observer, observed));
    if (slot == NO_SLOT)
        return slot;
    const uint32_t opposite = dinekf_slots_find(&graph->link_slots, link_key(observed, observer));
    graph->links[slot] = (graph_link){.ends = {observer, observed}, .opposite = opposite};
    if (opposite != NO_SLOT)
        graph->links[opposite].opposite = slot;
    return slot;
}

static uint32_t expected_link(const neurio_graph *graph, int kind, uint32_t from, uint32_t to) {
    enum { AHEAD = 12 };
    const link_rota *rota = &graph->rotas[kind];
    if (rota->expected >= rota->filled)
        return NO_SLOT;
    if (rota->expected + AHEAD < rota->filled)
        prefetch(&graph->links[rota->slots[rota->expected + AHEAD]], sizeof(graph_link) + 32);
    const uint32_t slot = rota->slots[rota->expected];
    const graph_link *link = &graph->links[slot];
    const slot_entry *robots = graph->robot_slots.entries;
    return link_is_used(link) && robots[link->ends[OBSERVER]].key == from &&
                   robots[link->ends[OBSERVED]].key == to
               ? slot
               : NO_SLOT;
}

static void note_turn(neurio_graph *graph, int kind, uint32_t slot) {
    link_rota *rota = &graph->rotas[kind];
    const uint32_t turn = rota->next, room = graph->link_slots.capacity;
    const uint32_t following = graph->links[slot].turn[kind] + 1;
    rota->expected = following < room ? following : 0;
    rota->slots[turn] = slot;
    graph->links[slot].turn[kind] = turn;
    rota->filled += rota->filled < room;
    rota->next = turn + 1 < room ? turn + 1 : 0;
}

static dinekf_status find_link(neurio_graph *graph, uint32_t from, uint32_t to, uint32_t *slot) {
    const uint32_t observer = dinekf_slots_find(&graph->robot_slots, from);
    const uint32_t observed = dinekf_slots_find(&graph->robot_slots, to);
    if (observer == NO_SLOT || observed == NO_SLOT)
        return DINEKF_UNKNOWN_ID;
    if (observer == observed)
        return DINEKF_DUPLICATE_ID;
    *slot = dinekf_slots_find(&graph->link_slots, link_key(observer, observed));
    if (*slot == NO_SLOT)
        *slot = add_link(graph, observer, observed);
    return *slot == NO_SLOT ? DINEKF_CAPACITY_EXCEEDED : DINEKF_OK;
}

dinekf_status dinekf_graph_add_measurement(neurio_graph *graph, int kind, int64_t time_ns,
                                           uint32_t from, uint32_t to, vec3 value) {
    if (graph->has_imu && seconds_between(graph->newest_imu_ns, time_ns) > LONGEST_LEAD)
        return DINEKF_TOO_NEW;
    if (graph->has_frame && seconds_between(time_ns, graph->frame_ns) > LONGEST_DELAY)
        return DINEKF_TOO_OLD;
    uint32_t slot = expected_link(graph, kind, from, to);
    const dinekf_status status = slot == NO_SLOT ? find_link(graph, from, to, &slot) : DINEKF_OK;
    if (status)
        return status;
    note_turn(graph, kind, slot);
    link_measurement *newest = &graph->links[slot].newest[kind];
    if (newest->state == NEVER_HEARD)
        graph->links[slot].taken_ns[kind] = INT64_MIN;
    else if (time_ns < newest->time_ns)
        return DINEKF_TOO_OLD;
    newest->time_ns = time_ns;
    newest->state = WAITING;
    vec3_to_floats(value, newest->value);
    return DINEKF_OK;
}

void dinekf_graph_remove_link(neurio_graph *graph, uint32_t slot) {
    const uint32_t opposite = graph->links[slot].opposite;
    if (opposite != NO_SLOT)
        graph->links[opposite].opposite = NO_SLOT;
    graph->links[slot].ends[OBSERVER] = NO_SLOT;
    dinekf_slots_remove(&graph->link_slots, slot);
}

void dinekf_graph_remove_robot(neurio_graph *graph, uint32_t slot) {
    for (uint32_t i = 0; i < graph->link_slots.extent; i++) {
        const uint32_t *ends = graph->links[i].ends;
        if (link_is_used(&graph->links[i]) && (ends[OBSERVER] == slot || ends[OBSERVED] == slot))
            dinekf_graph_remove_link(graph, i);
    }
    dinekf_slots_remove(&graph->robot_slots, slot);
}
