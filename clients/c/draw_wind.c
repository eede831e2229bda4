#include "clients/c/draw_wind.h"

#include "proto/base/prefetch.h"

static wind_sampler blend_of(const wind_grid *a, const wind_grid *b, float share_of_a)
{
    prefetch_all(a->winds_m_s, 2 * sizeof(float) * a->columns * a->rows);
    prefetch_all(b->winds_m_s, 2 * sizeof(float) * b->columns * b->rows);
    const four last_node = {(float)(a->columns - 1), (float)(a->rows - 1), (float)(b->columns - 1),
                            (float)(b->rows - 1)};
    return (wind_sampler){{a->x_m, a->z_m, b->x_m, b->z_m},
                          1 / (four){a->cell_m, a->cell_m, b->cell_m, b->cell_m},
                          last_node,
                          last_node - 1,
                          {share_of_a, share_of_a, 1 - share_of_a, 1 - share_of_a},
                          {a->winds_m_s, b->winds_m_s},
                          {2 * (size_t)a->columns, 2 * (size_t)b->columns}};
}

wind_sampler wind_sampler_at(const wind_grid *grids, size_t count, double tick)
{
    static const float calm_m_s[4] = {0};
    if (count == 0)
        return (wind_sampler){.winds_m_s = {calm_m_s, calm_m_s}};
    const wind_grid *next = grids;
    while (next + 1 < grids + count && (double)next->tick < tick)
        next++;
    if (next == grids || (double)next->tick <= tick)
        return blend_of(next, next, 1);
    return blend_of(next, next - 1,
                    (float)((tick - (double)next[-1].tick) / (double)(next->tick - next[-1].tick)));
}
