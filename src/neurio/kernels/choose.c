#include "neurio/layers.h"

const layer_kernels *dinekf_choose_kernels(int vector_bits, bool bfloat16) {
#ifdef DINEKF_X86_KERNELS
    __builtin_cpu_init();
    if (vector_bits >= 512 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
        return bfloat16 && __builtin_cpu_supports("avx512bf16") ? &dinekf_kernels_bfloat16
                                                                : &dinekf_kernels_avx512;
    if (vector_bits >= 256 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &dinekf_kernels_avx2;
#endif
    (void)vector_bits, (void)bfloat16;
    return &dinekf_kernels_portable;
}
