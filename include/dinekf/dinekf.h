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
    DINEKF_UNREADABLE_FILE = 22     /**< A file could not be opened or read. */
};

/** A sentence that says what a status means. Never null. */
DINEKF_API const char *dinekf_status_message(dinekf_status status);

/** Describes one keyed setting. The strings live as long as the library. */
typedef struct dinekf_setting {
    size_t size;          /**< sizeof(dinekf_setting) */
    const char *name;     /**< The key. */
    const char *unit;     /**< Empty for a pure number. */
    const char *help;     /**< One sentence. */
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

#ifdef __cplusplus
}
#endif

#endif
