/* Four floats side by side, which every processor that we run on can work on at once. */
#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

typedef float four __attribute__((vector_size(16)));
typedef int32_t four_flags __attribute__((vector_size(16)));

static inline four four_of(float value)
{
    return (four){value, value, value, value};
}

/* Bit i is set if lane i is true. */
static inline unsigned four_bits(four_flags flags)
{
#ifdef __SSE__
    return (unsigned)_mm_movemask_ps((__m128)flags);
#else
    return (flags[0] & 1) | (flags[1] & 2) | (flags[2] & 4) | (flags[3] & 8);
#endif
}

static inline four four_min(four a, four b)
{
#ifdef __SSE__
    return __builtin_ia32_minps(a, b);
#else
    return (four)(((a < b) & (four_flags)a) | (~(a < b) & (four_flags)b));
#endif
}

static inline four four_max(four a, four b)
{
#ifdef __SSE__
    return __builtin_ia32_maxps(a, b);
#else
    return -four_min(-a, -b);
#endif
}

static inline four four_clamp(four value, four low, four high)
{
    return four_min(four_max(value, low), high);
}

static inline float four_sum(four f)
{
    return (f[0] + f[2]) + (f[1] + f[3]);
}

/* These two need no alignment. */
static inline four four_load(const float *from)
{
    four f;
    memcpy(&f, from, sizeof f);
    return f;
}

static inline void four_store(float *to, four f)
{
    memcpy(to, &f, sizeof f);
}
