#include "linalg/dense.h"

#include <math.h>

/* Gauss-Jordan. A positive definite matrix needs no pivoting, and has only positive pivots. */
bool dinekf_spd_invert(int n, double *matrix, double *log_determinant) {
    *log_determinant = 0;
    for (int k = 0; k < n; k++) {
        double *pivot_row = matrix + k * n;
        const double pivot = pivot_row[k];
        if (!(pivot > 0))
            return false;
        *log_determinant += log(pivot);
        pivot_row[k] = 1;
        for (int j = 0; j < n; j++)
            pivot_row[j] /= pivot;
        for (double *row = matrix; row < matrix + n * n; row += n) {
            if (row == pivot_row)
                continue;
            const double factor = row[k];
            row[k] = 0;
            for (int j = 0; j < n; j++)
                row[j] -= factor * pivot_row[j];
        }
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++)
            matrix[i * n + j] = matrix[j * n + i] = (matrix[i * n + j] + matrix[j * n + i]) / 2;
    return isfinite(*log_determinant);
}

void dinekf_dense_multiply(int n, int columns, const double *a, const double *b, double *out) {
    for (int i = 0; i < n; i++, out += columns) {
        for (int j = 0; j < columns; j++)
            out[j] = 0;
        for (int k = 0; k < n; k++)
            for (int j = 0; j < columns; j++)
                out[j] += a[i * n + k] * b[k * columns + j];
    }
}
