#include "neurio/slots.h"

static uint32_t *bucket_of(const slot_map *map, uint64_t key) {
    const uint64_t hash = ((key ^ (key >> 29)) * 0x9e3779b97f4a7c15U) >> 32;
    return &map->buckets[(hash * (map->capacity + 1)) >> 32];
}

void dinekf_slots_lay_out(slot_map *map, arena *memory, uint32_t capacity) {
    map->capacity = capacity;
    ARENA_TAKE(memory, map->entries, capacity);
    ARENA_TAKE(memory, map->buckets, capacity + 1);
}

void dinekf_slots_clear(slot_map *map) {
    for (uint32_t i = 0; i <= map->capacity; i++)
        map->buckets[i] = NO_SLOT;
    map->first_free = NO_SLOT;
    map->extent = 0;
}

uint32_t dinekf_slots_find(const slot_map *map, uint64_t key) {
    uint32_t slot = *bucket_of(map, key);
    while (slot != NO_SLOT && map->entries[slot].key != key)
        slot = map->entries[slot].next;
    return slot;
}

uint32_t dinekf_slots_add(slot_map *map, uint64_t key) {
    uint32_t slot = map->first_free;
    if (slot != NO_SLOT)
        map->first_free = map->entries[slot].next;
    else if (map->extent < map->capacity)
        slot = map->extent++;
    else
        return NO_SLOT;
    uint32_t *bucket = bucket_of(map, key);
    map->entries[slot] = (slot_entry){key, *bucket, true};
    *bucket = slot;
    return slot;
}

void dinekf_slots_remove(slot_map *map, uint32_t slot) {
    slot_entry *entry = &map->entries[slot];
    uint32_t *pointer = bucket_of(map, entry->key);
    while (*pointer != slot)
        pointer = &map->entries[*pointer].next;
    *pointer = entry->next;
    *entry = (slot_entry){.next = map->first_free};
    map->first_free = slot;
}
