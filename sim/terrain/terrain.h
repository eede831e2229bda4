/* The ground. A NULL terrain is flat. */
#pragma once

#include <stdint.h>

typedef struct terrain terrain;

/* Endless rolling hills, at height 0 at the origin. `relief_m` is about the rise from a valley to a top, and
 * `spacing_m` the distance between tops. Release with memory_free(). */
terrain *terrain_hills(uint64_t seed, float relief_m, float spacing_m);

/* Where a grid's outermost samples are. */
typedef struct terrain_grid {
    uint32_t columns, rows;
    double west_m, north_m, east_m, south_m; /* as x and z */
} terrain_grid;

/* Copies the heights: floats, which need not be aligned, row by row from the north. Beyond them the ground is
 * level with their edge. Release with memory_free(). */
terrain *terrain_from_grid(const terrain_grid *grid, const void *heights_m);

/* NULL unless it was made from one. */
const terrain_grid *terrain_grid_of(const terrain *t);

/* What it was made from. */
typedef struct terrain_source {
    const float *heights_m; /* of its grid, or NULL for hills */
    float relief_m, spacing_m;
} terrain_source;

terrain_source terrain_source_of(const terrain *t);

float terrain_height_m(const terrain *t, float x_m, float z_m);
