/* Slow, obvious dense algebra for tests to compare against. Row-major. */
#ifndef DINEKF_TESTS_DENSE_H
#define DINEKF_TESTS_DENSE_H

#include <stddef.h>

#include "support/random.h"

enum { DENSE_MOST = 40 }; /* rows or columns */

void dense_identity(size_t n, double *out);

/* out (rows x columns) = a (rows x inner) b (inner x columns); out may be a or b. */
void dense_multiply(size_t rows, size_t inner, size_t columns, const double *a, const double *b,
                    double *out);

/* out (rows x rows) = a (rows x n) m (n x n) a'; out may be m. */
void dense_congruence(size_t rows, size_t n, const double *a, const double *m, double *out);
void dense_exponential(size_t n, const double *a, double *out);
void dense_inverse(size_t n, const double *a, double *out);
double dense_least_eigenvalue(size_t n, const double *symmetric);
void dense_random_covariance(random_source *random, size_t n, double sigma, double *out);

#endif
