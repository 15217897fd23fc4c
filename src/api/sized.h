/* Structs that cross the API start with their size, so that programs and the library can differ
 * in age. Fields that one side does not know read as zero. */
#ifndef DINEKF_API_SIZED_H
#define DINEKF_API_SIZED_H

#include <string.h>

#include "dinekf/dinekf.h"

/* The size of `type` as first released, when `field` was its last. */
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

static inline dinekf_status sized_check(const void *theirs, size_t least) {
    if (!theirs)
        return DINEKF_NULL_ARGUMENT;
    return *(const size_t *)theirs < least ? DINEKF_BAD_STRUCT_SIZE : DINEKF_OK;
}

/* Copies the fields that both structs have. Each keeps its own size. */
static inline void sized_copy(void *to, const void *from) {
    const size_t to_size = *(size_t *)to, from_size = *(const size_t *)from;
    memcpy((size_t *)to + 1, (const size_t *)from + 1,
           (to_size < from_size ? to_size : from_size) - sizeof(size_t));
}

#endif
