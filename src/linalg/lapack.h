/* The host's dense back end, in double. Matrices are row-major, and none of these allocates. */
#ifndef DINEKF_LINALG_LAPACK_H
#define DINEKF_LINALG_LAPACK_H

#include <stdbool.h>
#include <stddef.h>

/* In place, on part of a larger matrix: part <- map part, and part <- part map'. `work` holds as
 * many numbers as the part. */
void dinekf_map_rows(int rows, int columns, const double *map, double *part, size_t stride,
                     double *work);
void dinekf_map_columns(int rows, int columns, const double *map, double *part, size_t stride,
                        double *work);

/* Adds factor v v' to a lower triangle. */
void dinekf_dense_add_outer(int n, double factor, const double *v, double *lower, size_t stride);

/* A Kalman update with information H' inv(R) H and pull H' inv(R) r on m of n states. Both
 * matrices are lower triangles, and either may be singular. */
typedef struct {
    int n, m;
    double *covariance;
    size_t stride;
    const int *states;   /* the m measured ones */
    double *information; /* overwritten */
    size_t information_stride;
    const double *pull;
    double *correction;           /* n */
    double *rows, *square, *work; /* m x n, m x m and n numbers */
    int *pivots;                  /* m */
} information_update;

/* False, with the covariance as it was, if the numbers are not those of a covariance. */
bool dinekf_information_update(const information_update *u);

#endif
