/* The per-robot handle, shared by the files that implement its calls. */
#ifndef DINEKF_API_FILTER_H
#define DINEKF_API_FILTER_H

#include "api/settings.h"
#include "api/site.h"
#include "filter/history.h"
#include "filter/summary.h"
#include "fusion/peers.h"

typedef struct {
    bool running, has_jumped;
    int64_t newest_ns;  /* of the IMU samples */
    int64_t trusted_ns; /* the one before: a single wild stamp moves no limit */
    int64_t present_ns; /* the newest stamp of any input that lies close to the IMU's */
    int64_t jumped_ns;  /* a refused stamp far ahead, which the next may confirm */
    uint32_t samples, too_old_in_a_row;
} filter_clock;

struct dinekf_filter {
    void *allocation;
    uint32_t robot;
    filter_settings settings;
    filter_clock clock;
    site site;
    peer_table peers;
    uint16_t boot, sequence;
    history history;
    belief *scratch;
};

/* DINEKF_OK if the filter can still, or already, use this stamp. */
dinekf_status dinekf_filter_check_stamp(const dinekf_filter *filter, int64_t time_ns);

/* The estimate from the input up to `time_ns`. */
dinekf_status dinekf_filter_summarise(dinekf_filter *filter, int64_t time_ns, summary *out);

/* The estimator after all the input up to the present. */
estimator *dinekf_filter_present(dinekf_filter *filter);

#endif
