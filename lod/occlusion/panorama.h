/* A coarse picture of everything around one eye. Each cell holds the share of its directions that nothing has
 * yet blocked. */
#pragma once

#include <stddef.h>

#include "proto/base/vec.h"

enum {
    PANORAMA_COLUMNS = 128,
    PANORAMA_ROWS = 48,      /* finest at the horizon, where they are 1.4 degrees */
    PANORAMA_BLOCK_ROWS = 8, /* that are read at once, so each column has as many to spare */
};

/* At the horizon. */
#define PANORAMA_CELL_SR (2 * (float)PI / PANORAMA_COLUMNS * 1.2f / PANORAMA_ROWS)

typedef struct panorama {
    float clear[PANORAMA_COLUMNS][PANORAMA_ROWS + PANORAMA_BLOCK_ROWS];
} panorama;

/* In cells. Its columns may run past either end of the panorama, and then wrap round. */
typedef struct patch {
    float left, right, low, high;
} patch;

/* The column of a direction over the ground, to within a fiftieth of a cell or so. */
static inline float panorama_column(float x, float z)
{
    const float small = minf(fabsf(x), fabsf(z)) / (maxf(fabsf(x), fabsf(z)) + 1e-20f);
    float turns = small * (0.125f + 0.04345f * (1 - small));
    turns = fabsf(z) > fabsf(x) ? 0.25f - turns : turns;
    turns = x < 0 ? 0.5f - turns : turns;
    return PANORAMA_COLUMNS * (z < 0 ? 1 - turns : turns);
}

/* The row of a point that is `up_m` above the eye and `out_m` from it over the ground. */
static inline float panorama_row(float up_m, float out_m)
{
    return 0.5f * PANORAMA_ROWS * (1 + 0.9999f * up_m / (fabsf(up_m) + 0.6f * maxf(out_m, 0) + 1e-9f));
}

/* The patch that holds an upright cylinder. Its foot is given from the eye. */
patch patch_of_cylinder(vec3 foot_m, float radius_m, float height_m);

void panorama_open_all(panorama *p);

/* The share of a patch that is clear. */
float panorama_mean(const panorama *p, const patch *within);

float panorama_clearest_column(const panorama *p, const patch *within); /* by its mean within the patch */
void panorama_dim(panorama *p, const patch *within, float opacity);

/* The lowest row of a column in which at least this share is clear, or PANORAMA_ROWS. */
int panorama_lowest_clear_row(const panorama *p, int column, float least_share);

/* Blocks all of one column below a row, which need not be whole. */
void panorama_block_below(panorama *p, int column, float row);
