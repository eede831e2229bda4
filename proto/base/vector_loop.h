/* Loops that are compiled twice on x86, whose baseline has half the width and few whole-number operations. A
 * function marked WITH_AVX2 calls the same LOOP as a plain one does, and both give the same bits. */
#pragma once

#include <stdbool.h>

#define LOOP static inline __attribute__((always_inline))

/* MinGW does not align the stack for AVX, so a spilled vector would fault there. */
#if defined(__x86_64__) && !defined(_WIN32)
#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define HAS_AVX2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
#else
#define WITH_AVX2
#define HAS_AVX2() false
#endif
