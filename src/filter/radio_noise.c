#include "filter/radio_noise.h"

#define FIRST_EVIDENCE REAL(2)
#define MOST_EVIDENCE REAL(1500)
#define LEAST_GROSS_SHARE REAL(0.005)

/* The filter follows part of a lasting error, so its residuals show only the rest. */
#define UNSEEN_LASTING REAL(2)

static sensor_noise first_guess(real white_sigma, real lasting_sigma) {
    const real white = square(white_sigma), lasting = square(lasting_sigma);
    return (sensor_noise){
        {white + lasting, FIRST_EVIDENCE, 0, 0}, {lasting, FIRST_EVIDENCE, 0, 0}, white, lasting};
}

void dinekf_radio_noise_begin(radio_noise *noise, const filter_settings *settings) {
    *noise = (radio_noise){first_guess(settings->range_sigma, settings->range_lasting_sigma),
                           first_guess(settings->bearing_sigma, 0), REAL(0.1), INT64_MIN / 2};
}

static void fold_in(running_mean *m) {
    m->evidence = real_min(m->evidence, MOST_EVIDENCE) + m->fresh_weight;
    m->mean += (m->fresh_sum - m->fresh_weight * m->mean) / m->evidence;
    m->fresh_sum = m->fresh_weight = 0;
}

/* The sigma may end up between a twentieth and five times the first guess. */
static void review(sensor_noise *noise, real guess) {
    if (noise->squares.fresh_weight == 0)
        return;
    fold_in(&noise->squares);
    fold_in(&noise->products);
    const real least = square(guess / 20);
    const real total = noise->squares.mean =
        real_clamp(noise->squares.mean, least, square(5 * guess));
    const real lasting = real_clamp(noise->products.mean, 0, total);
    /* A correlation too small to tell from chance counts as none. */
    const real chance = total * real_min(2 / real_sqrt(noise->products.evidence), REAL(0.1));
    noise->white = real_max(total - lasting, real_max(total / 20, least));
    noise->lasting = UNSEEN_LASTING * real_max(lasting - chance, 0);
}

void dinekf_radio_noise_review(radio_noise *noise, const filter_settings *settings) {
    if (settings->learn_noise == 0) {
        dinekf_radio_noise_begin(noise, settings);
        return;
    }
    review(&noise->range, settings->range_sigma);
    review(&noise->bearing, settings->bearing_sigma);
}

/* Close to coth(interval / 2 tau), exact for a Gauss-Markov error. */
static real repeats(real interval, real lasting_time) {
    const real apart = real_max(interval, REAL(1e-4)), span = 2 * lasting_time;
    return 1 + span * span / (apart * (apart + span));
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
        model.white = given > 0 ? given : paths * noise->range.white;
        model.lasting = paths * noise->range.lasting;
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
        model.white = given > 0 ? given : noise->bearing.white;
        model.lasting = noise->bearing.lasting;
        model.gross_span = REAL_PI;
        break;
    default:
        break;
    }
    model.gross_span += 20 * l->last.aid.sigma;
    if (settings->robust == 0)
        model.reflected_share = model.gross_share = 0;
    return model;
}

static void teach(running_mean *m, real sample, real weight) {
    m->fresh_sum += sample * weight;
    m->fresh_weight += weight;
}

void dinekf_radio_noise_learn(radio_noise *noise, const filter_settings *settings, const link *l,
                              const innovation *seen, bool is_exact) {
    const unsigned kind = l->last.kind;
    const bool is_bearing = kind == EVENT_PEER_BEARING;
    if (!is_from_anchor(kind) && kind != EVENT_PEER_RANGE && !(is_bearing && is_exact))
        return;
    sensor_noise *sensor = is_bearing ? &noise->bearing : &noise->range;
    const weighing *w = &seen->weighed;
    if (!is_bearing)
        noise->reflected_share +=
            (w->reflected - noise->reflected_share) * real_min(l->interval, REAL(0.1)) * REAL(0.1);
    const real per_path = kind == EVENT_TDOA ? REAL(0.5) : 1, r = seen->residual,
               total = sensor->squares.mean;
    const real pace = real_min(l->interval * 20, 1); /* fast radios would forget in a moment */
    const real kinship =
        real_max(1 - l->interval / (2 * settings->range_lasting_time), 0) * l->last_direct;
    if (!is_exact) {
        /* Both robots' own errors last too, so a peer shows only the white part, in differences.
         * What lasts is then taken to be in the peer's covariance. */
        if (seconds_between(noise->exactly_taught_ns, l->last.time_ns) > 2 &&
            l->interval < REAL(0.25)) {
            const real white = real_min(square(r - l->last_residual) / 2, 9 * total);
            teach(&sensor->squares, white + real_max(sensor->products.mean, 0),
                  pace * kinship * w->direct);
            teach(&sensor->products, 0, pace * kinship * w->direct);
        }
        return;
    }
    /* A residual says little about the radio while the estimate itself is unsure. */
    const real weight =
        pace * w->direct * square(total / (total + seen->predicted_variance * per_path));
    /* A filter that allows for lasting errors predicts more variance than its residuals show. */
    const real shown = seen->predicted_variance * real_min(w->variance * w->direct_information, 1);
    /* Noise far below the estimate's own spread cannot be told from none, nor be taken for none. */
    const real sample = (r * r - shown) * per_path;
    teach(&sensor->squares, total < REAL(0.3) * shown ? real_max(sample, 0) : sample, weight);
    teach(&sensor->products,
          (r * l->last_residual - REAL(0.6) * (seen->predicted_variance - shown)) * per_path,
          weight * square(kinship));
    if (!is_bearing)
        noise->exactly_taught_ns = l->last.time_ns;
}
