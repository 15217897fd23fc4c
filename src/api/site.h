/* The radios that a handle knows, and the checked events that measurements on them become. */
#ifndef DINEKF_API_SITE_H
#define DINEKF_API_SITE_H

#include "api/checks.h"
#include "api/radios.h"
#include "filter/estimator.h"

typedef struct {
    /* The first place that the handle was given. Floats measure from it. */
    double datum[3];
    bool has_datum;
    radio_table anchors, tags; /* each robot's own id is a tag too */
} site;

/* Checks a world position, and measures it from the datum. */
dinekf_status dinekf_site_place(site *s, const double world[3], vec3 *place);

/* These set `changed` if what was learned of the radio no longer holds. */
dinekf_status dinekf_site_set_anchor(site *s, uint32_t anchor, const double position[3],
                                     bool *changed);
dinekf_status dinekf_site_set_offset(site *s, uint32_t id, double offset, bool *changed);

dinekf_status dinekf_site_remove_anchor(site *s, uint32_t anchor);

/* A robot's own tag has its id and no lever arm, and cannot be moved. */
dinekf_status dinekf_site_set_tag(site *s, uint32_t tag, uint32_t robot, const double lever_arm[3]);
dinekf_status dinekf_site_add_robot(site *s, uint32_t robot);

dinekf_status dinekf_site_start(site *s, const dinekf_start *start, given_start *out);

/* Field by field, because clearing the whole event costs as much as the rest of the call. */
static inline void begin_event(event *measured, unsigned kind, int64_t time_ns, const radio *own,
                               uint32_t far_id) {
    measured->time_ns = time_ns;
    measured->kind = (uint8_t)kind;
    measured->own_id = own->id;
    measured->far_id = far_id;
    measured->other_id = measured->peer_hops = 0;
    measured->aid.body = own->place;
    measured->aid.target = (vec3){0};
    measured->aid.target_covariance = (sym3){0};
    measured->aid.value = measured->aid.sigma = 0;
}

/* If `far_id` is no anchor, it is a peer's radio, whose place is left for the caller. */
static inline dinekf_status range_event(const site *s, int64_t time_ns, const radio *own,
                                        uint32_t far_id, double range, event *out) {
    if (!(range >= 0 && range <= LONGEST_RANGE))
        return isfinite(range) ? DINEKF_BAD_RANGE : DINEKF_NOT_FINITE;
    const radio *anchor = radios_find(&s->anchors, far_id);
    begin_event(out, anchor ? EVENT_RANGE : EVENT_PEER_RANGE, time_ns, own, far_id);
    out->aid.value = (real)range - own->offset - (anchor ? anchor->offset : 0);
    if (anchor)
        out->aid.target = anchor->place;
    return DINEKF_OK;
}

dinekf_status dinekf_tdoa_event(const site *s, int64_t time_ns, uint32_t own_id, uint32_t anchor_a,
                                uint32_t anchor_b, double difference, event *out);
dinekf_status dinekf_bearing_event(const site *s, int64_t time_ns, uint32_t robot, uint32_t peer,
                                   const double direction[3], event *out);

/* A height, a velocity or a heading: `vector` is the target, and its first entry the value. */
dinekf_status dinekf_vector_event(const site *s, unsigned kind, int64_t time_ns, uint32_t robot,
                                  const double vector[3], double most, event *out);

static inline dinekf_status set_event_sigma(event *measured, double sigma) {
    const unsigned kind = measured->kind;
    if (sigma == DINEKF_DEFAULT_SIGMA &&
        (is_from_anchor(kind) || is_from_peer(kind) || kind == EVENT_HEIGHT))
        return DINEKF_OK;
    if (!isfinite(sigma))
        return DINEKF_NOT_FINITE;
    if (sigma <= 0 || sigma > 1e6)
        return DINEKF_BAD_SIGMA;
    measured->aid.sigma = real_max((real)sigma, REAL(1e-4));
    return DINEKF_OK;
}

#endif
