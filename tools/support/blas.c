#include "support/blas.h"

#include <cblas.h>

void blas_use_one_thread(void) {
    openblas_set_num_threads(1);
}
