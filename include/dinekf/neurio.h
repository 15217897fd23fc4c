/**
 * @file neurio.h
 * @brief Relative poses of a team from IMUs, bearings and ranges, with no anchors and no guess.
 */
#ifndef DINEKF_NEURIO_H
#define DINEKF_NEURIO_H

#include "dinekf/dinekf.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @defgroup neurio The NeuRIO network
 * Give a stream its measurements as they arrive, call dinekf_neurio_step() 10 to 50 times a
 * second, and read each robot's pose in the reference robot's body frame.
 * @{ */

/** Trained weights. Read-only, so streams on any number of threads can share them. */
typedef struct dinekf_neurio_weights dinekf_neurio_weights;

/** Loads the weights that are built into the library. Allocates. */
DINEKF_API dinekf_status dinekf_neurio_weights_default(dinekf_neurio_weights **weights);

/**
 * Loads weights from a safetensors image at any alignment, and keeps no pointer to it. Allocates.
 * On failure `message`, unless null, gets a sentence that names the tensor or the part at fault.
 */
DINEKF_API dinekf_status dinekf_neurio_weights_from_memory(const void *data, size_t data_size,
                                                           dinekf_neurio_weights **weights,
                                                           char *message, size_t message_size);

/** As dinekf_neurio_weights_from_memory(), from a file of at most 16 MiB. */
DINEKF_API dinekf_status dinekf_neurio_weights_from_file(const char *path,
                                                         dinekf_neurio_weights **weights,
                                                         char *message, size_t message_size);

/** Frees weights that no stream uses any more. Null is allowed. */
DINEKF_API void dinekf_neurio_weights_destroy(dinekf_neurio_weights *weights);

/** One team's measurements, and the network's memory of them. */
typedef struct dinekf_neurio dinekf_neurio;

#define DINEKF_NEURIO_MAX_ROBOTS 65536   /**< The most robots in one stream. */
#define DINEKF_NEURIO_MAX_LINKS 16777216 /**< The most links in one stream. */

/**
 * The bytes that a stream needs, or 0 if a limit is passed or `max_robots` is 0. A link is an
 * ordered pair of robots with a bearing or a range in the last two seconds, so n robots that all
 * see each other have n (n - 1).
 */
DINEKF_API size_t dinekf_neurio_size(size_t max_robots, size_t max_links);

/**
 * Builds a stream in the caller's memory, at any alignment. The weights must outlive it. With
 * null weights it only prepares the network's inputs, for training, and places no robot.
 */
DINEKF_API dinekf_status dinekf_neurio_init(void *memory, size_t memory_size,
                                            const dinekf_neurio_weights *weights, size_t max_robots,
                                            size_t max_links, dinekf_neurio **stream);

/** As dinekf_neurio_init(), in memory of its own. No later call on the stream allocates. */
DINEKF_API dinekf_status dinekf_neurio_create(const dinekf_neurio_weights *weights,
                                              size_t max_robots, size_t max_links,
                                              dinekf_neurio **stream);

/** Frees what dinekf_neurio_create() allocated, and nothing else. Null is allowed. */
DINEKF_API void dinekf_neurio_destroy(dinekf_neurio *stream);

/** Forgets every robot and the time, as after a clock that rewound. The settings stay. */
DINEKF_API dinekf_status dinekf_neurio_reset(dinekf_neurio *stream);

/** Changes a setting. */
DINEKF_API dinekf_status dinekf_neurio_set(dinekf_neurio *stream, const char *name, double value);
/** Reads a setting. */
DINEKF_API dinekf_status dinekf_neurio_get(const dinekf_neurio *stream, const char *name,
                                           double *value);
/** Describes the settings, for `index` from 0 until DINEKF_UNKNOWN_SETTING. */
DINEKF_API dinekf_status dinekf_neurio_describe_setting(size_t index, dinekf_setting *setting);

/**
 * Adds an IMU sample, in rad/s and m/s^2. A robot joins with its first sample, and starts afresh
 * after half a second without one.
 * @retval DINEKF_TOO_OLD The robot already has a sample this late.
 * @retval DINEKF_TOO_NEW The stamp is over a second past the team's newest. A second such stamp
 * that follows on from the first is taken, so a pause costs one sample.
 * @retval DINEKF_OUT_OF_BOUNDS A component is over 100 rad/s or 2000 m/s^2.
 * @retval DINEKF_CAPACITY_EXCEEDED There is no room for the robot, or 127 of its samples wait for
 * a frame.
 */
DINEKF_API dinekf_status dinekf_neurio_add_imu(dinekf_neurio *stream, int64_t time_ns,
                                               uint32_t robot, const double gyro[3],
                                               const double accel[3]);

/**
 * Adds a unit vector towards robot `to`, in the body frame of robot `from`. A frame uses each
 * link's newest bearing.
 * @retval DINEKF_UNKNOWN_ID One of the robots has had no IMU sample.
 * @retval DINEKF_DUPLICATE_ID Both ends are the same robot.
 * @retval DINEKF_TOO_OLD The stamp is over 0.25 s before the last frame, or the link has a later
 * bearing.
 * @retval DINEKF_TOO_NEW The stamp is over a second past the team's newest IMU sample.
 */
DINEKF_API dinekf_status dinekf_neurio_add_bearing(dinekf_neurio *stream, int64_t time_ns,
                                                   uint32_t from, uint32_t to,
                                                   const double direction[3]);

/**
 * Adds a range of 0 to 10 km, under the same rules as a bearing. It serves both robots. Each lever
 * arm is the radio's place in its robot's body frame, within 100 m; null means at the IMU.
 */
DINEKF_API dinekf_status dinekf_neurio_add_range(dinekf_neurio *stream, int64_t time_ns,
                                                 uint32_t from, uint32_t to, double range,
                                                 const double from_lever_arm[3],
                                                 const double to_lever_arm[3]);

/** Forgets a robot that has left or rebooted, and frees its room. It may join again. */
DINEKF_API dinekf_status dinekf_neurio_remove_robot(dinekf_neurio *stream, uint32_t robot);

/**
 * Runs one frame on the measurements stamped up to `time_ns`. Later ones wait. The reference may
 * differ from frame to frame. After half a second without a frame, the whole team starts afresh.
 * @retval DINEKF_UNKNOWN_ID The reference has had no IMU sample.
 * @retval DINEKF_TOO_OLD The time is not after the last frame's.
 * @retval DINEKF_TOO_NEW The time is over a second past the team's newest IMU sample.
 */
DINEKF_API dinekf_status dinekf_neurio_step(dinekf_neurio *stream, int64_t time_ns,
                                            uint32_t reference);

/** How well a robot is known. The numbers never change. */
enum dinekf_neurio_placement {
    DINEKF_NEURIO_UNPLACED = 0, /**< Nothing ties it to the reference; the pose means nothing. */
    DINEKF_NEURIO_ROUGH = 1,    /**< It has a pose, with sigmas over the `placed_` settings. */
    DINEKF_NEURIO_PLACED = 2    /**< It has a pose, with sigmas within those settings. */
};

/** A robot's pose in the reference robot's body frame. */
typedef struct dinekf_neurio_pose {
    size_t size;                   /**< sizeof(dinekf_neurio_pose) */
    int64_t time_ns;               /**< The frame's time. */
    uint32_t reference;            /**< The frame's reference robot. */
    int32_t placement;             /**< One of ::dinekf_neurio_placement. */
    double position[3];            /**< m */
    double quaternion[4];          /**< From the robot's body frame to the reference's. */
    double position_covariance[9]; /**< m^2; a multiple of the identity. */
    double rotation_covariance[9]; /**< Of t in R_true = Exp(t) R, in rad^2; likewise. */
    double velocity[3];            /**< The robot's velocity less the reference's, in m/s. */
    double gyro_bias[3];           /**< In the robot's own body frame, in rad/s. */
    double accel_bias[3];          /**< In the robot's own body frame, in m/s^2. */
} dinekf_neurio_pose;

/** A robot's pose at the last frame. DINEKF_NOT_READY until a frame has included the robot. */
DINEKF_API dinekf_status dinekf_neurio_get_pose(const dinekf_neurio *stream, uint32_t robot,
                                                dinekf_neurio_pose *pose);

/**
 * The network's inputs at the last frame, for training. The arrays belong to the stream and hold
 * until its next step. A layout lists a row's fields as "name:count name:count ...". Layouts go
 * with the format of the weights, and may change from release to release.
 */
typedef struct dinekf_neurio_inputs {
    size_t size;               /**< sizeof(dinekf_neurio_inputs) */
    size_t node_count;         /**< Robots in the frame. */
    size_t factor_count;       /**< Links with a new measurement. */
    size_t node_width;         /**< Floats in a node's row. */
    size_t factor_width;       /**< Floats in a factor's row. */
    const char *node_layout;   /**< The fields of a node's row. */
    const char *factor_layout; /**< The fields of a factor's row. */
    const float *nodes;        /**< A row for each node. */
    const float *factors;      /**< A row for each factor. */
    const uint32_t *robots;    /**< Each node's robot id. */
    const uint32_t *ends;      /**< For each factor, the observer's node and the observed one. */
} dinekf_neurio_inputs;

/** The last frame's inputs. Before the first frame, both counts are 0. */
DINEKF_API dinekf_status dinekf_neurio_get_inputs(const dinekf_neurio *stream,
                                                  dinekf_neurio_inputs *inputs);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
