/* A joint filter's memory, settings and members. */
#include <stdlib.h>

#include "api/joint.h"
#include "api/settings.h"
#include "api/sized.h"
#include "linalg/arena.h"

enum { HYPOTHESES = 12 };

static dinekf_status settle_capacity(const dinekf_joint_capacity *given, dinekf_joint_capacity *c) {
    *c = (dinekf_joint_capacity){.size = sizeof *c};
    if (given) {
        if (sized_check(given, SIZE_THROUGH(dinekf_joint_capacity, measurements)))
            return DINEKF_BAD_STRUCT_SIZE;
        sized_copy(c, given);
    }
    const bool valid = settle(&c->robots, 16, 1, DINEKF_JOINT_MAX_ROBOTS) &&
                       settle(&c->anchors, 32, 1, 65536) &&
                       settle(&c->tags, 4 * c->robots, 1, 65536) &&
                       settle(&c->measurements, 4096 + 8 * c->robots * c->robots, 1, 16777216);
    return valid ? DINEKF_OK : DINEKF_OUT_OF_BOUNDS;
}

static joint_batch lay_out_batch(arena *memory, size_t robots) {
    const size_t n = robots * BLOCK, m = robots * MEASURED_STATES;
    joint_batch batch = {.stride = m};
    batch.information = arena_take(memory, m * m, sizeof(double));
    batch.pull = arena_take(memory, m, sizeof(double));
    batch.touched = arena_take(memory, robots, sizeof(joint_member *));
    batch.rows = arena_take(memory, (m > BLOCK ? m : BLOCK) * n, sizeof(double));
    batch.square = arena_take(memory, m * m, sizeof(double));
    batch.work = arena_take(memory, n, sizeof(double));
    batch.states = arena_take(memory, m, sizeof(int));
    batch.pivots = arena_take(memory, m, sizeof(int));
    batch.correction = arena_take(memory, n, sizeof(double));
    return batch;
}

/* The handle comes first. */
static void lay_out(arena *memory, const dinekf_joint_capacity *c) {
    dinekf_joint *placed = arena_take(memory, 1, sizeof *placed), counted;
    dinekf_joint *handle = placed ? placed : &counted;
    const size_t robots = c->robots;
    const uint32_t links = 64 + 4 * c->robots, tags = c->tags + c->robots;
    *handle = (dinekf_joint){.team = {.capacity = (int)robots, .event_capacity = c->measurements}};
    handle->site.anchors =
        (radio_table){arena_take(memory, c->anchors, sizeof(radio)), 0, c->anchors};
    handle->site.tags = (radio_table){arena_take(memory, tags, sizeof(radio)), 0, tags};
    joint *team = &handle->team;
    team->stride = (robots * BLOCK + 7) / 8 * 8 |
                   8; /* an odd number of cache lines, so that columns spread over the cache */
    team->members = arena_take(memory, robots, sizeof(joint_member));
    team->tied = arena_take(memory, robots, sizeof(joint_member *));
    team->p = arena_take(memory, robots * BLOCK * team->stride, sizeof(double));
    team->events = arena_take(memory, c->measurements, sizeof(joint_event));
    team->scratch = arena_take(memory, 1, sizeof(belief));
    team->batch = lay_out_batch(memory, robots);
    for (size_t i = 0; i < robots; i++) {
        estimator e = {0};
        dinekf_estimator_lay_out(
            &e, memory, &(dinekf_filter_capacity){.links = links, .hypotheses = HYPOTHESES},
            &handle->settings);
        if (!placed)
            continue;
        memset(&team->members[i], 0, sizeof *team->members);
        team->members[i].e = e;
        team->members[i].block = -1;
    }
}

size_t dinekf_joint_size(const dinekf_joint_capacity *capacity) {
    dinekf_joint_capacity settled;
    arena counting = {0};
    if (settle_capacity(capacity, &settled))
        return 0;
    lay_out(&counting, &settled);
    return arena_size(&counting);
}

