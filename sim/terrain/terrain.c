#include "sim/terrain/terrain.h"

#include <string.h>

#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "proto/base/vec.h"

enum {
    OCTAVES = 3,
    LATTICE = 64, /* cells before an octave repeats; the octaves' periods differ, so their sum never does */
};

#define OCTAVE_GAIN 0.36f
#define OCTAVE_SHRINK 2.37f

/* One lane for each octave, and one to spare. */
typedef float octave_floats __attribute__((vector_size(16)));
typedef int32_t octave_ints __attribute__((vector_size(16)));

/* Hills are octaves of value noise, turned so that their lattices do not line up. */
struct terrain {
    octave_floats along, across; /* cells a metre, times the cosine and the sine of the turn */
    /* The last row and column repeat the first, so that a cell's corners need no wrapping. */
    float lattices_m[OCTAVES][LATTICE + 1][LATTICE + 1];
    float origin_m, relief_m, spacing_m;
    terrain_grid grid; /* with no columns for hills */
    double columns_m, rows_m;
    float heights_m[];
};

terrain *terrain_from_grid(const terrain_grid *grid, const void *heights_m)
{
    const size_t size = sizeof(float) * grid->columns * grid->rows;
    terrain *t = memory_new(1, sizeof *t + size);
    t->grid = *grid;
    t->columns_m = (grid->columns - 1) / fmax(grid->east_m - grid->west_m, 1e-9);
    t->rows_m = (grid->rows - 1) / fmax(grid->south_m - grid->north_m, 1e-9);
    memcpy(t->heights_m, heights_m, size);
    return t;
}

const terrain_grid *terrain_grid_of(const terrain *t)
{
    return t && t->grid.columns ? &t->grid : NULL;
}

terrain_source terrain_source_of(const terrain *t)
{
    return (terrain_source){t->grid.columns ? t->heights_m : NULL, t->relief_m, t->spacing_m};
}

static float grid_height_m(const terrain *t, float x_m, float z_m)
{
    const terrain_grid *g = &t->grid;
    const float u = clampf((float)((x_m - g->west_m) * t->columns_m), 0, (float)(g->columns - 1));
    const float v = clampf((float)((z_m - g->north_m) * t->rows_m), 0, (float)(g->rows - 1));
    const size_t column = (size_t)u, row = (size_t)v, next = column + (column + 1 < g->columns);
    const float *near = t->heights_m + row * g->columns, *far = near + (row + 1 < g->rows ? g->columns : 0);
    const float across = u - (float)column;
    return mixf(mixf(near[column], near[next], across), mixf(far[column], far[next], across), v - (float)row);
}

terrain *terrain_hills(uint64_t seed, float relief_m, float spacing_m)
{
    terrain *t = NEW(terrain, 1);
    t->relief_m = relief_m;
    t->spacing_m = spacing_m;
    random_stream random = random_seeded(seed, 0x68696c6c73);
    float amplitude_m = 0.6f * relief_m, cell_m = spacing_m / 2.5f;
    for (int octave = 0; octave < OCTAVES; octave++) {
        const float slope = random_between(&random, -2, 2);
        t->along[octave] = 1 / (cell_m * sqrtf(1 + slope * slope));
        t->across[octave] = slope * t->along[octave];
        float(*lattice_m)[LATTICE + 1] = t->lattices_m[octave];
        for (int row = 0; row < LATTICE; row++) {
            for (int column = 0; column < LATTICE; column++)
                lattice_m[row][column] = random_between(&random, -amplitude_m, amplitude_m);
            lattice_m[row][LATTICE] = lattice_m[row][0];
        }
        memcpy(lattice_m[LATTICE], lattice_m[0], sizeof *lattice_m);
        amplitude_m *= OCTAVE_GAIN;
        cell_m /= OCTAVE_SHRINK;
    }
    t->origin_m = terrain_height_m(t, 0, 0);
    return t;
}

/* Returns the eased share of the way from lattice line `*line` to the next. */
static inline octave_floats locate(octave_floats cells, octave_ints *line)
{
    octave_ints below = __builtin_convertvector(cells, octave_ints);
    below += cells < __builtin_convertvector(below, octave_floats); /* true is -1 */
    *line = below & (LATTICE - 1);
    const octave_floats share = cells - __builtin_convertvector(below, octave_floats);
    return share * share * (3 - 2 * share);
}

/* Between each corner and the next in its row. */
static inline octave_floats mix_along(const float *const corners[OCTAVES], size_t offset, octave_floats share)
{
    const octave_floats from = {corners[0][offset], corners[1][offset], corners[2][offset]};
    const octave_floats to = {corners[0][offset + 1], corners[1][offset + 1], corners[2][offset + 1]};
    return from + (to - from) * share;
}

float terrain_height_m(const terrain *t, float x_m, float z_m)
{
    if (!t)
        return 0;
    /* Also turns a NaN into a place. */
    x_m = clampf(x_m, -1e7f, 1e7f);
    z_m = clampf(z_m, -1e7f, 1e7f);
    if (t->grid.columns)
        return grid_height_m(t, x_m, z_m);
    octave_ints column, row;
    const octave_floats u = locate(t->along * x_m + t->across * z_m, &column);
    const octave_floats v = locate(t->along * z_m - t->across * x_m, &row);
    const octave_ints at = row * (LATTICE + 1) + column;
    const float *const corners[OCTAVES] = {(const float *)t->lattices_m[0] + at[0],
                                           (const float *)t->lattices_m[1] + at[1],
                                           (const float *)t->lattices_m[2] + at[2]};
    const octave_floats near = mix_along(corners, 0, u), far = mix_along(corners, LATTICE + 1, u);
    const octave_floats heights_m = near + (far - near) * v;
    return 0.0f + heights_m[0] + heights_m[1] + heights_m[2] - t->origin_m;
}
