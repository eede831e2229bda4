#include "proto/pose/wind_grid.h"

static vec3 node_wind(const wind_grid *grid, uint32_t column, uint32_t row)
{
    const float *node = grid->winds_m_s + 2 * ((size_t)row * grid->columns + column);
    return (vec3){node[0], 0, node[1]};
}

vec3 wind_grid_sample(const wind_grid *grid, vec3 position_m)
{
    const float x = clampf((position_m.x - grid->x_m) / grid->cell_m, 0, (float)(grid->columns - 1));
    const float z = clampf((position_m.z - grid->z_m) / grid->cell_m, 0, (float)(grid->rows - 1));
    const uint32_t column = (uint32_t)minf(x, (float)(grid->columns - 2));
    const uint32_t row = (uint32_t)minf(z, (float)(grid->rows - 2));
    const float across = x - (float)column;
    return vec3_mix(vec3_mix(node_wind(grid, column, row), node_wind(grid, column + 1, row), across),
                    vec3_mix(node_wind(grid, column, row + 1), node_wind(grid, column + 1, row + 1), across),
                    z - (float)row);
}

vec3 wind_grids_sample(const wind_grid *grids, size_t count, double tick, vec3 position_m)
{
    if (count == 0)
        return VEC3_ZERO;
    size_t next = 0;
    while (next + 1 < count && (double)grids[next].tick < tick)
        next++;
    const vec3 after_m_s = wind_grid_sample(&grids[next], position_m);
    if (next == 0 || (double)grids[next].tick <= tick)
        return after_m_s;
    const wind_grid *before = &grids[next - 1];
    const double share = (tick - (double)before->tick) / (double)(grids[next].tick - before->tick);
    return vec3_mix(wind_grid_sample(before, position_m), after_m_s, (float)share);
}
