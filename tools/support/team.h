/* One filter for each robot of a recording, set up from its anchors, tags and starts. */
#ifndef DINEKF_TOOLS_TEAM_H
#define DINEKF_TOOLS_TEAM_H

#include "support/replay.h"

enum { STATUS_CODES = 64 };

typedef struct {
    uint32_t id;
    dinekf_filter *filter;
    dinekf_capacity capacity;
    int64_t last_imu_ns;
    int64_t previous_imu_ns;
    size_t samples, slow_samples, rows;
    size_t refusals[STATUS_CODES];
    size_t checks, unit_faults; /* looks at its health, and those that found wrong units */
    uint32_t unit_fault;
    /* Its newest packet, which serves every peer that ranged to that radio at that moment. */
    bool has_packet;
    uint32_t packet_radio;
    int64_t packet_ns;
    uint8_t packet[DINEKF_PACKET_SIZE];
} member;

typedef struct {
    const recording *data;
    table members; /* in order of id */
} team;

bool team_create(const recording *data, const replay_options *options, team *robots, failure *why);
void team_destroy(team *robots);

/* The robot that is, or carries, this radio. Null for an anchor. */
member *team_owner(const team *robots, uint32_t radio);

/* Fails if the results would be empty or meaningless. */
bool team_check(const team *robots, failure *why);

/* A few lines on each robot's health. */
void team_report(const team *robots, FILE *out);

#endif
