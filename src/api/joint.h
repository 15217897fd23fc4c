/* The joint handle, shared by the files that implement its calls and by the relative estimator. */
#ifndef DINEKF_API_JOINT_H
#define DINEKF_API_JOINT_H

#include "api/site.h"
#include "filter/joint/joint.h"

typedef struct {
    bool running, has_jumped;
    int64_t newest_ns; /* of the team's IMU samples */
    int64_t jumped_ns; /* a refused stamp far ahead, which the next may confirm */
} team_clock;

struct dinekf_joint {
    void *allocation;
    filter_settings settings;
    site site;
    team_clock clock;
    joint team;
};

/* Null unless that robot is present. */
static inline joint_member *joint_find(const dinekf_joint *handle, uint32_t robot) {
    const radio *own = radios_find(&handle->site.tags, robot);
    return own ? own->member : NULL;
}

/* Finds the robot, or lets it join. */
dinekf_status dinekf_joint_admit(dinekf_joint *handle, uint32_t robot, joint_member **member);

#endif
