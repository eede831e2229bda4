#include "sim/kernel/kernel.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

extern const kernel kernel_table_16, kernel_table_8, kernel_table_4, kernel_table_1;

const kernel *kernel_of(kernel_kind kind)
{
    if (kind == KERNEL_PORTABLE || kind == KERNEL_ONE_LANE)
        return kind == KERNEL_PORTABLE ? &kernel_table_4 : &kernel_table_1;
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return NULL;
    if (kind == KERNEL_AVX2)
        return &kernel_table_8;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq"))
        return &kernel_table_16;
#endif
    return NULL;
}

const kernel *kernel_fastest(void)
{
    kernel_kind kind = 0;
    while (!kernel_of(kind))
        kind++;
    return kernel_of(kind);
}

uint64_t kernel_flush_denormals(void)
{
    uint64_t saved = 0;
#if defined(__x86_64__)
    const unsigned flush_inputs_and_results = 0x8040;
    saved = _mm_getcsr();
    _mm_setcsr((unsigned)saved | flush_inputs_and_results);
#elif defined(__aarch64__)
    const uint64_t flush_to_zero = 1u << 24;
    __asm__ volatile("mrs %0, fpcr" : "=r"(saved));
    __asm__ volatile("msr fpcr, %0" : : "r"(saved | flush_to_zero));
#endif
    return saved;
}

void kernel_restore_denormals(uint64_t saved)
{
#if defined(__x86_64__)
    _mm_setcsr((unsigned)saved);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(saved));
#else
    (void)saved;
#endif
}
