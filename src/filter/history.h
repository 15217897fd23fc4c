/* Late and out-of-order input, in one of two ways.
 *
 * replay.c: events wait in a log sorted by stamp, and the estimator runs through it only when
 * something is asked. An event that lands behind the estimator sends it back to a snapshot, so the
 * result never depends on the order of arrival.
 *
 * retrace.c, in the compact build: there is one estimator, which takes each event at once. It keeps
 * only the IMU's recent path, along which a measurement is moved to the present. */
#ifndef DINEKF_FILTER_HISTORY_H
#define DINEKF_FILTER_HISTORY_H

#include "filter/summary.h"
#include "linalg/dispatch.h"

/* An estimator, and the number of events that it has seen. */
typedef struct {
    estimator state;
    uint64_t seen;
} checkpoint;

#ifdef DINEKF_COMPACT
typedef struct {
    real duration;
    imu_sample mean;
} history_entry;
#else
typedef event history_entry;
#endif

typedef struct {
    checkpoint live;
    history_entry *log; /* a ring */
    uint32_t capacity;
#ifdef DINEKF_COMPACT
    uint32_t newest, count;
#else
    uint32_t first; /* the ring's slot for the older snapshot's next event */
    checkpoint snapshots[2];
    int older;           /* which snapshot the log starts at */
    bool newer_is_stale; /* an event has landed behind it */
    uint64_t end;
    int64_t oldest_ns, newer_ns; /* the stamps of the last events that the snapshots have seen */
#endif
} history;

/* With a null history, it only counts the bytes. */
void dinekf_history_lay_out(history *h, arena *memory, const dinekf_filter_capacity *capacity,
                            const filter_settings *settings);

/* Forgets the log, and makes the live state the earliest that can be returned to. */
void dinekf_history_restart(history *h);

/* Takes back the IMU's first sample, while it is the only one. */
void dinekf_history_undo(history *h);

/* May change the event. A non-null `outcome` has it applied at once. */
dinekf_status dinekf_history_add(history *h, event *fresh, dinekf_outcome *outcome);

/* Adds an IMU sample, quickly if it is the newest input. */
dinekf_status dinekf_history_add_imu(history *h, int64_t time_ns, const double gyro[3],
                                     const double accel[3]);

/* Gives the live state every event stamped up to `time_ns`. False if that is before the log. */
bool dinekf_history_seek(history *h, int64_t time_ns);

dinekf_status dinekf_history_summarise(history *h, int64_t time_ns, belief *scratch, summary *out);

#endif
