#include "neurio/imu_track.h"

#include "lie/so3.h"

void dinekf_track_append(imu_track *track, const track_sample *sample) {
    track->ring[(track->first + track->count) % TRACK_CAPACITY] = *sample;
    if (track->count < TRACK_CAPACITY)
        track->count++;
    else
        track->first = (track->first + 1) % TRACK_CAPACITY;
}

uint32_t dinekf_track_count_until(const imu_track *track, int64_t time_ns) {
    uint32_t count = track->count;
    while (count > 0 && track_at(track, count - 1)->time_ns > time_ns)
        count--;
    return count;
}

typedef struct {
    vec3 rate, force;
} imu_reading;

/* The reading at `time` s from `end_ns`, on the line through the samples at `index` and before it.
 * Holding a sample instead would delay the motion. Past the newest sample the line is followed
 * for at most one sample period. */
static imu_reading reading_at(const imu_track *track, uint32_t index, int64_t end_ns, real time) {
    const track_sample *a = track_at(track, index > 0 ? index - 1 : 0), *b = track_at(track, index);
    real share = 0;
    if (index > 0)
        share = real_min(2, (time - seconds_between(end_ns, a->time_ns)) /
                                seconds_between(a->time_ns, b->time_ns));
    return (imu_reading){vec3_lerp(vec3_from_floats(a->gyro), vec3_from_floats(b->gyro), share),
                         vec3_lerp(vec3_from_floats(a->accel), vec3_from_floats(b->accel), share)};
}

static void integrate_piece(imu_window *window, int step, imu_reading reading, real span) {
    const mat3 half_turn = so3_exp(vec3_scale(reading.rate, span / 2));
    const mat3 middle = mat3_mul(window->turn, half_turn);
    const vec3 force = mat3_apply(middle, reading.force);
    const vec3 mean_velocity = vec3_add_scaled(window->velocity_step, force, span / 2);
    const real share = span * WINDOW_STEPS / window->duration;
    window->position_step = vec3_add_scaled(window->position_step, mean_velocity, span);
    window->velocity_step = vec3_add_scaled(window->velocity_step, force, span);
    window->turn_integral = mat3_add_scaled(window->turn_integral, middle, span);
    window->turn = mat3_mul(middle, half_turn);
    window->rate[step] =
        vec3_add_scaled(window->rate[step], mat3_apply(middle, reading.rate), share);
    window->force[step] = vec3_add_scaled(window->force[step], force, share);
}

imu_window dinekf_track_window(const imu_track *track, int64_t end_ns, real duration) {
    const uint32_t count = dinekf_track_count_until(track, end_ns);
    imu_window window = {.turn = mat3_diagonal(1), .duration = duration};
    window.longest_silence = seconds_between(track_at(track, count - 1)->time_ns, end_ns);

    real time = -duration;
    uint32_t next = count; /* the first sample after `time` */
    while (next > 0 && seconds_between(end_ns, track_at(track, next - 1)->time_ns) > time)
        next--;
    for (uint32_t i = next > 0 ? next : 1; i < count; i++)
        window.longest_silence =
            real_max(window.longest_silence,
                     seconds_between(track_at(track, i - 1)->time_ns, track_at(track, i)->time_ns));

    for (int step = 0; step < WINDOW_STEPS;) {
        const real step_end = -duration * (real)(WINDOW_STEPS - 1 - step) / WINDOW_STEPS;
        const real sample_time =
            next < count ? seconds_between(end_ns, track_at(track, next)->time_ns) : 1;
        const real until = real_min(step_end, sample_time);
        const imu_reading reading =
            reading_at(track, next < count ? next : count - 1, end_ns, (time + until) / 2);
        integrate_piece(&window, step, reading, until - time);
        time = until;
        next += sample_time <= step_end;
        step += step_end <= sample_time;
    }
    return window;
}
