/* The outlier-resistant update. A measurement is direct, reflected or gross; the posterior
 * mixture of those three is collapsed to its mean and covariance. */
#ifndef DINEKF_FILTER_ROBUST_H
#define DINEKF_FILTER_ROBUST_H

#include "linalg/scalar.h"

typedef struct {
    real white, lasting; /* variances of a direct measurement's error */
    real repeats;        /* how many measurements share one lasting error; at least 1 */
    real reflected_share, gross_share; /* prior probabilities */
    real gross_span;                   /* gross errors are spread evenly over this width */
    bool either_sign;                  /* a reflection may also shorten: a time difference */
} error_model;

/* With c = P h', the update is e = c gain and P -= information c c'. */
typedef struct {
    real gain, information;
    real direct, reflected;   /* posterior probabilities */
    real variance;            /* of a direct measurement's innovation */
    real direct_information;  /* what it would bring if it were surely direct */
    real certain_information; /* `information` without the doubt about which case holds */
    real density;             /* of the residual */
} weighing;

/* The white noise that carries no more information, at any frequency, than the real noise. */
static inline real effective_variance(const error_model *model) {
    return model->white + model->lasting * model->repeats;
}

/* The extra path of a reflection indoors, in metres. */
#define REFLECTION_MEAN REAL(0.45)
#define REFLECTION_SIGMA REAL(0.33)

/* A probability needs no more than single precision, which is faster. */
static inline real normal_density(real error, real variance) {
    const float inverse = 1 / (float)variance, exponent = (float)(error * error / 2) * inverse;
    return exponent < 60 ? (real)(expf(-exponent) * sqrtf(inverse * 0.15915494F)) : 0;
}

static inline weighing weigh(real residual, real predicted_variance, const error_model *model) {
    const real variance = predicted_variance + model->white + model->lasting;
    const real effective = predicted_variance + effective_variance(model);
    const real direct_information = 1 / effective;
    const real direct =
        (1 - model->reflected_share - model->gross_share) * normal_density(residual, variance);
    if (model->gross_share == 0)
        return (weighing){residual * direct_information,
                          direct_information,
                          1,
                          0,
                          variance,
                          direct_information,
                          direct_information,
                          direct + REAL(1e-30)};

    const real mean = model->either_sign && residual < 0 ? -REFLECTION_MEAN : REFLECTION_MEAN;
    const real excess = residual - mean, spread = square(REFLECTION_SIGMA);
    const real reflected = model->reflected_share > 0
                               ? model->reflected_share * normal_density(excess, variance + spread)
                               : 0;
    const real reflected_information = 1 / (effective + spread * model->repeats);

    weighing w = {.variance = variance,
                  .direct_information = direct_information,
                  .density = direct + reflected + model->gross_share / model->gross_span};
    w.direct = direct / w.density;
    w.reflected = reflected / w.density;
    const real direct_gain = residual * direct_information,
               reflected_gain = excess * reflected_information;
    w.gain = w.direct * direct_gain + w.reflected * reflected_gain;
    /* Doubt about which case holds widens the covariance, which is what prevents a lock-out. */
    const real doubt =
        w.direct * square(direct_gain) + w.reflected * square(reflected_gain) - square(w.gain);
    w.certain_information = w.direct * direct_information + w.reflected * reflected_information;
    w.information = w.certain_information - doubt;
    return w;
}

#endif
