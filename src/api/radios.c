#include "api/radios.h"

radio *dinekf_radios_claim(radio_table *radios, uint32_t id) {
    radio *slot = radios_find(radios, id);
    if (slot || radios->count == radios->capacity)
        return slot;
    for (slot = radios->entries + radios->count++; slot > radios->entries && slot[-1].id > id;
         slot--)
        *slot = slot[-1];
    *slot = (radio){.id = id};
    return slot;
}

void dinekf_radios_remove(radio_table *radios, radio *entry) {
    for (radios->count--; entry < radios->entries + radios->count; entry++)
        *entry = entry[1];
}
