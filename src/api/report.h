/* An estimator's state, in the public structs. Each checks the struct that it is to fill. */
#ifndef DINEKF_API_REPORT_H
#define DINEKF_API_REPORT_H

#include "api/site.h"
#include "filter/summary.h"

void dinekf_world_position(const site *s, const navigation *nav, double position[3]);
uint32_t dinekf_validity_of(const estimator *e, const summary *state, int64_t time_ns);

/* A body frame has no vertical, so there the whole rotation stands for the heading. */
uint32_t dinekf_relative_validity(const filter_settings *settings, const summary *state);

dinekf_status dinekf_report_estimate(const site *s, const summary *state, int64_t time_ns,
                                     uint32_t validity, dinekf_estimate *out);

/* `state` is null if there is no estimate. */
dinekf_status dinekf_report_health(const estimator *e, const summary *state, uint32_t validity,
                                   uint32_t more_faults, dinekf_health *out);
dinekf_status dinekf_report_link(const estimator *e, size_t index, uint32_t reboots,
                                 dinekf_link *out);

#endif
