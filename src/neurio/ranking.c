/* The order in which robots vote. */
#include "neurio/graph.h"

#define NEAR_BEST_PERCENT 90
#define BEARING_SUPPORT 4 /* where a range alone gives 1 */

/* Each robot's contacts have been counted. */
static void list_contacts(neurio_graph *graph) {
    uint32_t *next = graph->queue, total = 0;
    for (uint32_t slot = 0; slot < graph->robot_slots.extent; slot++) {
        next[slot] = graph->robots[slot].first_contact = total;
        total += graph->robot_slots.entries[slot].used ? graph->robots[slot].contact_count : 0;
    }
    for (uint32_t slot = 0; slot < graph->link_slots.extent; slot++) {
        const graph_link *link = &graph->links[slot];
        if (!link_is_used(link) || !link->is_recent)
            continue;
        const link_measurement *bearing = &link->newest[BEARING];
        for (int role = 0; role < ROLES; role++)
            graph->contacts[next[link->ends[role]]++] =
                (graph_contact){slot, (uint16_t)link->ends[1 - role], role == OBSERVER,
                                bearing->state == TAKEN_NOW, is_recent(bearing, graph->frame_ns)};
    }
}

/* Lends support to the neighbours of a robot that has just been ranked. A fresh robot is taken in
 * only by a bearing to one that has a pose, so that robots with none cannot talk each other into
 * one. Returns the queue's new length. */
static uint32_t offer_support(neurio_graph *graph, const graph_robot *robot, uint32_t queued) {
    for (uint32_t i = 0; i < robot->contact_count; i++) {
        const graph_contact contact = graph->contacts[robot->first_contact + i];
        graph_robot *neighbour = &graph->robots[contact.other];
        const bool can_place = (robot->hops == 0 || !robot->fresh) && contact.has_new_bearing;
        if (neighbour->running && (can_place || !neighbour->fresh)) {
            neighbour->support += contact.has_recent_bearing ? BEARING_SUPPORT : 1;
            if (!neighbour->reached || neighbour->hops > robot->hops)
                neighbour->hops = robot->hops + 1;
            if (!neighbour->reached)
                graph->queue[queued++] = contact.other;
            neighbour->reached = true;
        }
    }
    return queued;
}

/* Ranks the robots outwards from the reference, over recent links. Its neighbours come first, and
 * then at each turn those best tied to the ranked ones. Plain hop counts would leave wide shells
 * that lean on each other more than on the robots within, and such a shell sways. */
void dinekf_graph_rank(neurio_graph *graph, uint32_t reference) {
    list_contacts(graph);
    graph_robot *robots = graph->robots;
    uint32_t *queue = graph->queue; /* the ranked robots, then the candidates */
    if (!robots[reference].running)
        return;
    robots[reference].reached = true;
    robots[reference].hops = 0;
    queue[0] = reference;
    for (uint32_t rank = 0, ranked = 0, queued = 1; ranked < queued; rank++) {
        uint32_t best = 0;
        for (uint32_t i = ranked; rank > 1 && i < queued; i++)
            best = robots[queue[i]].support > best ? robots[queue[i]].support : best;
        const uint32_t first = ranked;
        for (uint32_t i = ranked; i < queued; i++) {
            const uint32_t slot = queue[i];
            if (100 * robots[slot].support < NEAR_BEST_PERCENT * best)
                continue;
            robots[slot].rank = rank;
            queue[i] = queue[ranked];
            queue[ranked++] = slot;
        }
        if (rank == 1 && ranked == graph->robot_slots.extent)
            return; /* everyone is next to the reference */
        for (uint32_t i = first; i < ranked; i++)
            queued = offer_support(graph, &robots[queue[i]], queued);
    }
}
