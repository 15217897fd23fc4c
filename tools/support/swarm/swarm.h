/* A simulated team without anchors: IMUs, cameras and radios, among obstacles and with faults. */
#ifndef DINEKF_TOOLS_SWARM_SWARM_H
#define DINEKF_TOOLS_SWARM_SWARM_H

#include "support/results.h"
#include "support/swarm/trajectory.h"

#define SWARM_FIRST_ID 1 /* the others follow in order */

enum { SWARM_MAX_OBSTACLES = 20, SWARM_MAX_ROBOTS = 10000 };

/* A fault that comes in episodes. */
typedef struct {
    double share;    /* of the time; up to 0.5 */
    double duration; /* s, typically; 0 to draw each measurement anew */
} fault_rate;

typedef enum {
    CAMERA_GAP, /* these five strike one link */
    FALSE_DETECTION,
    IDENTITY_SWAP,
    RADIO_GAP,
    REFLECTION,
    CAMERA_OUT, /* these strike one device */
    RADIO_OUT,
    UNSEEN_AND_UNHEARD,
    IMU_GAP,
    POWERED_OFF,
    TEAM_BLINDED, /* every camera at once */
    FAULT_KINDS
} fault_kind;

/* Devices draw their own values around the typical ones given here. */
typedef struct {
    uint64_t seed;
    uint32_t robots, obstacles;
    uint32_t neighbours;  /* each robot measures only this many nearest; 0 for all */
    double chain_spacing; /* m; unless 0, robots stay in a row and measure the two beside them */
    double half_extent;   /* m; of the workspace, or of each robot's place in the row */
    double agility;       /* 1 for ordinary speeds */
    double platform_shares[PLATFORMS];

    double imu_rate, camera_rate, radio_rate; /* Hz */
    bool synchronous;                         /* every sensor ticks at whole periods from 0 */
    double latency;                           /* s; the most for a camera or radio */

    double gyro_noise, accel_noise;            /* rad/s/sqrt(Hz), m/s^2/sqrt(Hz) */
    double gyro_bias, accel_bias;              /* sigma at the start */
    double imu_distortion;                     /* sigma of scale and cross-axis errors */
    double bearing_noise, camera_misalignment; /* rad */
    double range_noise, range_offset;          /* m */

    double narrow_camera_share; /* of devices whose camera sees only a cone */
    double no_camera_share, no_radio_share;
    bool one_range_per_pair; /* rather than one in each direction */
    double spike_share;      /* of measurements that are wild on their own */
    fault_rate faults[FAULT_KINDS];
} swarm_plan;

/* Good sensors at 25 Hz in a 10 m cube, with no obstacles and no faults. */
swarm_plan swarm_plan_clean(uint64_t seed, uint32_t robots);
/* The same, with obstacles and lasting faults. */
swarm_plan swarm_plan_faulty(uint64_t seed, uint32_t robots);
/* Good sensors, in a row 2 m apart. */
swarm_plan swarm_plan_chain(uint64_t seed, uint32_t robots);
/* Everything drawn at random: what the network is trained on. */
swarm_plan swarm_plan_random(uint64_t seed, uint32_t robots, bool chain);

typedef struct swarm swarm;

/* Null on failure. */
swarm *swarm_create(const swarm_plan *plan, failure *why);
void swarm_destroy(swarm *team);

/* Appends the rows that arrive after the last call's time, up to `until_ns`. The rows do not
 * depend on how the time is divided among calls. */
bool swarm_advance(swarm *team, int64_t until_ns, recording *data, failure *why);

/* The true pose of the robot with this index. */
trajectory_pose swarm_pose(swarm *team, uint32_t index, int64_t time_ns);

#endif
