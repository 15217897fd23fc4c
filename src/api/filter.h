/* The per-robot handle, shared by the files that implement its calls. */
#ifndef DINEKF_API_FILTER_H
#define DINEKF_API_FILTER_H

#include "api/checks.h"
#include "api/radios.h"
#include "api/settings.h"
#include "filter/history.h"
#include "filter/summary.h"
#include "fusion/peers.h"

#define LATEST_STAMP_NS                                                                            \
    INT64_C(4600000000000000000) /* keeps differences of stamps from overflowing */
#define FARTHEST_AHEAD_NS INT64_C(1000000000)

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
    /* The first place that the filter was given. Floats measure from it. */
    double datum[3];
    bool has_datum;
    radio_table anchors, tags; /* the robot's own id is a tag */
    peer_table peers;
    uint16_t boot, sequence;
    history history;
    belief *scratch;
};

extern const setting_table dinekf_filter_settings;

/* Checks a world position, and measures it from the datum. */
dinekf_status dinekf_filter_place(dinekf_filter *filter, const double world[3], vec3 *place);

/* DINEKF_OK if the filter can still, or already, use this stamp. */
dinekf_status dinekf_filter_check_stamp(const dinekf_filter *filter, int64_t time_ns);

/* The estimate from the input up to `time_ns`. */
dinekf_status dinekf_filter_summarise(dinekf_filter *filter, int64_t time_ns, summary *out);

/* The estimator after all the input up to the present. */
estimator *dinekf_filter_present(dinekf_filter *filter);

/* The DINEKF_FAULT_ flags that make the estimate meaningless. */
static inline uint32_t filter_unit_faults(const dinekf_filter *filter) {
    return dinekf_imu_watch_faults(&filter->history.live.state.watch, &filter->settings);
}

#endif
