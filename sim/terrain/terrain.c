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

/* Value noise, turned so that the octaves' lattices do not line up. */
typedef struct octave {
    float along, across; /* cells a metre, times the cosine and the sine of its turn */
    float heights_m[LATTICE][LATTICE];
} octave;

struct terrain {
    octave octaves[OCTAVES];
    float origin_m;
    terrain_grid grid; /* with no columns for hills */
    double columns_m, rows_m;
    float heights_m[];
};

terrain *terrain_from_grid(const terrain_grid *grid, const float *heights_m)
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
    random_stream random = random_seeded(seed, 0x68696c6c73);
    float amplitude_m = 0.6f * relief_m, cell_m = spacing_m / 2.5f;
    for (octave *o = t->octaves; o < t->octaves + OCTAVES; o++) {
        const float slope = random_between(&random, -2, 2);
        o->along = 1 / (cell_m * sqrtf(1 + slope * slope));
        o->across = slope * o->along;
        for (int row = 0; row < LATTICE; row++)
            for (int column = 0; column < LATTICE; column++)
                o->heights_m[row][column] = random_between(&random, -amplitude_m, amplitude_m);
        amplitude_m *= OCTAVE_GAIN;
        cell_m /= OCTAVE_SHRINK;
    }
    t->origin_m = terrain_height_m(t, 0, 0);
    return t;
}

/* Returns the eased share of the way from lattice line `*line` to the next. */
static inline float locate(float cells, uint32_t *line)
{
    int32_t below = (int32_t)cells;
    below -= cells < (float)below;
    *line = (uint32_t)below % LATTICE;
    const float share = cells - (float)below;
    return share * share * (3 - 2 * share);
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
    float height_m = 0;
    for (const octave *o = t->octaves; o < t->octaves + OCTAVES; o++) {
        uint32_t column, row;
        const float u = locate(o->along * x_m + o->across * z_m, &column);
        const float v = locate(o->along * z_m - o->across * x_m, &row);
        const float *near = o->heights_m[row], *far = o->heights_m[(row + 1) % LATTICE];
        const uint32_t next = (column + 1) % LATTICE;
        height_m += mixf(mixf(near[column], near[next], u), mixf(far[column], far[next], u), v);
    }
    return height_m - t->origin_m;
}
