#include "filter/links.h"

#define SHARE_MEMORY REAL(1.0) /* s */

#define SLOW_MEMORY REAL(20)

static link *room_for_link(link_table *links) {
    if (links->count < links->capacity)
        return &links->entries[links->count++];
    link *stalest = links->entries;
    for (uint32_t i = 1; i < links->count; i++)
        if (links->entries[i].last.time_ns < stalest->last.time_ns)
            stalest = &links->entries[i];
    return stalest;
}

link *dinekf_links_visit(link_table *links, const event *measured) {
    for (uint32_t tried = 0, i = links->next; tried < links->count; tried++, i++) {
        i = i < links->count ? i : 0;
        link *l = &links->entries[i];
        if (is_same_link(&l->last, measured)) {
            l->interval = real_abs(link_age(l, measured->time_ns));
            l->last = *measured;
            links->next = i + 1;
            return l;
        }
    }
    link *l = room_for_link(links);
    *l = (link){.last = *measured,
                .direct_ns = measured->time_ns,
                .interval = REAL(1e3),
                .reflected_share = REAL(0.1)};
    return l;
}

void dinekf_links_forget(link_table *links, uint32_t anchor) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < links->count; i++) {
        const event *last = &links->entries[i].last;
        const bool involved = (is_from_anchor(last->kind) && last->far_id == anchor) ||
                              (last->kind == EVENT_TDOA && last->other_id == anchor);
        if (!involved)
            links->entries[kept++] = links->entries[i];
    }
    links->count = kept;
}

void dinekf_link_record(link *l, real residual, real direct, real reflected) {
    const real share = real_min(l->interval * (1 / SHARE_MEMORY), REAL(0.15)),
               gross = 1 - direct - reflected;
    const bool is_first = l->used + l->reflected + l->rejected == 0;
    l->reflected_share += (reflected - l->reflected_share) * share;
    l->gross_share += (gross - l->gross_share) * share;
    l->mean_residual += (residual - l->mean_residual) * (is_first ? 1 : share);
    const real step = real_min(l->interval, 1), clipped = real_clamp(residual, -1, 1);
    l->slow_time = real_min(l->slow_time + (is_first ? REAL(1e-3) : step), SLOW_MEMORY);
    const real slow_share = real_min(step / l->slow_time, 1);
    l->slow_mean += (clipped - l->slow_mean) * slow_share;
    l->slow_square += (square(clipped) - l->slow_square) * slow_share;
    l->last_residual = residual;
    l->last_direct = direct;
    l->misses++;
    if (direct >= REAL(0.5)) {
        l->used++;
        l->misses = 0;
        l->direct_ns = l->last.time_ns;
    } else if (reflected > gross) {
        l->reflected++;
    } else {
        l->rejected++;
    }
}

void dinekf_links_pardon(link_table *links) {
    for (link *l = links->entries; l < links->entries + links->count; l++)
        *l = (link){l->last,         l->last.time_ns,           l->interval,
                    .used = l->used, .reflected = l->reflected, .rejected = l->rejected};
}

bool dinekf_link_is_suspect(const link *l) {
    return l->reflected_share + l->gross_share > REAL(0.7);
}
