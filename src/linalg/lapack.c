#include "linalg/lapack.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

/* Column-major, because LAPACKE's row-major calls allocate. Symmetry makes that the same. */
bool dinekf_spd_invert(int n, double *matrix, double *log_determinant) {
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, matrix, n) != 0)
        return false;
    *log_determinant = 0;
    for (int i = 0; i < n; i++)
        *log_determinant += 2 * log(matrix[i * n + i]);
    if (LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', n, matrix, n) != 0)
        return false;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++)
            matrix[i * n + j] = matrix[j * n + i];
    return isfinite(*log_determinant);
}

void dinekf_dense_multiply(int n, int columns, const double *a, const double *b, double *out) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, columns, n, 1, a, n, b, columns, 0,
                out, columns);
}
