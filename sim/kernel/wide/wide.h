/* `wide` is WIDE_LANES floats: 16 with AVX-512, 8 with AVX2, 4 in the portable build, or 1. Only this file,
 * shuffle.h and waves.c know the difference. A kernel that is narrower than a row goes over it in
 * several strips. */
#pragma once

#include "sim/kernel/kernel.h"

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* A file may ask for a width of its own. */
#ifndef WIDE_LANES
#define WIDE_LANES KERNEL_LANES
#endif

#define WIDE_INLINE static inline __attribute__((always_inline))

#define WIDE_PASTE(name, lanes) name##_##lanes
#define WIDE_EXPAND(name, lanes) WIDE_PASTE(name, lanes)
#define WIDE_NAME(name) WIDE_EXPAND(name, KERNEL_LANES)

/* A cage's rows have LANES elements, so the widest kernel uses the next one's loops for them. */
#if KERNEL_LANES == 16
#define SOFT_NAME(name) WIDE_PASTE(name, 8)
#else
#define SOFT_NAME WIDE_NAME
#endif

void WIDE_NAME(step_wood)(const wood_step *steps, int count, void *scratch);
tip_motion WIDE_NAME(survey_level)(const level_survey *survey);
void WIDE_NAME(read_level)(const level_survey *survey, vec3 *bends);
void WIDE_NAME(read_bends)(const bend_reading *reading, vec3 *bends);
float WIDE_NAME(step_leaves)(const leaf_step *step);
void WIDE_NAME(sum_waves)(const gust_wave *waves, size_t count, const point_row *points_m,
                          point_row *winds_m_s);
void SOFT_NAME(project_cage)(const cage_pass *pass, const four *shifts_m, const four *lags_m, four *forces_n,
                             four *turns);
void SOFT_NAME(project_creases)(const cage_pass *pass, const four *shifts_m, const four *lags_m,
                                four *forces_n);
void SOFT_NAME(resist_cage)(const cage_pass *pass, const four *moves_m, four *forces_n);
void SOFT_NAME(resist_creases)(const cage_pass *pass, const four *moves_m, four *forces_n);
void SOFT_NAME(solve_factor)(const block_factor *f, const four *turns, const four *loads, four *result,
                             four *work);

#if WIDE_LANES == 1
typedef float wide;
#define WIDE_LANE(v, lane) (v)
#else
typedef float wide __attribute__((vector_size(4 * WIDE_LANES)));
#define WIDE_LANE(v, lane) ((v)[lane])
#endif

WIDE_INLINE wide wide_of(float value)
{
    return value - (wide){0};
}

WIDE_INLINE wide wide_load(const float *lanes)
{
    return *(const wide *)lanes;
}

WIDE_INLINE void wide_store(float *lanes, wide value)
{
    *(wide *)lanes = value;
}

/* Copies a struct of nothing but wides. An assignment may go through memory a few bytes at a time. */
#define WIDE_COPY(to, from) wide_copy((wide *)&(to), (const wide *)&(from), WIDES_IN(to))
#define WIDES_IN(value) (sizeof(value) / (WIDE_LANES * sizeof(float)))

WIDE_INLINE void wide_copy(wide *to, const wide *from, size_t count)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

#if WIDE_LANES == 16
#define wide_sqrt _mm512_sqrt_ps
#define wide_min _mm512_min_ps
#define wide_max _mm512_max_ps
#elif WIDE_LANES == 8
#define wide_sqrt _mm256_sqrt_ps
#define wide_min _mm256_min_ps
#define wide_max _mm256_max_ps
#elif WIDE_LANES == 4 && defined(__SSE2__)
#define wide_sqrt _mm_sqrt_ps
#define wide_min _mm_min_ps
#define wide_max _mm_max_ps
#elif WIDE_LANES == 4 && defined(__aarch64__)
#define wide_sqrt vsqrtq_f32
#define wide_min vminq_f32
#define wide_max vmaxq_f32
#else
WIDE_INLINE wide wide_sqrt(wide v)
{
    for (int lane = 0; lane < WIDE_LANES; lane++)
        WIDE_LANE(v, lane) = sqrtf(WIDE_LANE(v, lane));
    return v;
}

WIDE_INLINE wide wide_min(wide a, wide b)
{
    for (int lane = 0; lane < WIDE_LANES; lane++)
        WIDE_LANE(a, lane) = minf(WIDE_LANE(a, lane), WIDE_LANE(b, lane));
    return a;
}

WIDE_INLINE wide wide_max(wide a, wide b)
{
    return -wide_min(-a, -b);
}
#endif

WIDE_INLINE bool wide_any_above(wide a, wide b)
{
#if WIDE_LANES == 16
    return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ);
#elif WIDE_LANES == 8
    return _mm256_movemask_ps((wide)(a > b));
#elif WIDE_LANES == 4 && defined(__SSE2__)
    return _mm_movemask_ps((wide)(a > b));
#else
    bool any = false;
    for (int lane = 0; lane < WIDE_LANES; lane++)
        any |= WIDE_LANE(a, lane) > WIDE_LANE(b, lane);
    return any;
#endif
}

WIDE_INLINE float wide_sum(wide v)
{
    float sum = 0;
    for (int lane = 0; lane < WIDE_LANES; lane++)
        sum += WIDE_LANE(v, lane);
    return sum;
}

WIDE_INLINE float wide_largest(wide v)
{
    float largest = -INFINITY;
    for (int lane = 0; lane < WIDE_LANES; lane++)
        largest = maxf(largest, WIDE_LANE(v, lane));
    return largest;
}

/* sin(2 pi cycles), within 0.001, for fewer than four million cycles. */
WIDE_INLINE wide wide_sine(wide cycles)
{
    const float rounder = 0x1.8p23f;
    const wide x = cycles - ((cycles + rounder) - rounder), x2 = x * x;
    return x * (0.25f - x2) * (25.13274f + x2 * (-64.419f + x2 * 58.10f));
}
