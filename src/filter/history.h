/* Late and out-of-order input. Events wait in a log sorted by stamp, and the estimator runs through
 * it only when something is asked. An event that lands behind the estimator sends it back to a
 * snapshot, so the result never depends on the order of arrival. */
#ifndef DINEKF_FILTER_HISTORY_H
#define DINEKF_FILTER_HISTORY_H

#include "filter/estimator.h"

/* An estimator, and the number of events that it has seen. */
typedef struct {
    estimator state;
    uint64_t seen;
} checkpoint;

typedef struct {
    checkpoint live, snapshots[2];
    int older;                /* which snapshot the log starts at */
    bool newer_is_stale;      /* an event has landed behind it */
    event *log;               /* a ring */
    uint32_t capacity, first; /* `first` is the ring's slot for the older snapshot's next event */
    uint64_t end;
    int64_t oldest_ns, newer_ns; /* the stamps of the last events that the snapshots have seen */
} history;

/* Forgets the log, and makes the live state the earliest that can be returned to. */
void dinekf_history_restart(history *h);

/* False if the event is older than the log. A non-null `outcome` has it applied at once. */
bool dinekf_history_add(history *h, const event *fresh, dinekf_outcome *outcome);

/* Adds an IMU sample, quickly if it is the newest input. */
bool dinekf_history_add_imu(history *h, int64_t time_ns, const double gyro[3],
                            const double accel[3]);

/* The estimator after every event stamped up to `time_ns`, or null if that is before the log. */
estimator *dinekf_history_seek(history *h, int64_t time_ns);

#endif
