/* Construction, reset and destruction of a per-robot filter. */
#include <stdlib.h>

#include "api/filter.h"
#include "api/sized.h"
#include "linalg/arena.h"

enum { LEAST_HYPOTHESES = 8 }; /* four headings on each side of the anchors' plane */

#ifdef DINEKF_COMPACT
static const dinekf_filter_capacity USUAL = {
    .anchors = 8, .tags = 2, .peers = 8, .links = 16, .history = 12, .hypotheses = 8};
#else
static const dinekf_filter_capacity USUAL = {
    .anchors = 32, .tags = 4, .peers = 16, .links = 64, .history = 1024, .hypotheses = 12};
#endif

static dinekf_status settle_capacity(const dinekf_filter_capacity *given,
                                     dinekf_filter_capacity *c) {
    *c = (dinekf_filter_capacity){.size = sizeof *c};
    if (given) {
        if (sized_check(given, SIZE_THROUGH(dinekf_filter_capacity, hypotheses)))
            return DINEKF_BAD_STRUCT_SIZE;
        sized_copy(c, given);
    }
    const bool valid = settle(&c->anchors, USUAL.anchors, 1, 65536) &&
                       settle(&c->tags, USUAL.tags, 1, 64) &&
                       settle(&c->peers, USUAL.peers, 1, 1024) &&
                       settle(&c->links, USUAL.links, MOST_NEIGHBOURS, 4096) &&
                       settle(&c->history, USUAL.history, 8, 1048576) &&
                       settle(&c->hypotheses, USUAL.hypotheses, LEAST_HYPOTHESES, 64);
    return valid ? DINEKF_OK : DINEKF_OUT_OF_BOUNDS;
}

/* The handle comes first. */
static void lay_out(arena *memory, const dinekf_filter_capacity *c) {
    dinekf_filter *filter = arena_take(memory, 1, sizeof *filter);
    radio *anchors = arena_take(memory, c->anchors, sizeof(radio));
    radio *tags = arena_take(memory, (c->tags + 1), sizeof(radio));
    peer *peers = arena_take(memory, c->peers, sizeof(peer));
    belief *scratch = arena_take(memory, 1, SCRATCH_BELIEF_SIZE);
    if (filter) {
        memset(filter, 0, sizeof *filter);
        filter->site.anchors = (radio_table){anchors, 0, c->anchors};
        filter->site.tags = (radio_table){tags, 0, c->tags + 1};
        filter->peers = (peer_table){peers, 0, c->peers};
        filter->scratch = scratch;
    }
    dinekf_history_lay_out(filter ? &filter->history : NULL, memory, c,
                           filter ? &filter->settings : NULL);
}

size_t dinekf_filter_size(const dinekf_filter_capacity *capacity) {
    dinekf_filter_capacity settled;
    arena counting = {0};
    if (settle_capacity(capacity, &settled))
        return 0;
    lay_out(&counting, &settled);
    return arena_size(&counting);
}

dinekf_status dinekf_filter_init(void *memory, size_t bytes, uint32_t robot,
                                 const dinekf_filter_capacity *capacity, dinekf_filter **filter) {
    dinekf_filter_capacity settled;
    const dinekf_status status = settle_capacity(capacity, &settled);
    if (status)
        return status;
    if (!memory || !filter)
        return DINEKF_NULL_ARGUMENT;
    if (bytes < dinekf_filter_size(capacity))
        return DINEKF_BUFFER_TOO_SMALL;
    arena block = arena_in(memory);
    dinekf_filter *made = *filter = (dinekf_filter *)block.block;
    lay_out(&block, &settled);
    made->robot = robot;
    dinekf_site_add_robot(&made->site, robot);
    dinekf_settings_reset(dinekf_filter_settings, &made->settings);
    return dinekf_filter_reset(made);
}

#ifndef DINEKF_NO_HEAP
dinekf_status dinekf_filter_create(uint32_t robot, const dinekf_filter_capacity *capacity,
                                   dinekf_filter **filter) {
    const size_t bytes = dinekf_filter_size(capacity);
    void *memory = bytes ? malloc(bytes) : NULL;
    if (bytes && !memory)
        return DINEKF_NO_MEMORY;
    const dinekf_status status = dinekf_filter_init(memory, bytes, robot, capacity, filter);
    if (status)
        free(memory);
    else
        (*filter)->allocation = memory;
    return status;
}

void dinekf_filter_destroy(dinekf_filter *filter) {
    if (filter)
        free(filter->allocation);
}
#endif

dinekf_status dinekf_filter_reset(dinekf_filter *filter) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    estimator *e = dinekf_filter_present(filter);
    reset_record resets = e->resets;
    resets.count += e->belief_count > 0;
    dinekf_estimator_clear(e);
    e->resets = resets;
    dinekf_history_restart(&filter->history);
    filter->clock = (filter_clock){0};
    filter->peers.count = 0;
    return DINEKF_OK;
}
