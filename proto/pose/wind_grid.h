/* The coarse map of the wind from which trees that are not simulated lean. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "proto/base/vec.h"

typedef struct wind_grid {
    uint64_t tick;
    float x_m, z_m; /* the first node */
    float cell_m;
    uint32_t columns, rows; /* along x and along z; at least 2 each */
    float *winds_m_s;       /* x and z for each node, row by row */
} wind_grid;

/* Bilinear between nodes, and level beyond the edges. */
vec3 wind_grid_sample(const wind_grid *grid, vec3 position_m);

/* Linear between the two grids around `tick`, and level beyond the first and last. `grids` is in order of
 * tick. With none, the air is still. */
vec3 wind_grids_sample(const wind_grid *grids, size_t count, double tick, vec3 position_m);
