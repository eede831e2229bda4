/* The turbulence at a row of points. */
#include "sim/kernel/wide/algebra.h"

typedef struct wide_wave {
    wide3 cycles_m;
    wide phase_cycles;
    wide3 amplitude_m_s;
} wide_wave;

WIDE_INLINE wide3 add_wave(wide3 sum, wide_wave wave, wide3 at)
{
    return add_scaled(sum, wave.amplitude_m_s,
                      wide_sine(wave.phase_cycles + at.y * wave.cycles_m.y + at.x * wave.cycles_m.x +
                                at.z * wave.cycles_m.z));
}

#if WIDE_LANES == 16
/* A vector holds the row twice, and takes two waves at once. */
enum {
    WAVE_FLOATS = sizeof(gust_wave) / sizeof(float)
};

#define BOTH_AT(group, index)                                                                                \
    PAIR_AT(group, index), PAIR_AT(group, index), PAIR_AT(group, index), PAIR_AT(group, index)
#define PAIR_AT(group, index) ((index) + (group) / 2 * WAVE_FLOATS)
#define BOTH(floats, index) WIDE_SHUFFLE(floats, floats, BOTH_AT, index)

/* With a `count` of 1, the second wave is still. */
WIDE_INLINE wide_wave load_waves(const gust_wave *waves, size_t count)
{
    const wide f = _mm512_maskz_loadu_ps((__mmask16)((1u << count * WAVE_FLOATS) - 1), waves);
    return (wide_wave){
        {BOTH(f, 0), BOTH(f, 1), BOTH(f, 2)}, BOTH(f, 3), {BOTH(f, 4), BOTH(f, 5), BOTH(f, 6)}};
}

WIDE_INLINE wide load_twice(const float *lanes)
{
    return _mm512_broadcast_f32x8(_mm256_load_ps(lanes));
}

WIDE_INLINE void store_halves_summed(float *lanes, wide v)
{
    _mm256_store_ps(lanes, _mm512_castps512_ps256(v) + _mm512_extractf32x8_ps(v, 1));
}

void WIDE_NAME(sum_waves)(const gust_wave *waves, size_t count, const point_row *points_m,
                          point_row *winds_m_s)
{
    const wide3 at = {load_twice(points_m->xyz[0]), load_twice(points_m->xyz[1]),
                      load_twice(points_m->xyz[2])};
    wide3 sum = {0};
    for (size_t i = 0; i + 1 < count; i += 2)
        sum = add_wave(sum, load_waves(waves + i, 2), at);
    if (count % 2)
        sum = add_wave(sum, load_waves(waves + count - 1, 1), at);
    store_halves_summed(winds_m_s->xyz[0], sum.x);
    store_halves_summed(winds_m_s->xyz[1], sum.y);
    store_halves_summed(winds_m_s->xyz[2], sum.z);
}
#else
WIDE_INLINE wide3 wide3_of_vec3(vec3 v)
{
    return (wide3){wide_of(v.x), wide_of(v.y), wide_of(v.z)};
}

void WIDE_NAME(sum_waves)(const gust_wave *waves, size_t count, const point_row *points_m,
                          point_row *winds_m_s)
{
    for (int lane = 0; lane < LANES; lane += WIDE_LANES) {
        const wide3 at = wide3_load(points_m->xyz, lane);
        wide3 sum = {0};
        for (const gust_wave *wave = waves; wave < waves + count; wave++)
            sum = add_wave(sum,
                           (wide_wave){wide3_of_vec3(wave->cycles_m), wide_of(wave->phase_cycles),
                                       wide3_of_vec3(wave->amplitude_m_s)},
                           at);
        wide3_store(winds_m_s->xyz, lane, sum);
    }
}
#endif
