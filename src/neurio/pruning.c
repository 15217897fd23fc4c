/* Picks the links worth keeping, when each observer may have only so many. */
#include "neurio/graph.h"

enum { LOTS = 16, GRADES = 8 * LOTS };

/* Lower is better. First come bearings, then links towards the reference, which hold the team
 * together, then those with a range too. Lots settle the rest: scattered links brace a team better
 * than the nearest ones do. A lot is the same for both directions and in every frame, so that
 * links keep their memory. */
static uint32_t grade_of(const neurio_graph *graph, const graph_link *link) {
    const uint32_t from = link->ends[OBSERVER], to = link->ends[OBSERVED];
    const uint64_t pair = from < to ? (uint64_t)from << 32 | to : (uint64_t)to << 32 | from;
    const uint64_t mixed = pair * 0x9e3779b97f4a7c15U;
    const uint32_t lot = (uint32_t)(((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U) >> 32) % LOTS;
    const uint32_t flaws = 4U * (link->newest[BEARING].state != TAKEN_NOW) +
                           2U * (graph->robots[to].rank >= graph->robots[from].rank) +
                           (link->newest[RANGE].state != TAKEN_NOW);
    return flaws * LOTS + lot;
}

/* Null unless the robot observes the link, and it has a new measurement. */
static graph_link *candidate(const neurio_graph *graph, const graph_robot *robot, uint32_t index) {
    const graph_contact contact = graph->contacts[robot->first_contact + index];
    graph_link *link = &graph->links[contact.link];
    return contact.observes && link_has_news(link) ? link : NULL;
}

void dinekf_graph_prune(neurio_graph *graph, uint32_t observer, uint32_t most) {
    const graph_robot *robot = &graph->robots[observer];
    uint32_t counts[GRADES] = {0}, last_grade = 0;
    for (uint32_t i = 0; i < robot->contact_count; i++) {
        const graph_link *link = candidate(graph, robot, i);
        if (link)
            counts[grade_of(graph, link)]++;
    }
    while (last_grade < GRADES && counts[last_grade] <= most)
        most -= counts[last_grade++];
    for (uint32_t i = 0; i < robot->contact_count; i++) {
        graph_link *link = candidate(graph, robot, i);
        if (!link)
            continue;
        const uint32_t grade = grade_of(graph, link);
        link->pruned = grade > last_grade || (grade == last_grade && most == 0);
        most -= grade == last_grade && !link->pruned;
    }
}
