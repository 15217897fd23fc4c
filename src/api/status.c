#include "dinekf/dinekf.h"

/* Arrays rather than pointers, so that a linker can drop the text with the function. */
static const char MESSAGES[][80] = {
    [DINEKF_OK] = "success",
    [DINEKF_NULL_ARGUMENT] = "a required pointer is null",
    [DINEKF_BAD_STRUCT_SIZE] = "a struct's size field is unset or too small",
    [DINEKF_NOT_FINITE] = "a value is NaN or infinite",
    [DINEKF_OUT_OF_BOUNDS] = "a value is outside its bounds",
    [DINEKF_NO_MEMORY] = "out of memory",
    [DINEKF_BUFFER_TOO_SMALL] = "the buffer is too small",
    [DINEKF_CAPACITY_EXCEEDED] = "the handle has no room for another radio, robot or link",
    [DINEKF_UNKNOWN_SETTING] = "there is no such setting",
    [DINEKF_UNKNOWN_ID] = "no anchor, tag or robot has that id",
    [DINEKF_DUPLICATE_ID] = "the id already names something else",
    [DINEKF_BAD_RANGE] = "the range is negative or beyond any radio's reach",
    [DINEKF_BAD_SIGMA] = "the standard deviation is not positive",
    [DINEKF_BAD_DIRECTION] = "a quaternion or bearing is not of unit length",
    [DINEKF_BAD_COVARIANCE] = "a covariance is not symmetric and positive definite",
    [DINEKF_TOO_OLD] = "the stamp is too old to use",
    [DINEKF_TOO_NEW] = "the stamp is too far ahead of the newest IMU sample",
    [DINEKF_NOT_READY] = "there is no estimate yet",
    [DINEKF_ALREADY_RUNNING] = "that can only be set before the first measurement",
    [DINEKF_BAD_PACKET] = "the peer packet is cut short or damaged",
    [DINEKF_UNSUPPORTED_FORMAT] = "the format version is newer than this library",
    [DINEKF_BAD_WEIGHTS] = "the weights are damaged or do not fit the network",
    [DINEKF_UNREADABLE_FILE] = "the file could not be read",
    [DINEKF_DUPLICATE_PACKET] = "this packet or a newer one was already received",
    [DINEKF_OWN_PACKET] = "the packet is this filter's own",
    [DINEKF_STALE_PEER] = "the peer's last packet is over a second from the stamp",
    [DINEKF_BAD_LINK] = "the ends must be one of our radios and someone else's",
    [DINEKF_BAD_IMU] = "an IMU reading is beyond any sensor's range: use rad/s and m/s^2",
};

const char *dinekf_version(void) {
    return DINEKF_VERSION;
}

const char *dinekf_status_message(dinekf_status status) {
    const dinekf_status count = sizeof MESSAGES / sizeof *MESSAGES;
    return status >= 0 && status < count ? MESSAGES[status] : "unknown status";
}

const char *dinekf_waiting_message(uint32_t flag) {
    switch (flag) {
    case DINEKF_WAITING_FOR_IMU:
        return "waiting for IMU samples that show gravity";
    case DINEKF_WAITING_FOR_POSITION:
        return "waiting for ranges to three anchors or placed peers, or for a position";
    case DINEKF_WAITING_FOR_AGREEMENT:
        return "the ranges fit no one place: check the anchors' ids, and that everything is in "
               "metres";
    case DINEKF_WAITING_FOR_MOTION:
        return "waiting for level acceleration to find the heading";
    default:
        return "unknown flag";
    }
}

const char *dinekf_fault_message(uint32_t flag) {
    switch (flag) {
    case DINEKF_FAULT_ACCEL_ZERO:
        return "the accelerometer reads zero; it must read 9.81 m/s^2 upward at rest";
    case DINEKF_FAULT_ACCEL_IN_G:
        return "the accelerometer seems to be in g; it must be in m/s^2";
    case DINEKF_FAULT_ACCEL_SCALE:
        return "the accelerometer is far from gravity's size; it must be in m/s^2, gravity "
               "included";
    case DINEKF_FAULT_GYRO_IN_DEGREES:
        return "the gyro seems to be in degrees/s; it must be in rad/s";
    case DINEKF_FAULT_ACCEL_CLIPPED:
        return "the accelerometer is clipping";
    case DINEKF_FAULT_IMU_GAP:
        return "IMU samples are missing";
    case DINEKF_FAULT_CLOCK_REWOUND:
        return "the IMU's clock has gone back; reset the filter";
    case DINEKF_FAULT_SUSPECT_LINK:
        return "most of a link's measurements do not fit";
    default:
        return "unknown flag";
    }
}
