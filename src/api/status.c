#include "dinekf/dinekf.h"

static const char *const MESSAGES[] = {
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
};

const char *dinekf_version(void) {
    return DINEKF_VERSION;
}

const char *dinekf_status_message(dinekf_status status) {
    const dinekf_status count = sizeof MESSAGES / sizeof *MESSAGES;
    return status >= 0 && status < count ? MESSAGES[status] : "unknown status";
}
