#include "linalg/lapack.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

static void copy_back(int rows, int columns, const double *packed, double *part, size_t stride) {
    for (size_t i = 0; i < (size_t)rows; i++)
        memcpy(part + i * stride, packed + i * (size_t)columns, (size_t)columns * sizeof *part);
}

void dinekf_map_rows(int rows, int columns, const double *map, double *part, size_t stride,
                     double *work) {
    if (!columns)
        return;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, rows, 1, map, rows, part,
                (int)stride, 0, work, columns);
    copy_back(rows, columns, work, part, stride);
}

void dinekf_map_columns(int rows, int columns, const double *map, double *part, size_t stride,
                        double *work) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, columns, columns, 1, part,
                (int)stride, map, columns, 0, work, columns);
    copy_back(rows, columns, work, part, stride);
}

void dinekf_dense_add_outer(int n, double factor, const double *v, double *lower, size_t stride) {
    cblas_dsyr(CblasRowMajor, CblasLower, n, factor, v, 1, lower, (int)stride);
}

/* The covariance's rows for the measured states, in the pivots' order. */
static void gather_rows(const information_update *u) {
    const size_t n = (size_t)u->n;
    for (size_t k = 0; k < (size_t)u->m; k++) {
        const size_t state = (size_t)u->states[u->pivots[k] - 1];
        double *row = u->rows + k * n;
        memcpy(row, u->covariance + state * u->stride, (state + 1) * sizeof *row);
        for (size_t j = state + 1; j < n; j++)
            row[j] = u->covariance[j * u->stride + state];
    }
}

/* With the information L L', the measurements are as good as L' x with unit noise. Then
 * S = I + L' P L = M M', W = inv(M) L' P, and P loses W' W. A row-major lower triangle is LAPACK's
 * column-major upper one, and LAPACKE's column-major calls do not allocate. */
bool dinekf_information_update(const information_update *u) {
    const int n = u->n, m = u->m, stride = (int)u->stride, root_stride = (int)u->information_stride;
    double *root = u->information;
    lapack_int rank = 0;
    if (LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'U', m, root, root_stride, u->pivots, &rank, -1,
                            u->work) < 0 ||
        rank == 0)
        return false;
    for (int i = rank; i < m; i++)
        memset(root + i * root_stride + rank, 0, (size_t)(i + 1 - rank) * sizeof *root);
    gather_rows(u);
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, m, n, 1, root,
                root_stride, u->rows, n);
    for (int i = 0; i < rank; i++)
        for (int j = 0; j < m; j++)
            u->square[i * m + j] = u->rows[i * n + u->states[u->pivots[j] - 1]];
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, rank, m, 1, root,
                root_stride, u->square, m);
    for (int i = 0; i < rank; i++)
        u->square[i * m + i] += 1;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', rank, u->square, m) != 0)
        return false;
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, rank, n, 1,
                u->square, m, u->rows, n);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, n, rank, -1, u->rows, n, 1, u->covariance,
                stride);

    memset(u->work, 0, (size_t)n * sizeof *u->work);
    for (int i = 0; i < m; i++)
        u->work[u->states[i]] = u->pull[i];
    cblas_dsymv(CblasRowMajor, CblasLower, n, 1, u->covariance, stride, u->work, 1, 0,
                u->correction, 1);
    return true;
}
