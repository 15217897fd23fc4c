#include "filter/joint/hedge.h"

/* The filter is seldom better than this against the rough estimate. Where it claims to be, the
 * rough one has usually noticed a fault that the filter has taken for signal. */
#define LEAST_VARIANCE_RATIO REAL(0.08)
#define UNSIGHTED_TIME REAL(0.7) /* s */

/* Rough poses come without correlations, so their sigmas add. */
void dinekf_rough_summary(const rough_pose *reference, const rough_pose *own, real speed,
                          summary *out) {
    const se23 back = dinekf_pose_inverse(&reference->nav.pose);
    *out = (summary){.nav = own->nav};
    out->nav.pose = se23_compose(&back, &own->nav.pose);
    const real turn = real_sqrt(reference->rotation_variance),
               swing = turn * vec3_norm(out->nav.pose.position);
    const real sigmas[3] = {real_sqrt(own->rotation_variance) + turn, 2 * speed,
                            real_sqrt(own->position_variance) +
                                real_sqrt(reference->position_variance) + swing};
    for (int i = 0; own != reference && i < POSE_STATES; i++)
        out->covariance.at[i][i] = square(sigmas[i / 3]);
}

/* Mixes the three states from `first`, and returns the rough estimate's share. The shares are even
 * when the filter's variance is `even_ratio` times the other's. */
static real mix(summary *filtered, const summary *rough, int first, vec3 apart, real even_ratio) {
    const real own = mat3_trace(summary_block(filtered, first, first)),
               other = mat3_trace(summary_block(rough, first, first));
    const real odds = square(own / (even_ratio * other)), share = odds / (1 + odds);
    const real floor = real_max(LEAST_VARIANCE_RATIO * other - own, 0) / 3,
               kept = real_sqrt(1 - share);
    real gap[3];
    vec3_put(apart, gap);
    for (int i = 0; i < POSE_STATES; i++)
        for (int j = first; j < first + 3; j++) {
            filtered->covariance.at[i][j] *= kept;
            filtered->covariance.at[j][i] *= kept;
        }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            filtered->covariance.at[first + i][first + j] +=
                share * rough->covariance.at[first + i][first + j] +
                share * (1 - share) * (gap[i] * gap[j]) + (i == j ? floor : 0);
    return share;
}

void dinekf_hedge(summary *filtered, const summary *rough, real unsighted) {
    /* On ranges alone the filter holds far better, since it knows which directions they leave open.
     */
    const real discount = 1 + square(real_min(unsighted, 10) / UNSIGHTED_TIME);
    const se23_tangent apart = dinekf_navigation_difference(&filtered->nav, &rough->nav);
    se23 *pose = &filtered->nav.pose;
    pose->position =
        vec3_add_scaled(pose->position, apart.position,
                        mix(filtered, rough, STATE_POSITION, apart.position, REAL(0.4) * discount));
    pose->rotation =
        mat3_mul(so3_exp(vec3_scale(apart.rotation, mix(filtered, rough, STATE_ROTATION,
                                                        apart.rotation, REAL(1.5) * discount))),
                 pose->rotation);
}
