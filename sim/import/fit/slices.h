/* The centre lines of an island of wood. It is sliced at even distances, over its surface, from where it
 * begins; beyond a fork the slices fall apart, and each part is a branch. */
#pragma once

#include "sim/import/fit/islands.h"

typedef struct slicer {
    const island_set *set;
    uint32_t *first_neighbour, *neighbours; /* of each point, once for each triangle on their edge */
    float *distances_m;
    uint32_t *links, *slice_of_root;
    uint32_t *piece_of_point; /* the result, beside the wood */
    float spacing_m;
} slicer;

/* Where an island begins: the points whose `distances_m` are finite. */
typedef struct slice_start {
    vec3 centre_m;
    float radius_m; /* 0 if it is not known */
    bool on_ground; /* then each stem begins below its first slice */
} slice_start;

slicer slicer_open(const island_set *set, float spacing_m);
void slicer_close(slicer *s);

/* Adds the island's pieces to `out`. Those that begin it have no parent. */
void slicer_trace(slicer *s, const island *i, slice_start start, wood *out);
