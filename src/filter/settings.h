/* A filter's tuning. api/filter_settings.c gives each field its unit, default and bounds. */
#ifndef DINEKF_FILTER_SETTINGS_H
#define DINEKF_FILTER_SETTINGS_H

#include "linalg/scalar.h"

typedef struct {
    real gyroscope_noise_density, accelerometer_noise_density;
    real gyroscope_random_walk, accelerometer_random_walk;
    real gyroscope_bias_sigma, accelerometer_bias_sigma;
    real gyroscope_scale_noise, timing_sigma, level_sigma, alignment_sigma;
    real gyroscope_range, accelerometer_range;
    real bias_states, gravity;
    real range_sigma, range_lasting_sigma, range_lasting_time;
    real height_sigma, bearing_sigma;
    real learn_noise, learn_offsets, robust;
    real fusion_rule;
    real typical_speed, late_window;
    real valid_position_sigma, valid_velocity_sigma, valid_heading_sigma;
} filter_settings;

#endif
