#include "dense.h"

#include <lapacke.h>

#include "harness.h"

typedef double matrix[DENSE_MOST * DENSE_MOST];

void dense_identity(size_t n, double *out) {
    for (size_t i = 0; i < n * n; i++)
        out[i] = i % (n + 1) == 0;
}

void dense_multiply(size_t rows, size_t inner, size_t columns, const double *a, const double *b,
                    double *out) {
    matrix product;
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++) {
            long double sum = 0;
            for (size_t k = 0; k < inner; k++)
                sum += (long double)a[i * inner + k] * (long double)b[k * columns + j];
            product[i * columns + j] = (double)sum;
        }
    memcpy(out, product, rows * columns * sizeof *out);
}

void dense_congruence(size_t rows, size_t n, const double *a, const double *m, double *out) {
    matrix left = {0}, transposed = {0};
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < n; j++)
            transposed[j * rows + i] = a[i * n + j];
    dense_multiply(rows, n, n, a, m, left);
    dense_multiply(rows, n, rows, left, transposed, out);
}

/* The Taylor series of exp(a / 4), squared twice. */
void dense_exponential(size_t n, const double *a, double *out) {
    matrix term = {0};
    dense_identity(n, term);
    dense_identity(n, out);
    for (int order = 1; order < 30; order++) {
        dense_multiply(n, n, n, term, a, term);
        for (size_t i = 0; i < n * n; i++) {
            term[i] /= 4 * order;
            out[i] += term[i];
        }
    }
    dense_multiply(n, n, n, out, out, out);
    dense_multiply(n, n, n, out, out, out);
}

void dense_inverse(size_t n, const double *a, double *out) {
    matrix factors;
    lapack_int pivots[DENSE_MOST];
    const lapack_int size = (lapack_int)n;
    memcpy(factors, a, n * n * sizeof *a);
    dense_identity(n, out);
    REQUIRE(LAPACKE_dgesv(LAPACK_ROW_MAJOR, size, size, factors, size, pivots, out, size) == 0,
            "singular matrix");
}

double dense_least_eigenvalue(size_t n, const double *symmetric) {
    matrix copy;
    double values[DENSE_MOST];
    const lapack_int size = (lapack_int)n;
    memcpy(copy, symmetric, n * n * sizeof *copy);
    REQUIRE(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'U', size, copy, size, values) == 0,
            "no eigenvalues");
    return values[0];
}

void dense_random_covariance(random_source *random, size_t n, double sigma, double *out) {
    matrix root = {0};
    for (size_t i = 0; i < n * n; i++)
        root[i] = random_normal(random, sigma / sqrt((double)n));
    dense_identity(n, out);
    dense_congruence(n, n, root, out, out);
    for (size_t i = 0; i < n; i++)
        out[i * n + i] += 0.05 * sigma * sigma;
}
