/* A simulated team's input, frame by frame, made ahead of the timing. */
#ifndef DINEKF_BENCH_SWARM_FRAMES_H
#define DINEKF_BENCH_SWARM_FRAMES_H

#include "support/swarm/feed.h"

enum { FRAME_NS = 40000000 };

typedef struct {
    swarm *team;
    recording rows;
    int64_t time_ns;
} swarm_frames;

swarm_frames frames_open(swarm_plan plan);
void frames_next(swarm_frames *frames);
void frames_close(swarm_frames *frames);

/* The nanoseconds to feed the rows, run the frame and read every robot's pose. */
double time_network_frame(dinekf_neurio *stream, const swarm_frames *frames, uint32_t robots);

/* Runs a Python script of this folder in the interpreter that DINEKF_PYTHON names, and reads the
 * numbers that it prints. */
void ask_python(const char *arguments, double *numbers, int count);

#endif
