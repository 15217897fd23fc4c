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
    real direct, reflected;  /* posterior probabilities */
    real variance;           /* of a direct measurement's innovation */
    real direct_information; /* what it would bring if it were surely direct */
    real density;            /* of the residual */
} weighing;

weighing dinekf_weigh(real residual, real predicted_variance, const error_model *model);

/* The white noise that carries no more information, at any frequency, than the real noise. */
static inline real effective_variance(const error_model *model) {
    return model->white + model->lasting * model->repeats;
}

#endif
