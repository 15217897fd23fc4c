#include "swarm_frames.h"

#include <stdio.h>
#include <stdlib.h>

#include "timing.h"

swarm_frames frames_open(swarm_plan plan) {
    failure why = {""};
    const swarm_frames frames = {.team = swarm_create(&plan, &why)};
    require(frames.team, why.message);
    return frames;
}

void frames_next(swarm_frames *frames) {
    failure why = {""};
    frames->time_ns += FRAME_NS;
    require(swarm_next_rows(frames->team, frames->time_ns, &frames->rows, &why), why.message);
}

void frames_close(swarm_frames *frames) {
    swarm_destroy(frames->team);
    recording_free(&frames->rows);
}

double time_network_frame(dinekf_neurio *stream, const swarm_frames *frames, uint32_t robots) {
    dinekf_neurio_pose pose = {.size = sizeof pose};
    const double begin = now_ns();
    require(swarm_feed(stream, &frames->rows) == 0, "the network refused input");
    require_ok(dinekf_neurio_step(stream, frames->time_ns, SWARM_FIRST_ID));
    for (uint32_t i = 0; i < robots; i++)
        require_ok(dinekf_neurio_estimate(stream, SWARM_FIRST_ID + i, &pose));
    return now_ns() - begin;
}

void ask_python(const char *arguments, double *numbers, int count) {
    char command[512], line[512];
    snprintf(command, sizeof command, "\"$DINEKF_PYTHON\" bench/%s", arguments);
    FILE *output = popen(command, "r");
    require(output && fgets(line, sizeof line, output), command);
    require(pclose(output) == 0, command);
    char *rest = line;
    for (int i = 0; i < count; i++)
        numbers[i] = strtod(rest, &rest);
}
