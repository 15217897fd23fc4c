/* IMU samples, and the clock that they set. */
#include <string.h>

#include "api/filter.h"

dinekf_status dinekf_filter_check_stamp(const dinekf_filter *filter, int64_t time_ns) {
    const filter_clock *clock = &filter->clock;
    if (!clock->running)
        return DINEKF_NOT_READY;
    if (time_ns < clock->trusted_ns - (int64_t)(filter->settings.late_window * REAL(1e9)))
        return DINEKF_TOO_OLD;
    return time_ns > clock->newest_ns + FARTHEST_AHEAD_NS ? DINEKF_TOO_NEW : DINEKF_OK;
}

/* The library has no source of chance but the sensor's noise. Peers tell boots apart by this. */
OWN_FRAME static uint16_t hash_boot(uint16_t previous, int64_t time_ns, const double gyro[3],
                                    const double accel[3]) {
    uint64_t words[7], hash = previous;
    memcpy(words, gyro, 3 * sizeof *gyro);
    memcpy(words + 3, accel, 3 * sizeof *accel);
    words[6] = (uint64_t)time_ns;
    for (int i = 0; i < 7; i++) {
        hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return (uint16_t)(hash >> 40);
}

/* A refused stamp is remembered, since the next may show that the clock really has moved. */
static dinekf_status check_imu_stamp(dinekf_filter *filter, int64_t time_ns) {
    filter_clock *clock = &filter->clock;
    const dinekf_status status = dinekf_filter_check_stamp(filter, time_ns);
    if (status == DINEKF_OK || status == DINEKF_NOT_READY)
        return DINEKF_OK;
    const bool follows_jump = clock->has_jumped && time_ns > clock->jumped_ns &&
                              time_ns - clock->jumped_ns <= FARTHEST_AHEAD_NS;
    if (status == DINEKF_TOO_NEW && follows_jump)
        return DINEKF_OK;
    if (status == DINEKF_TOO_OLD && follows_jump && clock->samples == 1) {
        /* The wild stamp was the very first. */
        dinekf_history_undo(&filter->history);
        *clock = (filter_clock){0};
        return DINEKF_OK;
    }
    clock->too_old_in_a_row += status == DINEKF_TOO_OLD;
    clock->has_jumped = true;
    clock->jumped_ns = time_ns;
    return status;
}

OWN_FRAME static void tick(filter_clock *clock, int64_t time_ns) {
    if (!clock->running)
        *clock = (filter_clock){
            .running = true, .newest_ns = time_ns, .trusted_ns = time_ns, .present_ns = time_ns};
    const int64_t second_newest_ns = time_ns < clock->newest_ns ? time_ns : clock->newest_ns;
    clock->trusted_ns = second_newest_ns > clock->trusted_ns ? second_newest_ns : clock->trusted_ns;
    clock->newest_ns = time_ns > clock->newest_ns ? time_ns : clock->newest_ns;
    clock->present_ns = time_ns > clock->present_ns ? time_ns : clock->present_ns;
    clock->samples += clock->samples < 2;
    clock->too_old_in_a_row = 0;
    clock->has_jumped = false;
}

dinekf_status dinekf_filter_add_imu(dinekf_filter *filter, int64_t time_ns, const double gyro[3],
                                    const double accel[3]) {
    dinekf_status status = filter ? check_imu(time_ns, gyro, accel) : DINEKF_NULL_ARGUMENT;
    status = status ? status : check_imu_stamp(filter, time_ns);
    status = status ? status : dinekf_history_add_imu(&filter->history, time_ns, gyro, accel);
    if (status)
        return status;
    if (!filter->clock.running)
        filter->boot = hash_boot(filter->boot, time_ns, gyro, accel);
    tick(&filter->clock, time_ns);
    return DINEKF_OK;
}
