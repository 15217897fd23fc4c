#include "api/filter.h"

#define ROW(...) SETTING_ROW(filter_settings, __VA_ARGS__)

enum { SWITCH = SETTING_WHOLE, FIRST = SETTING_BEFORE_START };

static const setting_row ROWS[] = {
    ROW(gyroscope_noise_density, "rad/s/sqrt(Hz)", 5e-4, 1e-7, 1, 0,
        "The gyro's white noise. Measured vibration raises it."),
    ROW(accelerometer_noise_density, "m/s^2/sqrt(Hz)", 1e-2, 1e-6, 10, 0,
        "The accelerometer's white noise. Measured vibration raises it."),
    ROW(gyroscope_random_walk, "rad/s^2/sqrt(Hz)", 1e-4, 0, 1, 0,
        "How fast the gyro's bias wanders."),
    ROW(accelerometer_random_walk, "m/s^3/sqrt(Hz)", 2e-3, 0, 1, 0,
        "How fast the accelerometer's bias wanders."),
    ROW(gyroscope_bias_sigma, "rad/s", 0.04, 0, 1, FIRST, "The gyro's bias at switch-on."),
    ROW(accelerometer_bias_sigma, "m/s^2", 0.1, 0, 5, FIRST,
        "The accelerometer's bias at switch-on."),
    ROW(gyroscope_scale_noise, "1/sqrt(Hz)", 5e-4, 0, 1, 0,
        "Gyro noise per unit of rate, which stands for errors of scale and alignment."),
    ROW(timing_sigma, "s", 2e-3, 0, 1, 0,
        "How far the IMU's stamps may be off. It widens the reported covariance only."),
    ROW(level_sigma, "rad", 3.5e-3, 0, 1, 0,
        "How far the world's z may lean from the vertical. It widens the reported covariance "
        "only."),
    ROW(alignment_sigma, "rad", 1e-3, 0, 1, 0,
        "How far a camera may be turned against its IMU. It widens relative covariances only."),
    ROW(gyroscope_range, "rad/s", 35, 1, 1000, 0,
        "A third of this, if sustained, is taken for degrees/s."),
    ROW(accelerometer_range, "m/s^2", 2000, 10, 10000, 0,
        "Readings this large are clipped. So are large ones that repeat exactly."),
    ROW(bias_states, "", 1, 0, 1, SWITCH | FIRST,
        "0 gives the paper's nine states, with no IMU biases."),
    ROW(gravity, "m/s^2", 9.81, 0.1, 30, FIRST, "The local gravity."),
    ROW(range_sigma, "m", 0.1, 1e-3, 100, FIRST, "A range's white noise, until it is learned."),
    ROW(range_lasting_sigma, "m", 0.04, 0, 10, FIRST,
        "The part of a range's error that lasts, until it is learned."),
    ROW(range_lasting_time, "s", 0.7, 0.01, 100, 0, "How long that error lasts."),
    ROW(height_sigma, "m", 0.1, 1e-3, 100, 0,
        "The lasting error of a height that comes with no sigma."),
    ROW(bearing_sigma, "rad", 0.035, 1e-4, 1, 0,
        "The noise of a bearing that comes with no sigma."),
    ROW(learn_noise, "", 1, 0, 1, SWITCH, "0 takes the noise settings as exact."),
    ROW(learn_offsets, "", 1, 0, 1, SWITCH | FIRST, "0 never learns the radios' offsets."),
    ROW(robust, "", 1, 0, 1, SWITCH, "0 takes every measurement as direct."),
    ROW(fusion_rule, "", DINEKF_FUSION_INVERSE, 0, DINEKF_FUSION_NONE, SWITCH,
        "0 inverse intersection, 1 split, 2 the paper's, 3 correlation ignored, 4 no cooperation."),
    ROW(typical_speed, "m/s", 1, 0.01, 1000, 0,
        "The speed assumed where none is known, until a higher one is seen."),
    ROW(late_window, "s", 0.2, 0, 5, FIRST,
        "How much older than the newest IMU sample an input may be."),
    ROW(valid_position_sigma, "m", 1, 1e-3, 1e4, 0, "The position is valid up to this RMS error."),
    ROW(valid_velocity_sigma, "m/s", 1, 1e-3, 1e3, 0,
        "The velocity is valid up to this RMS error."),
    ROW(valid_heading_sigma, "rad", 0.08, 1e-4, 1, 0,
        "The heading becomes valid at this RMS error, and stays so up to 1.3 times it."),
};

const setting_table dinekf_filter_settings = {ROWS, sizeof ROWS / sizeof *ROWS};

dinekf_status dinekf_filter_describe_setting(size_t index, dinekf_setting *setting) {
    return dinekf_settings_describe(dinekf_filter_settings, index, setting);
}

dinekf_status dinekf_filter_set(dinekf_filter *filter, const char *name, double value) {
    if (!filter)
        return DINEKF_NULL_ARGUMENT;
    dinekf_filter_present(filter);
    return dinekf_settings_set(dinekf_filter_settings, &filter->settings, filter->clock.running,
                               name, value);
}

dinekf_status dinekf_filter_get(const dinekf_filter *filter, const char *name, double *value) {
    return filter ? dinekf_settings_get(dinekf_filter_settings, &filter->settings, name, value)
                  : DINEKF_NULL_ARGUMENT;
}
