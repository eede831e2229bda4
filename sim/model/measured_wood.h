/* Wood that was measured, from a scan or a mesh, and so keeps its radii, height and volume. */
#pragma once

#include "proto/base/memory.h"
#include "sim/model/shape.h"

/* It need not touch its parent. */
typedef struct wood_piece {
    int32_t parent; /* an earlier piece, or -1 */
    bool is_side;   /* the file says that it does not carry on its parent's axis */
    vec3 base_m, tip_m;
    float base_radius_m, tip_radius_m;
    float volume_m3;
} wood_piece;

typedef LIST(wood_piece) wood;

/* Hangs each piece but the first that has no parent on the nearest earlier one. */
void wood_join(wood *w);

/* A segment for each piece of joined wood, or several for a long one, with gaps bridged by wood that weighs
 * nothing. `segment_of_piece` may be NULL. The caller frees the result with shape_free(). */
tree_shape wood_to_shape(const wood *w, uint32_t *segment_of_piece);

/* Merges runs of segments, and if need be drops the slightest twigs, until there are at most `budget` or only
 * the trunk. Volume, height and leaves are kept. `fineness` is 1, or more to merge less. Fills `moved_to`, if
 * it is not NULL, with the segment that stands for each old one. */
void shape_reduce(tree_shape *shape, uint32_t budget, float fineness, uint32_t *moved_to);

/* Leaves as a species has them. */
typedef struct leafage {
    float area_m2, length_m, width_m;
} leafage;

/* Hangs leaves on the ends of the branches of a shape that has none: that area, if they have room for it. */
void shape_add_leaves(tree_shape *shape, leafage wanted, uint64_t seed);
