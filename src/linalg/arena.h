/* Cuts arrays from one block of memory. With no block, it only adds up their size. */
#ifndef DINEKF_LINALG_ARENA_H
#define DINEKF_LINALG_ARENA_H

#include <stddef.h>
#include <stdint.h>

#if defined(DINEKF_COMPACT) && defined(DINEKF_NO_NETWORK)
enum { ARENA_ALIGNMENT = _Alignof(max_align_t) };
#else
enum { ARENA_ALIGNMENT = 64 };
#endif

typedef struct {
    unsigned char *block; /* aligned, or null */
    uint64_t used;        /* bytes; wide enough not to wrap on a 32-bit host */
} arena;

static inline arena arena_in(void *memory) {
    return (arena){(unsigned char *)memory + (0 - (uintptr_t)memory) % ARENA_ALIGNMENT, 0};
}

static inline void *arena_take(arena *from, size_t count, size_t item_size) {
    const uint64_t start = from->used;
    from->used +=
        ((uint64_t)count * item_size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    return from->block ? from->block + start : NULL;
}

#define ARENA_TAKE(from, pointer, count) ((pointer) = arena_take(from, count, sizeof *(pointer)))

/* The size to ask for, which leaves room to align the block; 0 if no size_t holds it. */
static inline size_t arena_size(const arena *of) {
    const uint64_t size = of->used + ARENA_ALIGNMENT;
    return size == (size_t)size ? (size_t)size : 0;
}

#endif
