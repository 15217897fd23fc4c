/* A hash map that gives each key a small index of its own, for as long as the key is present. */
#ifndef DINEKF_NEURIO_SLOTS_H
#define DINEKF_NEURIO_SLOTS_H

#include <stdbool.h>

#include "linalg/arena.h"

#define NO_SLOT UINT32_MAX

typedef struct {
    uint64_t key;
    uint32_t next; /* in its bucket, or among the free slots */
    bool used;
} slot_entry;

typedef struct {
    slot_entry *entries;
    uint32_t *buckets;
    uint32_t capacity, first_free;
    uint32_t extent; /* every slot in use is below this */
} slot_map;

void dinekf_slots_lay_out(slot_map *map, arena *memory, uint32_t capacity);
void dinekf_slots_clear(slot_map *map);
uint32_t dinekf_slots_find(const slot_map *map, uint64_t key);

/* The key must be absent. NO_SLOT if the map is full. */
uint32_t dinekf_slots_add(slot_map *map, uint64_t key);
void dinekf_slots_remove(slot_map *map, uint32_t slot);

#endif
