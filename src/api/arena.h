/* Lays a handle's arrays out in one block. With no block, it only adds up their size. */
#ifndef DINEKF_API_ARENA_H
#define DINEKF_API_ARENA_H

#include <stddef.h>
#include <stdint.h>

enum { ARENA_ALIGNMENT = 64 };

typedef struct {
    unsigned char *block;
    size_t used;
} arena;

static inline arena arena_in(void *memory) {
    return (arena){(unsigned char *)memory + (0 - (uintptr_t)memory) % ARENA_ALIGNMENT, 0};
}

static inline void *arena_take(arena *from, size_t bytes) {
    void *taken = from->block ? from->block + from->used : NULL;
    from->used += (bytes + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    return taken;
}

/* The size to ask for, which leaves room to align the block. */
static inline size_t arena_size(const arena *of) {
    return of->used + ARENA_ALIGNMENT;
}

#endif
