#include "filter/radio_noise.h"

#define FIRST_EVIDENCE REAL(5)
#define MOST_EVIDENCE REAL(1500)
#define LEAST_SIGMA REAL(0.005)
#define GREATEST_SIGMA REAL(0.5)
#define LEAST_GROSS_SHARE REAL(0.005)

/* The filter follows part of a lasting error, so its residuals show only the rest. */
#define UNSEEN_LASTING REAL(1.5)

void dinekf_radio_noise_begin(radio_noise *noise, const filter_settings *settings) {
    const real lasting = square(settings->range_lasting_sigma);
    *noise = (radio_noise){square(settings->range_sigma) + lasting,
                           lasting,
                           FIRST_EVIDENCE,
                           FIRST_EVIDENCE,
                           REAL(0.1),
                           INT64_MIN / 2};
}

real dinekf_radio_white_variance(const radio_noise *noise, const filter_settings *settings) {
    if (!settings->learn_noise)
        return square(settings->range_sigma);
    return real_max(noise->total - real_max(noise->lasting, 0),
                    real_max(noise->total / 20, square(LEAST_SIGMA)));
}

/* A correlation too small to tell from chance counts as none. */
real dinekf_radio_lasting_variance(const radio_noise *noise, const filter_settings *settings) {
    if (!settings->learn_noise)
        return square(settings->range_lasting_sigma);
    const real chance =
        noise->total * real_min(REAL(2) / real_sqrt(noise->lasting_evidence), REAL(0.1));
    return UNSEEN_LASTING * real_max(real_min(noise->lasting, noise->total) - chance, 0);
}

/* Close to coth(interval / 2 tau), exact for a Gauss-Markov error. */
static real repeats(real interval, real lasting_time) {
    return real_sqrt(1 + square(2 * lasting_time / real_max(interval, REAL(1e-4))));
}

error_model dinekf_error_model(const radio_noise *noise, const filter_settings *settings,
                               const link *l) {
    const real given = square(l->last.aid.sigma);
    error_model model = {.white = given,
                         .repeats = repeats(l->interval, settings->range_lasting_time),
                         .gross_share = real_clamp(l->gross_share, LEAST_GROSS_SHARE, REAL(0.3)),
                         .gross_span = 20};
    switch (l->last.kind) {
    case EVENT_RANGE:
    case EVENT_TDOA:
    case EVENT_PEER_RANGE: {
        const real paths = l->last.kind == EVENT_TDOA ? 2 : 1;
        model.white = given > 0 ? given : paths * dinekf_radio_white_variance(noise, settings);
        model.lasting = paths * dinekf_radio_lasting_variance(noise, settings);
        model.reflected_share = real_clamp(
            l->reflected_share + REAL(0.3) * (noise->reflected_share - l->reflected_share),
            REAL(0.01), REAL(0.65));
        model.either_sign = l->last.kind == EVENT_TDOA;
        break;
    }
    case EVENT_HEIGHT:
        /* Nothing else measures height well enough to learn this from; floors and air pressure vary
         * slowly. */
        model.lasting = given > 0 ? 0 : square(settings->height_sigma);
        model.white = given > 0 ? given : model.lasting / 10;
        break;
    case EVENT_PEER_BEARING:
        model.white = given > 0 ? given : square(settings->bearing_sigma);
        model.gross_span = REAL_PI;
        break;
    default:
        break;
    }
    model.gross_span += 20 * real_sqrt(model.white);
    if (!settings->robust)
        model.reflected_share = model.gross_share = 0;
    return model;
}

static void teach(real *mean, real *evidence, real sample, real weight) {
    *evidence = real_min(*evidence + weight, MOST_EVIDENCE);
    *mean += (sample - *mean) * weight / *evidence;
}

void dinekf_radio_noise_learn(radio_noise *noise, const filter_settings *settings, const link *l,
                              const innovation *seen) {
    const unsigned kind = l->last.kind;
    if (!is_from_anchor(kind) && kind != EVENT_PEER_RANGE)
        return;
    noise->reflected_share +=
        (seen->weighed.reflected - noise->reflected_share) * real_min(l->interval, REAL(0.1)) / 10;
    const real per_path = kind == EVENT_TDOA ? REAL(0.5) : 1, r = seen->residual;
    const real pace =
        real_min(l->interval * REAL(20), 1); /* fast radios would forget in a moment */
    const real kinship =
        real_max(1 - l->interval / (2 * settings->range_lasting_time), 0) * l->last_direct;
    if (kind == EVENT_PEER_RANGE) {
        /* Both robots' errors last too, so a peer only shows the white part, in differences. */
        if (seconds_between(noise->anchor_taught_ns, l->last.time_ns) > 2 &&
            l->interval < REAL(0.25)) {
            const real white = square(r - l->last_residual) / 2;
            teach(&noise->total, &noise->total_evidence,
                  real_min(white, 9 * noise->total) + noise->lasting,
                  pace * kinship * seen->weighed.direct);
            teach(&noise->lasting, &noise->lasting_evidence, noise->lasting * REAL(0),
                  pace * kinship * seen->weighed.direct);
        }
        return;
    }
    /* A residual says little about the radio while the estimate itself is unsure. */
    const real weight = pace * seen->weighed.direct *
                        square(noise->total / (noise->total + seen->predicted_variance * per_path));
    /* A filter that allows for lasting errors predicts more variance than its residuals show. */
    const real shown = seen->predicted_variance *
                       real_min(seen->weighed.variance * seen->weighed.direct_information, 1);
    /* Noise far below the estimate's own spread cannot be told from none, and must not be taken for
     * it. */
    const real sample = (r * r - shown) * per_path;
    teach(&noise->total, &noise->total_evidence,
          noise->total < REAL(0.3) * shown ? real_max(sample, 0) : sample, weight);
    teach(&noise->lasting, &noise->lasting_evidence, r * l->last_residual * per_path,
          weight * square(kinship));
    noise->total = real_clamp(noise->total, square(LEAST_SIGMA),
                              real_max(square(GREATEST_SIGMA), square(settings->range_sigma)));
    noise->anchor_taught_ns = l->last.time_ns;
}