dinekf_status dinekf_joint_init(void *memory, size_t bytes, const dinekf_joint_capacity *capacity,
                                dinekf_joint **handle) {
    dinekf_joint_capacity settled;
    const dinekf_status status = settle_capacity(capacity, &settled);
    if (status)
        return status;
    if (!memory || !handle)
        return DINEKF_NULL_ARGUMENT;
    if (bytes < dinekf_joint_size(capacity))
        return DINEKF_BUFFER_TOO_SMALL;
    arena block = arena_in(memory);
    *handle = (dinekf_joint *)block.block;
    lay_out(&block, &settled);
    dinekf_settings_reset(dinekf_filter_settings, &(*handle)->settings);
    return DINEKF_OK;
}

#ifndef DINEKF_NO_HEAP
dinekf_status dinekf_joint_create(const dinekf_joint_capacity *capacity, dinekf_joint **handle) {
    const size_t bytes = dinekf_joint_size(capacity);
    void *memory = bytes ? malloc(bytes) : NULL;
    const dinekf_status status =
        bytes && !memory ? DINEKF_NO_MEMORY : dinekf_joint_init(memory, bytes, capacity, handle);
    if (status)
        free(memory);
    else
        (*handle)->allocation = memory;
    return status;
}

void dinekf_joint_destroy(dinekf_joint *handle) {
    if (handle)
        free(handle->allocation);
}
#endif

dinekf_status dinekf_joint_set(dinekf_joint *handle, const char *name, double value) {
    return handle ? dinekf_settings_set(dinekf_filter_settings, &handle->settings,
                                        handle->clock.running, name, value)
                  : DINEKF_NULL_ARGUMENT;
}

dinekf_status dinekf_joint_get(const dinekf_joint *handle, const char *name, double *value) {
    return handle ? dinekf_settings_get(dinekf_filter_settings, &handle->settings, name, value)
                  : DINEKF_NULL_ARGUMENT;
}

static void start_afresh(joint_member *m) {
    dinekf_estimator_clear(&m->e);
    m->trail.added = m->trail.used = 0;
    m->batch_index = -1;
    m->loose_ns = INT64_MIN / 2;
    m->misfit = m->disagreement = 0;
}

dinekf_status dinekf_joint_admit(dinekf_joint *handle, uint32_t robot, joint_member **member) {
    *member = joint_find(handle, robot);
    if (*member)
        return DINEKF_OK;
    joint_member *m = handle->team.members, *end = m + handle->team.capacity;
    while (m < end && m->is_present)
        m++;
    const dinekf_status status =
        m == end ? DINEKF_CAPACITY_EXCEEDED : dinekf_site_add_robot(&handle->site, robot);
    if (status)
        return status;
    radios_find(&handle->site.tags, robot)->member = *member = m;
    m->is_present = true;
    m->id = robot;
    start_afresh(m);
    return DINEKF_OK;
}

dinekf_status dinekf_joint_remove_robot(dinekf_joint *handle, uint32_t robot) {
    joint_member *m = handle ? joint_find(handle, robot) : NULL;
    if (!m)
        return handle ? DINEKF_UNKNOWN_ID : DINEKF_NULL_ARGUMENT;
    joint *team = &handle->team;
    size_t kept = 0;
    for (size_t i = 0; i < team->event_count; i++)
        if (team->events[i].own != m && team->events[i].peer != m)
            team->events[kept++] = team->events[i];
    team->event_count = kept;
    dinekf_untie(team, m);
    m->is_present = false;
    dinekf_radios_remove(&handle->site.tags, radios_find(&handle->site.tags, robot));
    return DINEKF_OK;
}

dinekf_status dinekf_joint_reset(dinekf_joint *handle) {
    if (!handle)
        return DINEKF_NULL_ARGUMENT;
    joint *team = &handle->team;
    for (joint_member *m = team->members; m < team->members + team->capacity; m++) {
        dinekf_untie(team, m);
        start_afresh(m);
    }
    team->event_count = 0;
    team->has_stepped = false;
    handle->clock = (team_clock){0};
    return DINEKF_OK;
}
