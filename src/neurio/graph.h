/* The observation graph: the robots and links of a stream, with their newest measurements. */
#ifndef DINEKF_NEURIO_GRAPH_H
#define DINEKF_NEURIO_GRAPH_H

#include "dinekf/dinekf.h"
#include "neurio/gravity.h"
#include "neurio/slots.h"

/* Times in seconds. The weights are trained with these. */
#define LONGEST_LEAD REAL(1)     /* of a stamp over the newest IMU sample */
#define LONGEST_DELAY REAL(0.25) /* of a bearing or range */
#define LONGEST_SILENCE REAL(0.5)
#define LINK_LIFETIME REAL(2)
#define LONGEST_CUT_OFF REAL(10)

typedef struct {
    gravity_filter gravity;
    mat3 turn; /* during the last frame */
    mat3 late_turn;
    real late_age;       /* `late_turn` covers this much time before the frame */
    real cut_off;        /* s */
    uint32_t node;       /* its row in the last frame, or NO_SLOT */
    uint32_t hops, rank; /* as last known */
    uint32_t support;    /* from its links to ranked robots */
    uint32_t first_contact, contact_count;
    bool running, reached, member, fresh;
    imu_track *imu; /* kept apart, so that passes over the links stay in cache */
} graph_robot;

typedef struct {
    int64_t time_ns;
    float value[3];
    float silence; /* s between the last two that frames took */
    enum { NEVER_HEARD, WAITING, TAKEN_NOW, TAKEN } state;
} link_measurement;

typedef struct {
    link_measurement newest[MEASUREMENT_KINDS];
    int64_t taken_ns[MEASUREMENT_KINDS];
    uint32_t ends[ROLES];
    uint32_t turn[MEASUREMENT_KINDS]; /* its last place in each rota */
    uint32_t opposite;
    bool has_memory, pruned, is_recent;
} graph_link;

static inline bool is_recent(const link_measurement *measurement, int64_t time_ns) {
    return measurement->state >= TAKEN_NOW &&
           seconds_between(measurement->time_ns, time_ns) <= LONGEST_SILENCE;
}

static inline bool link_is_used(const graph_link *link) {
    return link->ends[OBSERVER] != NO_SLOT;
}

static inline bool link_has_news(const graph_link *link) {
    return link->newest[BEARING].state == TAKEN_NOW || link->newest[RANGE].state == TAKEN_NOW;
}

/* Cameras and radios go round their neighbours in much the same order each time. A ring of the
 * links last measured spares three searches, and says which links to fetch ahead. */
typedef struct {
    uint32_t *slots;
    uint32_t filled, next, expected;
} link_rota;

/* A recent link, as one of its ends sees it. Small, because ranking walks all of them. */
typedef struct {
    uint32_t link;
    uint16_t other; /* the robot's slot */
    bool observes : 1, has_new_bearing : 1, has_recent_bearing : 1;
} graph_contact;

_Static_assert(DINEKF_NEURIO_MAX_ROBOTS <= UINT16_MAX + 1, "a contact must hold a robot's slot");

typedef struct {
    slot_map robot_slots, link_slots;
    graph_robot *robots;
    imu_track *tracks;
    graph_link *links;
    graph_contact *contacts; /* grouped by robot */
    uint32_t *queue;
    link_rota rotas[MEASUREMENT_KINDS];
    int64_t frame_ns, newest_imu_ns, doubted_imu_ns;
    bool has_frame, has_imu, has_doubt;
} neurio_graph;

void dinekf_graph_lay_out(neurio_graph *graph, arena *memory, uint32_t robots, uint32_t links);
void dinekf_graph_clear(neurio_graph *graph);

dinekf_status dinekf_graph_add_imu(neurio_graph *graph, uint32_t robot, const track_sample *sample);
dinekf_status dinekf_graph_add_measurement(neurio_graph *graph, int kind, int64_t time_ns,
                                           uint32_t from, uint32_t to, vec3 value);
void dinekf_graph_remove_link(neurio_graph *graph, uint32_t slot);
void dinekf_graph_remove_robot(neurio_graph *graph, uint32_t slot);

/* In ranking.c: lists each robot's recent links, and ranks the robots outwards over them. */
void dinekf_graph_rank(neurio_graph *graph, uint32_t reference);

/* In pruning.c: marks all but the best `most` of the links that a robot observes. */
void dinekf_graph_prune(neurio_graph *graph, uint32_t observer, uint32_t most);

/* In features.c: takes what is stamped up to `time_ns`, and fills the frame. */
void dinekf_frame_lay_out(neurio_frame *frame, arena *memory, uint32_t robots, uint32_t links);
dinekf_status dinekf_frame_prepare(neurio_frame *frame, neurio_graph *graph, int64_t time_ns,
                                   uint32_t reference, uint32_t max_neighbours, uint32_t threads);

#endif
