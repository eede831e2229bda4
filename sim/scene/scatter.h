/* Trees strewn over a rectangle, one to each cell of a staggered, wavy lattice. A tree's place is a function
 * of its number, so a forest is never held twice. */
#pragma once

#include "proto/base/random.h"
#include "proto/pose/skeleton.h"

/* Saved worlds name trees by id, so any change to where trees fall needs a new version. */
#define SCATTER_VERSION 1

typedef struct scatter {
    uint64_t seed;
    float centre_x_m, centre_z_m, width_m, depth_m;
    float clearing_m; /* radius of the open ground at the centre */
    uint32_t count;   /* before the clearing is cut */
    uint32_t kind_count;
    placement *kinds; /* each tree takes the model, scale and exposure of one, at random */
} scatter;

typedef struct scatter_cursor {
    const scatter *stand;
    uint32_t rows, row, column, columns;
    float cell_width_m, cell_depth_m, stagger;
    random_stream random;
} scatter_cursor;

typedef struct scatter_spot {
    float x_m, z_m;
    uint64_t luck; /* random bits of its own */
} scatter_spot;

scatter_cursor scatter_begin(const scatter *stand);

/* Returns false after the last. */
bool scatter_next(scatter_cursor *cursor, scatter_spot *spot);

/* Writes the tree for a spot, at height 0 and without an id. */
void scatter_place(const scatter *stand, const scatter_spot *spot, placement *tree);

/* Whether a place is inside the rectangle and outside the clearing. */
bool scatter_covers(const scatter *stand, float x_m, float z_m);
