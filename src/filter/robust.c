#include "filter/robust.h"

/* The extra path of a reflection indoors, in metres. */
#define REFLECTION_MEAN REAL(0.45)
#define REFLECTION_SIGMA REAL(0.33)

static real normal_density(real error, real inverse_variance) {
    const real exponent = error * error * inverse_variance / 2;
    return exponent > 60 ? 0 : real_exp(-exponent) * real_sqrt(inverse_variance / (2 * REAL_PI));
}

weighing dinekf_weigh(real residual, real predicted_variance, const error_model *model) {
    const real variance = predicted_variance + model->white + model->lasting;
    const real effective = predicted_variance + effective_variance(model);
    const real direct_information = 1 / effective;
    const real direct =
        (1 - model->reflected_share - model->gross_share) * normal_density(residual, 1 / variance);
    if (model->gross_share == 0)
        return (weighing){
            residual * direct_information, direct_information, 1, 0, variance, direct_information,
            direct + REAL(1e-30)};

    const real mean = model->either_sign && residual < 0 ? -REFLECTION_MEAN : REFLECTION_MEAN;
    const real excess = residual - mean, spread = square(REFLECTION_SIGMA);
    const real reflected =
        model->reflected_share > 0
            ? model->reflected_share * normal_density(excess, 1 / (variance + spread))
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
    w.information = w.direct * direct_information + w.reflected * reflected_information - doubt;
    return w;
}
