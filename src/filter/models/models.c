#include "filter/models/models.h"

bool dinekf_observe(const navigation *nav, unsigned kind, const aid *measured, int row,
                    observation *out) {
    switch (kind) {
    case EVENT_POSITION:
        return dinekf_observe_position(nav, measured, row, out);
    case EVENT_HEIGHT:
        return dinekf_observe_position(nav, measured, 2, out);
    case EVENT_WORLD_VELOCITY:
    case EVENT_STANDSTILL:
        return dinekf_observe_world_velocity(nav, measured, row, out);
    case EVENT_BODY_VELOCITY:
        return dinekf_observe_body_velocity(nav, measured, row, out);
    case EVENT_HEADING:
        return dinekf_observe_heading(nav, measured, out);
    case EVENT_TDOA:
        return dinekf_observe_tdoa(nav, measured, out);
    case EVENT_PEER_BEARING:
        return dinekf_observe_bearing(nav, measured, row, out);
    default:
        return dinekf_observe_range(nav, measured, out);
    }
}
