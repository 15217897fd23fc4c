#include "support/blas.h"

/* Weak, so that the tools also link with a library that was built without OpenBLAS. */
extern void openblas_set_num_threads(int count) __attribute__((weak));

void blas_use_one_thread(void) {
    if (openblas_set_num_threads)
        openblas_set_num_threads(1);
}
