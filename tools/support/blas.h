#ifndef DINEKF_TOOLS_BLAS_H
#define DINEKF_TOOLS_BLAS_H

/* The library's products are small, so waking OpenBLAS's threads would cost more than it saves. */
void blas_use_one_thread(void);

#endif
