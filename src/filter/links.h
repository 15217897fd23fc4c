/* What is remembered of each source of measurements, outside the covariance. */
#ifndef DINEKF_FILTER_LINKS_H
#define DINEKF_FILTER_LINKS_H

#include "filter/event.h"

typedef struct {
    event last;
    int64_t direct_ns; /* when a measurement last looked direct */
    real interval;     /* between the last two measurements; huge at first */
    real last_residual, last_direct;
    real reflected_share, gross_share;      /* of late */
    real mean_residual;                     /* of late, outliers included */
    real slow_mean, slow_square, slow_time; /* of the residual, over up to 20 s */
    real offset; /* followed outside the covariance, where the build has no states for it */
    uint32_t used, reflected, rejected;
    uint32_t misses; /* measurements since the last direct one */
} link;

typedef struct {
    link *entries;
    uint32_t count, capacity;
    uint32_t next; /* links mostly come round in order, so the search starts here */
} link_table;

/* Notes the event on its link. A full table forgets the link that has been silent longest. */
link *dinekf_links_visit(link_table *links, const event *measured);

void dinekf_links_forget(link_table *links, uint32_t anchor);

/* Keeps the counters, but drops what was concluded from residuals that no longer apply. */
void dinekf_links_pardon(link_table *links);

/* Records how a measurement came out, from its probabilities of being direct and reflected. */
void dinekf_link_record(link *l, real residual, real direct, real reflected);

/* Outliers are the rule on this link. */
bool dinekf_link_is_suspect(const link *l);

static inline bool is_from_anchor(unsigned kind) {
    return kind == EVENT_RANGE || kind == EVENT_TDOA;
}

INLINE_UNLESS_COMPACT real link_age(const link *l, int64_t now_ns) {
    return seconds_between(l->last.time_ns, now_ns);
}

#endif
