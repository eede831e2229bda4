/* The wind grid at a render time, made ready to be sampled at thousands of trees. It gives what
 * wind_grids_sample() does. */
#pragma once

#include "proto/base/four.h"
#include "proto/pose/wind_grid.h"

/* The lanes are x and z in one grid, and then in the other that is blended with it. */
typedef struct wind_sampler {
    four origin_m, per_m, last_node, last_cell, shares;
    const float *winds_m_s[2];
    size_t row_values[2];
} wind_sampler;

/* Borrows the grids' winds. */
wind_sampler wind_sampler_at(const wind_grid *grids, size_t count, double tick);

/* The wind on the low and the high x side of a cell, `down` of the way across it in z. */
static inline four wind_sampler_sides(const wind_sampler *w, int grid, int column, int row, float down)
{
    const float *node = w->winds_m_s[grid] + (size_t)row * w->row_values[grid] + 2 * (size_t)column;
    const four near = four_load(node), far = four_load(node + w->row_values[grid]);
    return near + (far - near) * down;
}

/* The first two lanes are the wind's x and z. */
static inline four wind_sampler_sample(const wind_sampler *w, vec3 position_m)
{
    const four place_m = {position_m.x, position_m.z, position_m.x, position_m.z};
    const four at = four_clamp((place_m - w->origin_m) * w->per_m, four_of(0), w->last_node);
    const four_flags cell = __builtin_convertvector(four_min(at, w->last_cell), four_flags);
    const four within = at - __builtin_convertvector(cell, four);
    const four a = wind_sampler_sides(w, 0, cell[0], cell[1], within[1]),
               b = wind_sampler_sides(w, 1, cell[2], cell[3], within[3]);
    const four low = {a[0], a[1], b[0], b[1]}, high = {a[2], a[3], b[2], b[3]};
    const four each = w->shares * (low + (high - low) * (four){within[0], within[0], within[2], within[2]});
    return each + (four){each[2], each[3], each[2], each[3]};
}
