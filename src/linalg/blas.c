#include "linalg/blas.h"

#include <cblas.h>

void dinekf_add_product(int rows, int columns, int depth, const float *a, const float *b,
                        float *out) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, depth, 1, a, depth, b,
                columns, 1, out, columns);
}
