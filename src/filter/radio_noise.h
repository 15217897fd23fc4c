/* The error model of each kind of measurement, and the part of it that is learned while running.
 *
 * A range's error is white noise plus an error that lasts. The first averages away with the number
 * of measurements, the second only with time. All of a robot's radios share one estimate. */
#ifndef DINEKF_FILTER_RADIO_NOISE_H
#define DINEKF_FILTER_RADIO_NOISE_H

#include "filter/belief.h"
#include "filter/links.h"
#include "filter/settings.h"

/* A weighted mean that forgets, with the samples since the last review kept apart. */
typedef struct {
    real mean, evidence;
    real fresh_sum, fresh_weight;
} running_mean;

typedef struct {
    running_mean squares, products; /* of residuals: each with itself, and with the one before */
    real white, lasting;            /* the variances in use */
} sensor_noise;

typedef struct {
    sensor_noise range, bearing;
    real reflected_share; /* over all links */
    int64_t exactly_taught_ns;
} radio_noise;

void dinekf_radio_noise_begin(radio_noise *noise, const filter_settings *settings);

/* Revises the variances in use. */
void dinekf_radio_noise_review(radio_noise *noise, const filter_settings *settings);

/* The model for the link's last event. */
error_model dinekf_error_model(const radio_noise *noise, const filter_settings *settings,
                               const link *l);

/* Call this before dinekf_link_record, while the link still holds its previous residual.
 * `is_exact` says that the predicted variance is no mere bound, as it is for a peer's packet. */
void dinekf_radio_noise_learn(radio_noise *noise, const filter_settings *settings, const link *l,
                              const innovation *seen, bool is_exact);

#endif
