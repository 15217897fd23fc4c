/* The host's back end for the network's products, in float. Matrices are packed and row-major. */
#ifndef DINEKF_LINALG_BLAS_H
#define DINEKF_LINALG_BLAS_H

/* out (rows x columns) += a (rows x depth) b (depth x columns) */
void dinekf_add_product(int rows, int columns, int depth, const float *a, const float *b,
                        float *out);

#endif
