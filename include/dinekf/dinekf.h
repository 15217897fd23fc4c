/**
 * @file dinekf.h
 * @brief Cooperative localization for robot teams without GPS.
 *
 * Conventions, for every function below:
 * - SI units. Time is int64 nanoseconds, from any epoch.
 * - The world's z points up. The body frame is the IMU's frame. The accelerometer reads specific
 *   force: +g upward at rest.
 * - Matrices are row-major. Rotations take body to world. Quaternions are Hamilton, x y z w.
 * - An element of SE2(3) is 15 numbers: rotation (9), velocity (3), position (3).
 * - A tangent vector is 9 numbers: rotation, velocity, position.
 * - The error is right-invariant: X_true = Exp(e) X_estimate.
 * - A struct starts with its own size, which the caller sets. Structs only grow at the end.
 * - A call that fails returns a status other than DINEKF_OK and changes nothing.
 * - A mutable handle serves one thread at a time. The library has no global state.
 */
#ifndef DINEKF_DINEKF_H
#define DINEKF_DINEKF_H

#include <stddef.h>
#include <stdint.h>

#ifdef DINEKF_PREFIXED /* the library was built with DINEKF_SYMBOL_PREFIX */
#include <dinekf/prefix.h>
#endif

/** Marks the names that the shared library exports. */
#if defined(_WIN32) && defined(DINEKF_BUILDING_SHARED)
#define DINEKF_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define DINEKF_API __attribute__((visibility("default")))
#else
#define DINEKF_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** @defgroup common Versions, statuses and settings
 * @{ */

#define DINEKF_VERSION "0.1.0" /**< The release that this header belongs to. */
#define DINEKF_ABI_VERSION 0   /**< Changes only when compiled programs must be rebuilt. */

/** The release of the library in use, which may be newer than DINEKF_VERSION. */
DINEKF_API const char *dinekf_version(void);

/** The result of a call that can fail: one of ::dinekf_status_code. */
typedef int32_t dinekf_status;

/** Status codes. Their numbers never change. */
enum dinekf_status_code {
    DINEKF_OK = 0,                  /**< The call succeeded. */
    DINEKF_NULL_ARGUMENT = 1,       /**< A required pointer is null. */
    DINEKF_BAD_STRUCT_SIZE = 2,     /**< A struct's `size` field is unset or too small. */
    DINEKF_NOT_FINITE = 3,          /**< A value is NaN or infinite. */
    DINEKF_OUT_OF_BOUNDS = 4,       /**< A value lies outside its documented bounds. */
    DINEKF_NO_MEMORY = 5,           /**< Allocation failed. */
    DINEKF_BUFFER_TOO_SMALL = 6,    /**< The caller's memory is too small. */
    DINEKF_CAPACITY_EXCEEDED = 7,   /**< The handle has no room for another radio, robot or link. */
    DINEKF_UNKNOWN_SETTING = 8,     /**< No setting has that name or index. */
    DINEKF_UNKNOWN_ID = 9,          /**< No anchor, tag or robot has that id. */
    DINEKF_DUPLICATE_ID = 10,       /**< The id already names something else. */
    DINEKF_BAD_RANGE = 11,          /**< A range is negative or beyond any radio's reach. */
    DINEKF_BAD_SIGMA = 12,          /**< A standard deviation is not positive. */
    DINEKF_BAD_DIRECTION = 13,      /**< A quaternion or bearing is not of unit length. */
    DINEKF_BAD_COVARIANCE = 14,     /**< A covariance is not symmetric and positive definite. */
    DINEKF_TOO_OLD = 15,            /**< The stamp is older than the handle can still use. */
    DINEKF_TOO_NEW = 16,            /**< The stamp is too far ahead of the newest IMU sample. */
    DINEKF_NOT_READY = 17,          /**< There is no estimate yet. */
    DINEKF_ALREADY_RUNNING = 18,    /**< That can only be set before the first measurement. */
    DINEKF_BAD_PACKET = 19,         /**< A peer packet is cut short or damaged. */
    DINEKF_UNSUPPORTED_FORMAT = 20, /**< A packet or file has a newer format version. */
    DINEKF_BAD_WEIGHTS = 21,        /**< A weights file is damaged or does not fit the network. */
    DINEKF_UNREADABLE_FILE = 22,    /**< A file could not be opened or read. */
    DINEKF_DUPLICATE_PACKET = 23,   /**< This packet, or a newer one, was already received. */
    DINEKF_OWN_PACKET = 24,         /**< The packet is this filter's own. */
    DINEKF_STALE_PEER = 25,         /**< The peer's last packet is over a second from the stamp. */
    DINEKF_BAD_LINK = 26,           /**< The ends are not one of our radios and someone else's. */
    DINEKF_BAD_IMU = 27             /**< An IMU reading is beyond any sensor's range. */
};

/** A sentence that says what a status means. Never null. */
DINEKF_API const char *dinekf_status_message(dinekf_status status);

/** Describes one keyed setting. The strings live as long as the library. */
typedef struct dinekf_setting {
    size_t size;          /**< sizeof(dinekf_setting) */
    const char *name;     /**< The key. */
    const char *unit;     /**< Empty for a pure number. */
    const char *help;     /**< One sentence; empty in a compact build. */
    double default_value; /**< The value of a new handle. */
    double minimum;       /**< The least value allowed. */
    double maximum;       /**< The greatest value allowed. */
    int32_t whole;        /**< Nonzero if only whole numbers are allowed. */
} dinekf_setting;

/** @} */

/** @defgroup lie SO(3) and SE2(3)
 * Pure functions, accurate to rounding for angles from 0 to pi. They check nothing. An output may
 * share memory with an input. The left Jacobian J satisfies Exp(x + d) = Exp(J d) Exp(x) for
 * small d, and the right one Exp(x + d) = Exp(x) Exp(J d).
 * @{ */

/** The rotation about `tangent` by its length. */
DINEKF_API void dinekf_so3_exp(const double tangent[3], double rotation[9]);
/** The rotation vector, of length at most pi. */
DINEKF_API void dinekf_so3_log(const double rotation[9], double tangent[3]);
/** The product a b, kept orthonormal however long the chain. */
DINEKF_API void dinekf_so3_compose(const double a[9], const double b[9], double product[9]);
/** The opposite rotation. */
DINEKF_API void dinekf_so3_inverse(const double rotation[9], double inverse[9]);
/** The 3 x 3 matrix Ad with R Exp(x) = Exp(Ad x) R. */
DINEKF_API void dinekf_so3_adjoint(const double rotation[9], double adjoint[9]);
/** The 3 x 3 left Jacobian. */
DINEKF_API void dinekf_so3_left_jacobian(const double tangent[3], double jacobian[9]);
/** The 3 x 3 right Jacobian. */
DINEKF_API void dinekf_so3_right_jacobian(const double tangent[3], double jacobian[9]);
/** The inverse of the left Jacobian, for angles under 2 pi. */
DINEKF_API void dinekf_so3_left_jacobian_inverse(const double tangent[3], double inverse[9]);
/** The inverse of the right Jacobian, for angles under 2 pi. */
DINEKF_API void dinekf_so3_right_jacobian_inverse(const double tangent[3], double inverse[9]);
/** The rotation of a quaternion of any length but zero. */
DINEKF_API void dinekf_so3_from_quaternion(const double quaternion[4], double rotation[9]);
/** The unit quaternion with w >= 0. */
DINEKF_API void dinekf_so3_to_quaternion(const double rotation[9], double quaternion[4]);

/** The group exponential. */
DINEKF_API void dinekf_se23_exp(const double tangent[9], double element[15]);
/** The group logarithm, with a rotation of at most pi. */
DINEKF_API void dinekf_se23_log(const double element[15], double tangent[9]);
/** The product a b, with its rotation kept orthonormal. */
DINEKF_API void dinekf_se23_compose(const double a[15], const double b[15], double product[15]);
/** The group inverse. */
DINEKF_API void dinekf_se23_inverse(const double element[15], double inverse[15]);
/** The 9 x 9 matrix Ad with X Exp(x) = Exp(Ad x) X. */
DINEKF_API void dinekf_se23_adjoint(const double element[15], double adjoint[81]);
/** The 9 x 9 left Jacobian. */
DINEKF_API void dinekf_se23_left_jacobian(const double tangent[9], double jacobian[81]);
/** The 9 x 9 right Jacobian. */
DINEKF_API void dinekf_se23_right_jacobian(const double tangent[9], double jacobian[81]);
/** The inverse of the left Jacobian, for angles under 2 pi. */
DINEKF_API void dinekf_se23_left_jacobian_inverse(const double tangent[9], double inverse[81]);
/** The inverse of the right Jacobian, for angles under 2 pi. */
DINEKF_API void dinekf_se23_right_jacobian_inverse(const double tangent[9], double inverse[81]);

/** @} */

/** @defgroup fusion Fusing estimates with unknown correlation
 * Pure functions on arrays. They choose their own weights. An output may share memory with an
 * input.
 * @{ */

#define DINEKF_MAX_FUSED_STATES 32 /**< The most states that two estimates may have. */
#define DINEKF_MAX_NEIGHBOURS 16   /**< The most rows that one intersection takes. */

/** Rules for fusing neighbours: the values of the setting `fusion_rule`. */
enum dinekf_fusion_rule {
    DINEKF_FUSION_INVERSE =
        0, /**< Inverse intersection, one neighbour after another. The default. */
    DINEKF_FUSION_SPLIT =
        1, /**< One intersection of all neighbours, with the sensor's noise kept independent. */
    DINEKF_FUSION_PAPER = 2, /**< One plain intersection of all neighbours, with the least trace. */
    DINEKF_FUSION_INDEPENDENT = 3, /**< Correlation is ignored. Overconfident; for comparisons. */
    DINEKF_FUSION_NONE = 4         /**< Neighbours are not used. */
};

/**
 * Covariance intersection of two estimates of the same `n` states, with the least determinant.
 * It is consistent whatever their correlation.
 * @param n The number of states.
 * @param mean_a,covariance_a,mean_b,covariance_b The estimates: n and n x n numbers.
 * @param mean,covariance The fused estimate.
 * @param weight The share given to the first estimate. May be null.
 */
DINEKF_API dinekf_status dinekf_covariance_intersection(size_t n, const double *mean_a,
                                                        const double *covariance_a,
                                                        const double *mean_b,
                                                        const double *covariance_b, double *mean,
                                                        double *covariance, double *weight);

/**
 * Split covariance intersection. Each covariance is the sum of a part that may be correlated with
 * the other estimate and a part that is known to be independent; either part may be singular.
 * `covariance` is the whole fused covariance, and `independent` (which may be null) its
 * independent part. Otherwise as dinekf_covariance_intersection().
 */
DINEKF_API dinekf_status dinekf_split_covariance_intersection(
    size_t n, const double *mean_a, const double *correlated_a, const double *independent_a,
    const double *mean_b, const double *correlated_b, const double *independent_b, double *mean,
    double *covariance, double *independent, double *weight);

/**
 * Inverse covariance intersection. It is tighter than dinekf_covariance_intersection(), whose
 * arguments it takes, and consistent if the correlation comes from information that both share.
 */
DINEKF_API dinekf_status dinekf_inverse_covariance_intersection(
    size_t n, const double *mean_a, const double *covariance_a, const double *mean_b,
    const double *covariance_b, double *mean, double *covariance, double *weight);

/**
 * The filter's relative update, for a filter of your own.
 * @param rule One of ::dinekf_fusion_rule.
 * @param n The number of states, 9 to 24. The first nine are rotation, velocity and position, with
 *        the position error measured at the robot.
 * @param covariance n x n, updated in place.
 * @param count The number of scalar measurements, at most DINEKF_MAX_NEIGHBOURS.
 * @param jacobians count x 6: each row's slopes in our rotation and our position.
 * @param residuals Measured minus predicted.
 * @param noise_variances The sensor's.
 * @param peer_variances The neighbour's covariance, seen through the measurement.
 * @param correction The n numbers to add to the state.
 * @param weights Each row's weight; the rest of one went to our own estimate. May be null.
 */
DINEKF_API dinekf_status dinekf_fuse_neighbours(int32_t rule, size_t n, double *covariance,
                                                size_t count, const double *jacobians,
                                                const double *residuals,
                                                const double *noise_variances,
                                                const double *peer_variances, double *correction,
                                                double *weights);

/** @} */

/** @defgroup filter The per-robot filter
 * Give it anchors, IMU samples and measurements; it starts by itself. Input may come late or out
 * of order within the setting `late_window`. Nothing allocates after construction.
 *
 * Robots, tags and anchors share one space of ids. The robot's own id names a radio at its IMU.
 * Where a call takes a `sigma`, it is the standard deviation of the measurement's white noise.
 * Where it takes an `outcome`, that may be null, which is faster.
 * @{ */

/** One robot's filter. */
typedef struct dinekf_filter dinekf_filter;

#define DINEKF_DEFAULT_SIGMA 1e300 /**< A sigma that asks for the learned or the set value. */
#define DINEKF_PACKET_SIZE 58      /**< The bytes in a peer packet. Never more than 60. */

/** How much a filter can hold. A zero asks for the default; a compact build's is in brackets. */
typedef struct dinekf_filter_capacity {
    size_t size;      /**< sizeof(dinekf_filter_capacity) */
    uint32_t anchors; /**< Default 32 (8), at most 65536. */
    uint32_t tags;    /**< Default 4 (2), at most 64. */
    /** Radios of other robots. Default 16 (8), at most 1024. The longest silent gives way. */
    uint32_t peers;
    /** Sources with statistics of their own. Default 64 (16), from 16 to 4096. Likewise. */
    uint32_t links;
    /** Inputs over twice the late window; too few shorten it. In a compact build, the spans that
     * the window's IMU samples are averaged into. Default 1024 (12), from 8 to 1048576. */
    uint32_t history;
    uint32_t hypotheses; /**< Default 12 (8), from 8 to 64. */
} dinekf_filter_capacity;

/** The bytes that dinekf_filter_init() needs, or 0 if `capacity` is invalid. Null means defaults.
 */
DINEKF_API size_t dinekf_filter_size(const dinekf_filter_capacity *capacity);
/** Constructs a filter in the caller's memory, which needs no alignment and must not move. */
DINEKF_API dinekf_status dinekf_filter_init(void *memory, size_t bytes, uint32_t robot,
                                            const dinekf_filter_capacity *capacity,
                                            dinekf_filter **filter);
/** Allocates and constructs a filter. `capacity` may be null. */
DINEKF_API dinekf_status dinekf_filter_create(uint32_t robot,
                                              const dinekf_filter_capacity *capacity,
                                              dinekf_filter **filter);
/** Frees a filter made by dinekf_filter_create(). Does nothing for null or the caller's memory. */
DINEKF_API void dinekf_filter_destroy(dinekf_filter *filter);
/** Forgets the estimate, the clock and the peers. Keeps settings, anchors and tags. */
DINEKF_API dinekf_status dinekf_filter_reset(dinekf_filter *filter);

/** Describes the settings, from index 0 until DINEKF_UNKNOWN_SETTING. */
DINEKF_API dinekf_status dinekf_filter_describe_setting(size_t index, dinekf_setting *setting);
/** Changes a setting. */
DINEKF_API dinekf_status dinekf_filter_set(dinekf_filter *filter, const char *name, double value);
/** Reads a setting. */
DINEKF_API dinekf_status dinekf_filter_get(const dinekf_filter *filter, const char *name,
                                           double *value);

/** Adds or moves an anchor, at any time. Coordinates may be up to 1e8 m. */
DINEKF_API dinekf_status dinekf_filter_set_anchor(dinekf_filter *filter, uint32_t anchor,
                                                  const double position[3]);
/** Removes an anchor, at any time. */
DINEKF_API dinekf_status dinekf_filter_remove_anchor(dinekf_filter *filter, uint32_t anchor);
/** Adds or moves a radio on this robot. The lever arm is in the body frame, up to 100 m. */
DINEKF_API dinekf_status dinekf_filter_set_tag(dinekf_filter *filter, uint32_t tag,
                                               const double lever_arm[3]);
/** Sets what an anchor or one of our radios adds to each range, up to 1000 m. Any rest is learned.
 */
DINEKF_API dinekf_status dinekf_filter_set_offset(dinekf_filter *filter, uint32_t radio,
                                                  double offset);

/** A start that the caller knows. Zero everything that you do not know. */
typedef struct dinekf_start {
    size_t size;           /**< sizeof(dinekf_start) */
    double position[3];    /**< Required. */
    double quaternion[4];  /**< All zero if the attitude is unknown. */
    double velocity[3];    /**< A guess, unless velocity_sigma is given. */
    double position_sigma; /**< Per axis; 0 means 0.1 m. */
    double rotation_sigma; /**< Per axis; 0 means 5 degrees. */
    double velocity_sigma; /**< Per axis; 0 means as wide as the setting `typical_speed` allows. */
} dinekf_start;

/** Sets the pose at the first IMU sample or, on a running filter, restarts it there now. Optional.
 */
DINEKF_API dinekf_status dinekf_filter_start(dinekf_filter *filter, const dinekf_start *start);

/** What became of a measurement. */
enum dinekf_verdict {
    DINEKF_USED = 1,          /**< It fitted, and was applied. */
    DINEKF_REFLECTED = 2,     /**< It looked like a reflection, and counted for little. */
    DINEKF_REJECTED = 3,      /**< It was an outlier. */
    DINEKF_DEGENERATE = 4,    /**< The geometry gave it no direction, so it was skipped. */
    DINEKF_NOT_NEEDED = 5,    /**< It fitted, but the peer was no surer than we are. */
    DINEKF_KEPT_FOR_START = 6 /**< There is no estimate yet; it helps to find one. */
};

/** A measurement's verdict. Of several components, it describes the one that fitted least. */
typedef struct dinekf_outcome {
    size_t size;             /**< sizeof(dinekf_outcome) */
    double innovation;       /**< Measured minus predicted. */
    double innovation_sigma; /**< Its expected spread. */
    double test_ratio;       /**< (innovation / innovation_sigma) squared. */
    double weight;   /**< The chance that it was direct; for a peer, its intersection weight. */
    int32_t verdict; /**< One of ::dinekf_verdict. */
} dinekf_outcome;

/**
 * Adds the angular rate (rad/s) and specific force (m/s^2) at one instant. A stamp that jumps over
 * a second ahead is refused with DINEKF_TOO_NEW; if the next one follows it, it was a real gap.
 */
DINEKF_API dinekf_status dinekf_filter_add_imu(dinekf_filter *filter, int64_t time_ns,
                                               const double gyro[3], const double accel[3]);
/** Adds a range of up to 10 km between one of our radios and an anchor or a peer's radio, in either
 * order. */
DINEKF_API dinekf_status dinekf_filter_add_range(dinekf_filter *filter, int64_t time_ns,
                                                 uint32_t from, uint32_t to, double range,
                                                 double sigma, dinekf_outcome *outcome);
/** Adds the distance from our radio to `anchor_b` minus its distance to `anchor_a`. */
DINEKF_API dinekf_status dinekf_filter_add_tdoa(dinekf_filter *filter, int64_t time_ns,
                                                uint32_t radio, uint32_t anchor_a,
                                                uint32_t anchor_b, double difference, double sigma,
                                                dinekf_outcome *outcome);
/** Adds the unit vector from our IMU towards a peer's radio, in our body frame. Sigma is in
 * radians. */
DINEKF_API dinekf_status dinekf_filter_add_bearing(dinekf_filter *filter, int64_t time_ns,
                                                   uint32_t peer, const double direction[3],
                                                   double sigma, dinekf_outcome *outcome);
/** Adds the world position of one of our radios. Sigma is required. */
DINEKF_API dinekf_status dinekf_filter_add_position(dinekf_filter *filter, int64_t time_ns,
                                                    uint32_t radio, const double position[3],
                                                    double sigma, dinekf_outcome *outcome);
/** Adds the IMU's world z. */
DINEKF_API dinekf_status dinekf_filter_add_height(dinekf_filter *filter, int64_t time_ns,
                                                  double height, double sigma,
                                                  dinekf_outcome *outcome);
/** Adds the IMU's velocity in the world frame. Sigma is required. */
DINEKF_API dinekf_status dinekf_filter_add_world_velocity(dinekf_filter *filter, int64_t time_ns,
                                                          const double velocity[3], double sigma,
                                                          dinekf_outcome *outcome);
/** Adds the IMU's velocity in the body frame, as wheels or optical flow give it. Sigma is required.
 */
DINEKF_API dinekf_status dinekf_filter_add_body_velocity(dinekf_filter *filter, int64_t time_ns,
                                                         const double velocity[3], double sigma,
                                                         dinekf_outcome *outcome);
/** Says that the robot neither moves nor turns at this instant. */
DINEKF_API dinekf_status dinekf_filter_add_standstill(dinekf_filter *filter, int64_t time_ns,
                                                      dinekf_outcome *outcome);
/** Adds the angle from the world's x axis to the body's, anticlockwise from above. Sigma is
 * required. */
DINEKF_API dinekf_status dinekf_filter_add_heading(dinekf_filter *filter, int64_t time_ns,
                                                   double heading, double sigma,
                                                   dinekf_outcome *outcome);

/**
 * Writes the packet that tells peers where one of our radios is at `time_ns`, usually the moment of
 * sending. Make it before adding the peer ranges of the same moment.
 */
DINEKF_API dinekf_status dinekf_filter_make_packet(dinekf_filter *filter, int64_t time_ns,
                                                   uint32_t radio,
                                                   uint8_t packet[DINEKF_PACKET_SIZE]);
/**
 * Takes a peer's packet, for the ranges and bearings to that radio within a second of it.
 * `time_ns` is the moment that the packet was made for, on our own clock: its arrival less any
 * known latency, or the stamp of the ranging exchange that it belongs to.
 */
DINEKF_API dinekf_status dinekf_filter_add_packet(dinekf_filter *filter, int64_t time_ns,
                                                  const uint8_t *packet, size_t length);

/** Which parts of an estimate can be relied on. */
enum dinekf_validity {
    DINEKF_POSITION_VALID = 1, /**< Surer than the setting `valid_position_sigma`. */
    DINEKF_VELOCITY_VALID = 2, /**< Surer than the setting `valid_velocity_sigma`. */
    DINEKF_HEADING_VALID = 4,  /**< Surer than the setting `valid_heading_sigma`. */
    DINEKF_DEAD_RECKONING = 8, /**< Nothing has tied the position to the world for a second. */
    DINEKF_FROM_NETWORK = 16   /**< A relative estimate that the joint filter has not refined. */
};

/** A robot's state, in the world frame. */
typedef struct dinekf_estimate {
    size_t size;          /**< sizeof(dinekf_estimate) */
    int64_t time_ns;      /**< When it holds. */
    double position[3];   /**< Of the IMU. */
    double velocity[3];   /**< Of the IMU. */
    double quaternion[4]; /**< Body to world. */
    double gyro_bias[3];  /**< In the body frame. */
    double accel_bias[3]; /**< In the body frame. */
    /** 9 x 9, of t in R_true = Exp(t) R and of the plain errors of velocity and position. */
    double covariance[81];
    uint32_t validity; /**< Flags of ::dinekf_validity. */
} dinekf_estimate;

/** The newest estimate. DINEKF_NOT_READY until the filter has a position, however uncertain. */
DINEKF_API dinekf_status dinekf_filter_estimate(dinekf_filter *filter, dinekf_estimate *estimate);
/** The estimate from the input stamped up to `time_ns`: from the late window to a second ahead. */
DINEKF_API dinekf_status dinekf_filter_estimate_at(dinekf_filter *filter, int64_t time_ns,
                                                   dinekf_estimate *estimate);
/** The newest 9 x 9 covariance of the right-invariant error, about the world's origin. */
DINEKF_API dinekf_status dinekf_filter_invariant_covariance(dinekf_filter *filter,
                                                            double covariance[81]);

/** What start-up still needs. */
enum dinekf_waiting {
    DINEKF_WAITING_FOR_IMU = 1,      /**< A quarter of a second of samples that show gravity. */
    DINEKF_WAITING_FOR_POSITION = 2, /**< Ranges to three anchors or placed peers, or a position. */
    DINEKF_WAITING_FOR_AGREEMENT = 4, /**< The ranges fit no one place: check ids and units. */
    DINEKF_WAITING_FOR_MOTION = 8     /**< Level acceleration, or a heading, to find the heading. */
};

/** What is wrong at present. */
enum dinekf_fault {
    DINEKF_FAULT_ACCEL_ZERO = 1,      /**< The accelerometer reads nothing. */
    DINEKF_FAULT_ACCEL_IN_G = 2,      /**< The accelerometer reads in g, not m/s^2. */
    DINEKF_FAULT_ACCEL_SCALE = 4,     /**< The accelerometer reads in some other wrong unit. */
    DINEKF_FAULT_GYRO_IN_DEGREES = 8, /**< The gyro reads in degrees/s, not rad/s. */
    DINEKF_FAULT_ACCEL_CLIPPED = 16,  /**< The accelerometer is at the end of its range. */
    DINEKF_FAULT_IMU_GAP = 32,        /**< IMU samples were missing within the last second. */
    DINEKF_FAULT_CLOCK_REWOUND = 64,  /**< IMU stamps have gone back; reset the filter. */
    DINEKF_FAULT_SUSPECT_LINK = 128   /**< Most of some link's measurements do not fit. */
};

/** A sentence about one flag of ::dinekf_waiting. Never null. */
DINEKF_API const char *dinekf_waiting_message(uint32_t flag);
/** A sentence about one flag of ::dinekf_fault. Never null. */
DINEKF_API const char *dinekf_fault_message(uint32_t flag);

/** How a filter is doing. It is healthy when `waiting` and `faults` are both zero. */
typedef struct dinekf_health {
    size_t size;                        /**< sizeof(dinekf_health) */
    double position_jump[3];            /**< Summed over all resets. */
    double heading_jump;                /**< Summed over all resets. */
    double range_sigma;                 /**< The radios' white noise, as learned. */
    double range_lasting_sigma;         /**< Their lasting error, as learned. */
    double gyroscope_noise_density;     /**< The gyro's noise and vibration, as measured. */
    double accelerometer_noise_density; /**< The accelerometer's, on its roughest axis. */
    uint32_t validity;                  /**< Flags of ::dinekf_validity. */
    uint32_t waiting;                   /**< Flags of ::dinekf_waiting. */
    uint32_t faults;                    /**< Flags of ::dinekf_fault. */
    uint32_t resets;                    /**< How often the reported pose has jumped. */
    uint32_t imu_gaps;                  /**< How often IMU samples were missing. */
    uint32_t hypotheses;                /**< How many are alive. */
    uint32_t links;                     /**< How many dinekf_filter_link() describes. */
} dinekf_health;

/** Reads the filter's health. */
DINEKF_API dinekf_status dinekf_filter_health(dinekf_filter *filter, dinekf_health *health);

/** Kinds of measurement. */
enum dinekf_link_kind {
    DINEKF_LINK_POSITION = 2,       /**< dinekf_filter_add_position() */
    DINEKF_LINK_HEIGHT = 3,         /**< dinekf_filter_add_height() */
    DINEKF_LINK_WORLD_VELOCITY = 4, /**< dinekf_filter_add_world_velocity() */
    DINEKF_LINK_BODY_VELOCITY = 5,  /**< dinekf_filter_add_body_velocity() */
    DINEKF_LINK_STANDSTILL = 6,     /**< dinekf_filter_add_standstill() */
    DINEKF_LINK_HEADING = 7,        /**< dinekf_filter_add_heading() */
    DINEKF_LINK_ANCHOR_RANGE = 8,   /**< dinekf_filter_add_range() to an anchor */
    DINEKF_LINK_TDOA = 9,           /**< dinekf_filter_add_tdoa() */
    DINEKF_LINK_PEER_RANGE = 10,    /**< dinekf_filter_add_range() to a peer */
    DINEKF_LINK_PEER_BEARING = 11   /**< dinekf_filter_add_bearing() */
};

/** Counters for one source of measurements. */
typedef struct dinekf_link {
    size_t size;          /**< sizeof(dinekf_link) */
    int64_t last_time_ns; /**< The stamp of its newest measurement. */
    double mean_residual; /**< Over about the last second, outliers included. */
    double offset;        /**< What is learned of its two radios' offsets, beyond those set. */
    int32_t kind;         /**< One of ::dinekf_link_kind. */
    uint32_t own_radio;   /**< Our end. */
    uint32_t far_radio; /**< The anchor or the peer's radio, if any; `anchor_b` of a difference. */
    uint32_t other_radio; /**< `anchor_a` of a difference. */
    uint32_t used;        /**< Measurements that fitted. */
    uint32_t reflected;   /**< Measurements that looked like reflections. */
    uint32_t rejected;    /**< Outliers. */
    uint32_t reboots;     /**< How often the peer has started afresh. */
    uint32_t suspect;     /**< Nonzero if most of its recent measurements do not fit. */
} dinekf_link;

/** Describes the links, from index 0 until DINEKF_OUT_OF_BOUNDS. */
DINEKF_API dinekf_status dinekf_filter_link(dinekf_filter *filter, size_t index, dinekf_link *link);

/** @} */

/** @defgroup joint The joint filter
 * One filter over a whole team, with every cross-covariance, for when one computer gets all the
 * data. Give it input as it comes, call dinekf_joint_step() 10 to 100 times a second, and read the
 * estimates. It has the per-robot filter's settings, starts as that does, and takes the same
 * arguments. Nothing allocates after construction.
 * @{ */

/** One team's filter. */
typedef struct dinekf_joint dinekf_joint;

#define DINEKF_JOINT_MAX_ROBOTS 128 /**< The most robots in a joint filter. */

/** How much a joint filter can hold. A zero asks for the default. */
typedef struct dinekf_joint_capacity {
    size_t size;           /**< sizeof(dinekf_joint_capacity) */
    uint32_t robots;       /**< Default 16, at most DINEKF_JOINT_MAX_ROBOTS. */
    uint32_t anchors;      /**< Default 32, at most 65536. */
    uint32_t tags;         /**< In the whole team. Default 4 a robot, at most 65536. */
    uint32_t measurements; /**< Between two steps. Default 4096 + 8 robots^2, at most 16777216. */
} dinekf_joint_capacity;

/** The bytes that dinekf_joint_init() needs, or 0 if `capacity` is invalid. Null means defaults. */
DINEKF_API size_t dinekf_joint_size(const dinekf_joint_capacity *capacity);
/** Constructs a joint filter in the caller's memory, which needs no alignment and must not move. */
DINEKF_API dinekf_status dinekf_joint_init(void *memory, size_t bytes,
                                           const dinekf_joint_capacity *capacity,
                                           dinekf_joint **joint);
/** Allocates and constructs a joint filter. `capacity` may be null. */
DINEKF_API dinekf_status dinekf_joint_create(const dinekf_joint_capacity *capacity,
                                             dinekf_joint **joint);
/** Frees a filter made by dinekf_joint_create(). Does nothing for null or the caller's memory. */
DINEKF_API void dinekf_joint_destroy(dinekf_joint *joint);
/** Forgets the robots' estimates and the clock. Keeps settings, anchors and tags. */
DINEKF_API dinekf_status dinekf_joint_reset(dinekf_joint *joint);

/** Changes one of the settings of dinekf_filter_describe_setting(), for every robot. */
DINEKF_API dinekf_status dinekf_joint_set(dinekf_joint *joint, const char *name, double value);
/** Reads a setting. */
DINEKF_API dinekf_status dinekf_joint_get(const dinekf_joint *joint, const char *name,
                                          double *value);
/** As dinekf_filter_set_anchor(). */
DINEKF_API dinekf_status dinekf_joint_set_anchor(dinekf_joint *joint, uint32_t anchor,
                                                 const double position[3]);
/** As dinekf_filter_remove_anchor(). */
DINEKF_API dinekf_status dinekf_joint_remove_anchor(dinekf_joint *joint, uint32_t anchor);
/** Adds or moves a radio on a robot, which need not have joined yet. */
DINEKF_API dinekf_status dinekf_joint_set_tag(dinekf_joint *joint, uint32_t tag, uint32_t robot,
                                              const double lever_arm[3]);
/** As dinekf_filter_set_offset(). */
DINEKF_API dinekf_status dinekf_joint_set_offset(dinekf_joint *joint, uint32_t radio,
                                                 double offset);
/** As dinekf_filter_start(); for a running robot, the pose at the last step. The robot joins. */
DINEKF_API dinekf_status dinekf_joint_start(dinekf_joint *joint, uint32_t robot,
                                            const dinekf_start *start);
/** Forgets a robot that has left or rebooted, and frees its room. Its tags stay. */
DINEKF_API dinekf_status dinekf_joint_remove_robot(dinekf_joint *joint, uint32_t robot);

/**
 * Adds an IMU sample. A robot joins with its first, and its samples must come in order. At most
 * 512 of them can wait for a step.
 */
DINEKF_API dinekf_status dinekf_joint_add_imu(dinekf_joint *joint, int64_t time_ns, uint32_t robot,
                                              const double gyro[3], const double accel[3]);
/** Adds a range, once for both ends. Each is an anchor, a tag or a robot. */
DINEKF_API dinekf_status dinekf_joint_add_range(dinekf_joint *joint, int64_t time_ns, uint32_t from,
                                                uint32_t to, double range, double sigma);
/** As dinekf_filter_add_tdoa(), for any robot's radio. */
DINEKF_API dinekf_status dinekf_joint_add_tdoa(dinekf_joint *joint, int64_t time_ns, uint32_t radio,
                                               uint32_t anchor_a, uint32_t anchor_b,
                                               double difference, double sigma);
/** Adds the unit vector towards robot `to`, in the body frame of robot `from`. */
DINEKF_API dinekf_status dinekf_joint_add_bearing(dinekf_joint *joint, int64_t time_ns,
                                                  uint32_t from, uint32_t to,
                                                  const double direction[3], double sigma);
/** Adds the world z of a robot's IMU. */
DINEKF_API dinekf_status dinekf_joint_add_height(dinekf_joint *joint, int64_t time_ns,
                                                 uint32_t robot, double height, double sigma);

/**
 * Moves every robot to `time_ns`, and applies the measurements stamped up to then as one batch,
 * each from the poses at its own stamp. Later ones wait. Input may afterwards still be as old as
 * `time_ns` less the setting `late_window`.
 * @retval DINEKF_TOO_OLD The time is not after the last step's.
 * @retval DINEKF_TOO_NEW The time is over a second past the team's newest IMU sample.
 */
DINEKF_API dinekf_status dinekf_joint_step(dinekf_joint *joint, int64_t time_ns);

/** A robot's state in the world at the last step. DINEKF_NOT_READY if it has none. */
DINEKF_API dinekf_status dinekf_joint_estimate(dinekf_joint *joint, uint32_t robot,
                                               dinekf_estimate *estimate);
/**
 * A robot's state in the body frame of `reference`, with a covariance that allows for their
 * correlation. The velocity is the difference of theirs, in that frame's axes. DINEKF_NOT_READY
 * unless both are in the team's covariance.
 */
DINEKF_API dinekf_status dinekf_joint_estimate_from(dinekf_joint *joint, uint32_t reference,
                                                    uint32_t robot, dinekf_estimate *estimate);
/** As dinekf_filter_health(), for one robot at the last step. */
DINEKF_API dinekf_status dinekf_joint_health(dinekf_joint *joint, uint32_t robot,
                                             dinekf_health *health);
/** As dinekf_filter_link(), for one robot at the last step. */
DINEKF_API dinekf_status dinekf_joint_link(dinekf_joint *joint, uint32_t robot, size_t index,
                                           dinekf_link *link);

/** @} */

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
#define DINEKF_NEURIO_MAX_THREADS 8      /**< The most that the setting `threads` can ask for. */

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
DINEKF_API dinekf_status dinekf_neurio_init(void *memory, size_t bytes,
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
 * @retval DINEKF_BAD_IMU A component is over 100 rad/s or 2000 m/s^2.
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
DINEKF_API dinekf_status dinekf_neurio_estimate(const dinekf_neurio *stream, uint32_t robot,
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
DINEKF_API dinekf_status dinekf_neurio_last_inputs(const dinekf_neurio *stream,
                                                   dinekf_neurio_inputs *inputs);

/** @} */

/** @defgroup relative The relative estimator
 * Poses within a team that has no anchors and no starting guess. It runs the network, starts a
 * joint filter from it, and restarts any robot that the filter loses. Give it input as it comes,
 * call dinekf_relative_step() 10 to 50 times a second, and read the estimates. Its calls take the
 * arguments of the joint filter's. Nothing allocates after construction.
 * @{ */

/** One team's estimator. */
typedef struct dinekf_relative dinekf_relative;

/** A handle made for more robots than this runs the network alone; see ::DINEKF_FROM_NETWORK. */
#define DINEKF_RELATIVE_MAX_REFINED 64

/** The bytes that dinekf_relative_init() needs, or 0. The limits are those of dinekf_neurio_size().
 */
DINEKF_API size_t dinekf_relative_size(size_t max_robots, size_t max_links);
/** Constructs an estimator in the caller's memory, which must not move. The weights must outlive
 * it. */
DINEKF_API dinekf_status dinekf_relative_init(void *memory, size_t bytes,
                                              const dinekf_neurio_weights *weights,
                                              size_t max_robots, size_t max_links,
                                              dinekf_relative **relative);
/** Allocates and constructs an estimator. */
DINEKF_API dinekf_status dinekf_relative_create(const dinekf_neurio_weights *weights,
                                                size_t max_robots, size_t max_links,
                                                dinekf_relative **relative);
/** Frees an estimator made by dinekf_relative_create(). Does nothing for null or the caller's
 * memory. */
DINEKF_API void dinekf_relative_destroy(dinekf_relative *relative);
/** Forgets every robot and the clock. Keeps settings and tags. */
DINEKF_API dinekf_status dinekf_relative_reset(dinekf_relative *relative);

/** Changes a setting of the joint filter or of the network. */
DINEKF_API dinekf_status dinekf_relative_set(dinekf_relative *relative, const char *name,
                                             double value);
/** Reads a setting. */
DINEKF_API dinekf_status dinekf_relative_get(const dinekf_relative *relative, const char *name,
                                             double *value);
/** As dinekf_joint_set_tag(). There is room for four tags a robot. */
DINEKF_API dinekf_status dinekf_relative_set_tag(dinekf_relative *relative, uint32_t tag,
                                                 uint32_t robot, const double lever_arm[3]);
/** Sets what a tag adds to each range. */
DINEKF_API dinekf_status dinekf_relative_set_offset(dinekf_relative *relative, uint32_t radio,
                                                    double offset);
/** Forgets a robot, and frees its room. One that is silent for half a second restarts by itself. */
DINEKF_API dinekf_status dinekf_relative_remove_robot(dinekf_relative *relative, uint32_t robot);

/** As dinekf_neurio_add_imu(). */
DINEKF_API dinekf_status dinekf_relative_add_imu(dinekf_relative *relative, int64_t time_ns,
                                                 uint32_t robot, const double gyro[3],
                                                 const double accel[3]);
/** As dinekf_joint_add_bearing(). */
DINEKF_API dinekf_status dinekf_relative_add_bearing(dinekf_relative *relative, int64_t time_ns,
                                                     uint32_t from, uint32_t to,
                                                     const double direction[3], double sigma);
/** Adds a range, once for both ends. Each is a tag or a robot. */
DINEKF_API dinekf_status dinekf_relative_add_range(dinekf_relative *relative, int64_t time_ns,
                                                   uint32_t from, uint32_t to, double range,
                                                   double sigma);
/** As dinekf_neurio_step(). Robots are started, and checked, against `reference`. */
DINEKF_API dinekf_status dinekf_relative_step(dinekf_relative *relative, int64_t time_ns,
                                              uint32_t reference);

/**
 * A robot's state at the last step, in the body frame of any `reference`. The velocity is the
 * difference of theirs, in that frame's axes. DINEKF_NOT_READY while nothing ties the two together.
 */
DINEKF_API dinekf_status dinekf_relative_estimate(dinekf_relative *relative, uint32_t reference,
                                                  uint32_t robot, dinekf_estimate *estimate);
/** A robot's faults, restarts and learned noise. Its validity is in each estimate instead. */
DINEKF_API dinekf_status dinekf_relative_health(dinekf_relative *relative, uint32_t robot,
                                                dinekf_health *health);
/** As dinekf_joint_link(). A range is counted on the robot at its `from` end. */
DINEKF_API dinekf_status dinekf_relative_link(dinekf_relative *relative, uint32_t robot,
                                              size_t index, dinekf_link *link);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
