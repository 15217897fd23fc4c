/* Anchors or tags by id. */
#ifndef DINEKF_API_RADIOS_H
#define DINEKF_API_RADIOS_H

#include "dinekf/dinekf.h"
#include "linalg/small.h"

typedef struct {
    uint32_t id, robot; /* the robot that carries a tag */
    vec3 place;         /* an anchor's, from the datum; or a tag's lever arm */
    real offset;
    void *member; /* a joint filter's, for a robot's own tag while it is present */
} radio;

typedef struct {
    radio *entries; /* in order of id */
    uint32_t count, capacity;
} radio_table;

static inline radio *radios_find(const radio_table *radios, uint32_t id) {
    radio *first = radios->entries;
    for (uint32_t count = radios->count; count > 1; count -= count / 2)
        first += first[count / 2].id <= id ? count / 2 : 0;
    return radios->count && first->id == id ? first : NULL;
}

/* Finds or adds the radio. Null if the table is full. */
radio *dinekf_radios_claim(radio_table *radios, uint32_t id);
void dinekf_radios_remove(radio_table *radios, radio *entry);

#endif
