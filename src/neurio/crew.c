#include "neurio/crew.h"

enum { LEAST_SHARD = 256 }; /* factors; fewer would not repay waking a thread */

uint32_t dinekf_shard_count(uint32_t factors) {
    uint32_t shards = 1;
    while (shards < MOST_SHARDS && factors >= 2 * shards * shards * LEAST_SHARD)
        shards *= 2;
    return shards;
}

static row_span span_of(uint32_t shard, uint32_t shards, uint32_t rows) {
    return (row_span){rows * shard / shards, rows * (shard + 1) / shards, shard};
}

void dinekf_share_out(uint32_t threads, uint32_t shards, uint32_t rows, span_job *job,
                      const void *context) {
#ifdef _OPENMP
    if (threads > 1 && shards > 1) {
#pragma omp parallel for num_threads(threads < shards ? threads : shards) schedule(static)
        for (uint32_t shard = 0; shard < shards; shard++)
            job(context, span_of(shard, shards, rows));
        return;
    }
#endif
    (void)threads;
    for (uint32_t shard = 0; shard < shards; shard++)
        job(context, span_of(shard, shards, rows));
}
