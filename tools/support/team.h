/* Plays a recording through a team of filters, whichever method stands behind them. */
#ifndef DINEKF_TOOLS_TEAM_H
#define DINEKF_TOOLS_TEAM_H

#include "support/replay.h"
#include "support/timeline.h"

enum { STATUS_CODES = 64 };

typedef struct {
    uint32_t id;
    int64_t last_imu_ns, previous_imu_ns; /* in the recording, and so far */
    size_t samples, slow_samples, rows, network_rows;
    size_t refusals[STATUS_CODES];
    size_t checks, unit_faults; /* looks at its health, and those that found wrong units */
    uint32_t unit_fault;
    pose_row newest, previous; /* its last two rows */
} member;

typedef struct team team;

/* A method's calls. Those that it has no use for are null. */
typedef struct {
    double usual_rate;      /* rows a second */
    bool keeps_camera_time; /* rows fall on the first bearing's stamp */
    bool (*create)(team *robots, failure *why);
    void (*destroy)(team *robots);
    dinekf_status (*set)(team *robots, const char *name, double value);
    dinekf_status (*set_anchor)(team *robots, const anchor_row *row);
    dinekf_status (*set_tag)(team *robots, const tag_row *row);
    dinekf_status (*start)(team *robots, uint32_t robot, const dinekf_start *start);
    /* Takes the rows that arrive at one moment. */
    bool (*take)(team *robots, const timeline_entry *first, const timeline_entry *end,
                 failure *why);
    void (*prepare_rows)(team *robots, int64_t time_ns);
    dinekf_status (*estimate)(team *robots, const member *m, int64_t time_ns,
                              dinekf_estimate *estimate);
    dinekf_status (*health)(const team *robots, const member *m, dinekf_health *health);
    dinekf_status (*link)(const team *robots, const member *m, size_t index, dinekf_link *link);
    /* Fails if the results would be empty or meaningless. */
    bool (*check)(const team *robots, failure *why);
} team_method;

struct team {
    const recording *data;
    const replay_options *options;
    const team_method *method;
    table members; /* in order of id */
    void *state;   /* the method's own */
};

bool team_replay(const team_method *method, const recording *data, const replay_options *options,
                 table *estimates, failure *why);

/* The robot that is, or carries, this radio. Null for an anchor. */
member *team_owner(const team *robots, uint32_t radio);

/* Counts a refusal against the first robot that the row names. */
void team_note(const team *robots, const timeline_entry *entry, dinekf_status status);

/* A few lines on each robot's health. */
void team_report(const team *robots, FILE *out);
bool team_describe(const team *robots, replay_details *details, failure *why);
bool team_check_imus(const team *robots, failure *why);
bool team_check_placed(const team *robots, failure *why);

static inline size_t member_index(const team *robots, const member *m) {
    return (size_t)(m - (const member *)robots->members.rows);
}

static inline void member_note(member *m, dinekf_status status) {
    m->refusals[status % STATUS_CODES]++;
}

static inline double sigma_or_default(double sigma) {
    return sigma > 0 ? sigma : DINEKF_DEFAULT_SIGMA;
}

#endif
