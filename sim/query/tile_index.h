/* What reaches into each map tile, indexed for rays when the first needs it. */
#pragma once

#include "sim/geometry/bvh.h"
#include "sim/query/ground.h"
#include "sim/query/outline.h"
#include "sim/query/pose_cache.h"

typedef struct indexed_tree {
    pose_slot *slot;       /* where it was last found */
    uint64_t narrow_batch; /* in which its drums were narrowed to its pose */
    uint32_t first_drum, drum_count;
    placement place;
} indexed_tree;

typedef struct indexed_drum {
    drum shape; /* as it is in the index */
    uint32_t tree, index;
    drum swaying;
} indexed_drum;

/* One tile, with the trees that overhang it. */
typedef struct indexed_tile {
    aabb square;
    ground_patch ground;

    uint64_t planting_key;
    float sway_share, top_m; /* the first is negative until the trees are listed */
    LIST(indexed_tree) trees;
    LIST(indexed_drum) drums;
    bvh drum_index;      /* empty until tile_index_drums() */
    uint64_t drum_batch; /* that it was last indexed for */

    uint64_t debris_batch;
    LIST(const debris_body *) bodies;
    bvh body_index;
} indexed_tile;

typedef struct tile_index {
    const scene *scene;
    float reach_m;      /* of the scene's largest tree */
    outline **outlines; /* for each model, or NULL so far */
    id_map tiles;
    float work; /* adds up until it is cleared */
} tile_index;

tile_index tile_index_open(const scene *s);
void tile_index_close(tile_index *map);

const outline *tile_index_outline(tile_index *map, uint32_t model);

/* The tile, with its trees listed as the view has them. It is borrowed until the next call. */
indexed_tile *tile_index_get(tile_index *map, const query_view *view, int32_t tile_x, int32_t tile_z);

/* With room for any sway. */
void tile_index_drums(indexed_tile *p, tile_index *map);

/* Narrows the drums of a tree to the pose in its slot, which spares the batch's later rays most of it. */
void tile_narrow_drums(indexed_tile *p, tile_index *map, const indexed_tree *tree);

void tile_index_debris(indexed_tile *p, tile_index *map, const debris_field *field);
