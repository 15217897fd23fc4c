/* Shares a frame's work among threads, with the same result for any number of them.
 *
 * The factors are cut into shards by their count alone. Each shard adds to tallies of its own, and
 * a node then sums its tallies in the shards' order. */
#ifndef DINEKF_NEURIO_CREW_H
#define DINEKF_NEURIO_CREW_H

#include "dinekf/dinekf.h"

enum { MOST_SHARDS = DINEKF_NEURIO_MAX_THREADS };

typedef struct {
    uint32_t first, end; /* rows */
    uint32_t shard;      /* also names the scratch memory that the job may use */
} row_span;

typedef void span_job(const void *context, row_span span);

/* A power of two, which never falls as the factors grow. */
uint32_t dinekf_shard_count(uint32_t factors);

/* Cuts the rows into `shards` spans, and runs the job on each. */
void dinekf_share_out(uint32_t threads, uint32_t shards, uint32_t rows, span_job *job,
                      const void *context);

#endif
