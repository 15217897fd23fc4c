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

/* The observer's next link with a new measurement, from `*end` on, or null. */
static graph_link *next_link(neurio_graph *graph, uint32_t *end) {
    while (*end != NO_SLOT) {
        graph_link *link = &graph->links[*end / ROLES];
        const uint32_t role = *end % ROLES;
        *end = link->next_end[role];
        if (role == OBSERVER && link_has_news(link))
            return link;
    }
    return NULL;
}

void dinekf_graph_prune(neurio_graph *graph, uint32_t observer, uint32_t most) {
    uint32_t counts[GRADES] = {0}, end = graph->robots[observer].first_end, last_grade = 0;
    for (const graph_link *link; (link = next_link(graph, &end));)
        counts[grade_of(graph, link)]++;
    while (last_grade < GRADES && counts[last_grade] <= most)
        most -= counts[last_grade++];
    end = graph->robots[observer].first_end;
    for (graph_link *link; (link = next_link(graph, &end));) {
        const uint32_t grade = grade_of(graph, link);
        link->pruned = grade > last_grade || (grade == last_grade && most == 0);
        most -= grade == last_grade && !link->pruned;
    }
}
