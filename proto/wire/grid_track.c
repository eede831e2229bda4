#include "proto/wire/grid_track.h"

#include "proto/base/vector_loop.h"

/* As a complex number. */
typedef struct phase {
    float cosine, sine;
} phase;

static phase phase_of(float cycles)
{
    return (phase){cosf((float)(2 * PI) * cycles), sinf((float)(2 * PI) * cycles)};
}

LOOP phase turned(phase a, phase by)
{
    return (phase){a.cosine * by.cosine - a.sine * by.sine, a.sine * by.cosine + a.cosine * by.sine};
}

/* A node's phase is its column's plus its row's. So each row is a sum of two that are worked out once. */
LOOP void add_wave(const wind_grid *layout, const float cycles[2], const float wave[GRID_WAVE_VALUES],
                   float *restrict winds_m_s)
{
    float first[2 * GRID_MOST_SIDE], quarter_on[2 * GRID_MOST_SIDE];
    const phase a_column = phase_of(cycles[0]), a_row = phase_of(cycles[1]);
    const size_t width = 2 * (size_t)layout->columns;
    phase at = {1, 0};
    for (size_t i = 0; i < width; i += 2, at = turned(at, a_column))
        for (size_t axis = 0; axis < 2; axis++) {
            first[i + axis] = wave[axis] * at.cosine + wave[2 + axis] * at.sine;
            quarter_on[i + axis] = wave[2 + axis] * at.cosine - wave[axis] * at.sine;
        }
    at = (phase){1, 0};
    for (uint32_t row = 0; row < layout->rows; row++, winds_m_s += width, at = turned(at, a_row))
        for (size_t i = 0; i < width; i++)
            winds_m_s[i] += at.cosine * first[i] + at.sine * quarter_on[i];
}

LOOP void add_waves(const grid_form *form, const float *waves, float *winds_m_s)
{
    for (size_t i = 0; i < form->wave_count; i++)
        add_wave(&form->layout, form->wave_cycles[i], waves + GRID_WAVE_VALUES * i, winds_m_s);
}

WITH_AVX2 static void add_waves_avx2(const grid_form *form, const float *waves, float *winds_m_s)
{
    add_waves(form, waves, winds_m_s);
}

void grid_track_winds(const grid_form *form, const float *values, float *winds_m_s)
{
    const size_t count = grid_value_count(&form->layout);
    if (form->is_uneven)
        memcpy(winds_m_s, values, count * sizeof *values);
    else
        for (size_t i = 0; i < count; i += 2)
            memcpy(winds_m_s + i, values, 2 * sizeof *values);
    const float *waves = values + (form->is_uneven ? count : 2);
    if (HAS_AVX2())
        add_waves_avx2(form, waves, winds_m_s);
    else
        add_waves(form, waves, winds_m_s);
}
