/* The separate parts of a tree's surface, each judged to be wood or foliage. */
#pragma once

#include "sim/import/fit/surface.h"
#include "sim/model/measured_wood.h"

typedef struct island {
    uint32_t first_triangle, triangle_count, first_point, point_count; /* in the set's two lists */
    float area_m2, low_m, high_m;
    vec3 centre_m;
    bool is_foliage;
} island;

typedef struct island_set {
    surface surface;
    uint32_t count;
    island *islands;
    uint32_t *triangles, *points; /* island by island */
    uint32_t top_point;           /* of its wood, or of foliage that stands well above all of that */
    bool has_hidden_wood;         /* the latter */
    uint32_t *vertex_of_point;    /* one of the asset's that is there */
} island_set;

/* Foliage is what has a leaf's material or name, or is a flat card, or a blob far thicker than a branch. */
island_set islands_find(asset *a);
void islands_free(island_set *set);

/* Whether foliage is small enough to be one leaf. */
bool islands_is_card(const island *i, float height_m);

/* Gives `shape` a leaf for each card, or for each triangle of a large island, on the segment of its points.
 */
void islands_add_leaves(const island_set *set, const uint32_t *segment_of_point, tree_shape *shape);
