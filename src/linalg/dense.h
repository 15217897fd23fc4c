/* Small row-major matrices of any size, in double and with no BLAS. */
#ifndef DINEKF_LINALG_DENSE_H
#define DINEKF_LINALG_DENSE_H

#include <stdbool.h>

/* Inverts a symmetric matrix in place. False unless it is positive definite. */
bool dinekf_spd_invert(int n, double *matrix, double *log_determinant);

/* out (n x columns) = a (n x n) b (n x columns) */
void dinekf_dense_multiply(int n, int columns, const double *a, const double *b, double *out);

#endif
