/* `wide` is WIDE_LANES floats: 8 with AVX2, 4 in the portable build, or 1. This is the only file that knows
 * the difference. A kernel narrower than LANES goes over each row in several strips. */
#pragma once

#include "sim/kernel/kernel.h"

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define WIDE_INLINE static inline __attribute__((always_inline))

#define WIDE_PASTE(name, lanes) name##_##lanes
#define WIDE_EXPAND(name, lanes) WIDE_PASTE(name, lanes)
#define WIDE_NAME(name) WIDE_EXPAND(name, WIDE_LANES)

void WIDE_NAME(step_wood)(const wood_step *step);
void WIDE_NAME(step_trunks)(const trunk_step *step);
tip_motion WIDE_NAME(survey_level)(const level_survey *survey);
void WIDE_NAME(read_level)(const level_survey *survey, vec3 *bends);
float WIDE_NAME(step_leaves)(const leaf_step *step);
void WIDE_NAME(sum_waves)(const gust_wave *waves, size_t count, const point_row *points_m,
                          point_row *winds_m_s);
void WIDE_NAME(project_cage)(const cage_pass *pass, const four *shifts_m, const four *lags_m, four *forces_n,
                             four *turns);
void WIDE_NAME(project_creases)(const cage_pass *pass, const four *shifts_m, const four *lags_m,
                                four *forces_n);
void WIDE_NAME(resist_cage)(const cage_pass *pass, const four *moves_m, four *forces_n);
void WIDE_NAME(resist_creases)(const cage_pass *pass, const four *moves_m, four *forces_n);
void WIDE_NAME(solve_factor)(const block_factor *f, const four *turns, const four *loads, four *result,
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

#if WIDE_LANES == 8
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

/* Four values for each lane. Lanes meet their parents through these, since a transpose of whole quads is
 * far cheaper than a gather of single floats. */
typedef struct wide4 {
    wide x, y, z, w;
} wide4;

#if WIDE_LANES > 1
#if WIDE_LANES == 8
/* The same pick in each half. Of two vectors of eight, the second's lanes count from 8. */
#define WIDE_HALF(half, i, j, k, l) WIDE_AT(half, i), WIDE_AT(half, j), WIDE_AT(half, k), WIDE_AT(half, l)
#define WIDE_AT(half, lane) ((lane) + (lane) / 4 * 4 + 4 * (half))
#define WIDE_PICK(a, b, ...)                                                                                 \
    __builtin_shufflevector(a, b, WIDE_HALF(0, __VA_ARGS__), WIDE_HALF(1, __VA_ARGS__))
#else
#define WIDE_PICK __builtin_shufflevector
#endif

/* Transposes each group of four lanes. */
WIDE_INLINE wide4 wide4_transpose(wide4 m)
{
    const wide a = WIDE_PICK(m.x, m.y, 0, 4, 1, 5), b = WIDE_PICK(m.z, m.w, 0, 4, 1, 5);
    const wide c = WIDE_PICK(m.x, m.y, 2, 6, 3, 7), d = WIDE_PICK(m.z, m.w, 2, 6, 3, 7);
    return (wide4){WIDE_PICK(a, b, 0, 1, 4, 5), WIDE_PICK(a, b, 2, 3, 6, 7), WIDE_PICK(c, d, 0, 1, 4, 5),
                   WIDE_PICK(c, d, 2, 3, 6, 7)};
}

WIDE_INLINE wide wide_read_quads(quad *const at[WIDE_LANES], int lane, int index)
{
#if WIDE_LANES == 8
    return _mm256_set_m128(*(const four *)(at[lane + 4] + index), *(const four *)(at[lane] + index));
#else
    return *(const four *)(at[lane] + index);
#endif
}

WIDE_INLINE void wide_write_quads(quad *const at[WIDE_LANES], int lane, int index, wide value, bool add)
{
#if WIDE_LANES == 8
    four *upper = (four *)(at[lane + 4] + index);
    const four high = _mm256_extractf128_ps(value, 1), low = _mm256_castps256_ps128(value);
    *upper = add ? *upper + high : high;
#else
    const four low = value;
#endif
    four *lower = (four *)(at[lane] + index);
    *lower = add ? *lower + low : low;
}
#endif

/* Where each lane's run of quads begins. */
typedef struct wide_places {
    quad *at[WIDE_LANES];
} wide_places;

WIDE_INLINE wide_places wide_places_of(const quad *records, size_t quads_each, const int32_t *indices)
{
    wide_places places;
#pragma GCC unroll 8
    for (int lane = 0; lane < WIDE_LANES; lane++)
        places.at[lane] = (quad *)records + quads_each * (size_t)indices[lane];
    return places;
}

WIDE_INLINE wide_places wide_places_from(quad *first, size_t quads_each)
{
    wide_places places;
#pragma GCC unroll 8
    for (int lane = 0; lane < WIDE_LANES; lane++)
        places.at[lane] = first + quads_each * (size_t)lane;
    return places;
}

WIDE_INLINE wide4 wide_gather(const wide_places *from, int index)
{
#if WIDE_LANES == 1
    const quad *q = from->at[0] + index;
    return (wide4){q->v.x, q->v.y, q->v.z, q->w};
#else
    return wide4_transpose((wide4){wide_read_quads(from->at, 0, index), wide_read_quads(from->at, 1, index),
                                   wide_read_quads(from->at, 2, index), wide_read_quads(from->at, 3, index)});
#endif
}

/* With `add`, several lanes may name one place. */
WIDE_INLINE void wide_scatter(const wide_places *to, int index, wide4 value, bool add)
{
#if WIDE_LANES == 1
    quad *q = to->at[0] + index;
    const vec3 v = {value.x, value.y, value.z};
    *q = add ? (quad){vec3_add(q->v, v), q->w + value.w} : (quad){v, value.w};
#else
    const wide4 quads = wide4_transpose(value);
    wide_write_quads(to->at, 0, index, quads.x, add);
    wide_write_quads(to->at, 1, index, quads.y, add);
    wide_write_quads(to->at, 2, index, quads.z, add);
    wide_write_quads(to->at, 3, index, quads.w, add);
#endif
}
