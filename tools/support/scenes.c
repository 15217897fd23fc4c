#include "support/scenes.h"

#include <string.h>

#include "support/room.h"

const scene *const SCENE_LISTS[] = {ANCHORED_SCENES, SWARM_SCENES, NULL};

const scene *scene_named(const char *name, failure *why) {
    for (const scene *const *list = SCENE_LISTS; *list; list++)
        for (const scene *s = *list; s->name; s++)
            if (strcmp(s->name, name) == 0)
                return s;
    failure_set(why, "unknown scene \"%s\"; see dinekf simulate --help", name);
    return NULL;
}

bool scene_simulate(const scene *chosen, const scene_options *options, uint32_t imu_rate,
                    recording *data, table *truth, failure *why) {
    if (!(options->duration >= 0) || options->robots > SCENE_MOST_ROBOTS)
        return FAIL(why, "a scene has a positive duration and at most %d robots",
                    SCENE_MOST_ROBOTS);
    if (!imu_rate)
        return chosen->simulate(options, data, truth, why);
    const room_scene *usual = room_named(chosen->name);
    if (!usual)
        return FAIL(why, "the scene %s sets its own IMU rate", chosen->name);
    room_scene room = *usual;
    room.imu_rate = imu_rate;
    return room_simulate(&room, options, options->seed, data, truth, why);
}
