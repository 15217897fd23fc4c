/* Anchors, tags and the caller's start. */
#include "api/filter.h"
#include "filter/startup.h"

/* What was learned of the radio held for how it was before. */
static dinekf_status forget_if(bool changed, dinekf_filter *filter, uint32_t id,
                               dinekf_status status) {
    event change = {
        .time_ns = filter->clock.present_ns + 1, .kind = EVENT_ANCHOR_CHANGE, .far_id = id};
    if (changed && !status && filter->clock.running)
        dinekf_history_add(&filter->history, &change, NULL);
    return status;
}

dinekf_status dinekf_filter_set_anchor(dinekf_filter *filter, uint32_t anchor,
                                       const double position[3]) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    bool changed = false;
    const dinekf_status status = dinekf_site_set_anchor(&filter->site, anchor, position, &changed);
    return forget_if(changed, filter, anchor, status);
}

dinekf_status dinekf_filter_remove_anchor(dinekf_filter *filter, uint32_t anchor) {
    return filter
               ? forget_if(true, filter, anchor, dinekf_site_remove_anchor(&filter->site, anchor))
               : DINEKF_NULL_ARGUMENT;
}

dinekf_status dinekf_filter_set_tag(dinekf_filter *filter, uint32_t tag,
                                    const double lever_arm[3]) {
    return filter ? dinekf_site_set_tag(&filter->site, tag, filter->robot, lever_arm)
                  : DINEKF_NULL_ARGUMENT;
}

dinekf_status dinekf_filter_set_offset(dinekf_filter *filter, uint32_t radio_id, double offset) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    bool changed = false;
    const dinekf_status status = dinekf_site_set_offset(&filter->site, radio_id, offset, &changed);
    return forget_if(changed, filter, radio_id, status);
}

dinekf_status dinekf_filter_start(dinekf_filter *filter, const dinekf_start *start) {
    given_start given;
    const dinekf_status status =
        filter ? dinekf_site_start(&filter->site, start, &given) : DINEKF_NULL_ARGUMENT;
    if (status)
        return status;
    dinekf_take_start(dinekf_filter_present(filter), &given);
    dinekf_history_restart(&filter->history);
    return DINEKF_OK;
}
