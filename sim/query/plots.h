/* What reaches into each map tile, indexed for rays when the first needs it. */
#pragma once

#include "sim/geometry/bvh.h"
#include "sim/query/ground.h"
#include "sim/query/outline.h"
#include "sim/query/pose_cache.h"

typedef struct plot_tree {
    pose_slot *slot;       /* where it was last found */
    uint64_t narrow_batch; /* in which its drums were narrowed to its pose */
    uint32_t first_drum, drum_count;
    placement place;
} plot_tree;

typedef struct plot_drum {
    drum shape; /* as it is in the index */
    uint32_t tree, index;
    drum swaying;
} plot_drum;

/* One tile, with the trees that overhang it. */
typedef struct plot {
    aabb square;
    ground_patch ground;

    uint64_t planting_key;
    float sway_share, top_m; /* the first is negative until the trees are listed */
    LIST(plot_tree) trees;
    LIST(plot_drum) drums;
    bvh drum_index;      /* empty until plot_index_drums() */
    uint64_t drum_batch; /* that it was last indexed for */

    uint64_t debris_batch;
    LIST(const debris_body *) bodies;
    bvh body_index;
} plot;

typedef struct plot_map {
    const scene *scene;
    float reach_m;      /* of the scene's largest tree */
    outline **outlines; /* for each model, or NULL so far */
    id_map plots;
    float work; /* adds up until it is cleared */
} plot_map;

plot_map plot_map_open(const scene *s);
void plot_map_close(plot_map *map);

const outline *plot_map_outline(plot_map *map, uint32_t model);

/* The plot, with its trees listed as the view has them. It is borrowed until the next call. */
plot *plot_map_get(plot_map *map, const query_view *view, int32_t tile_x, int32_t tile_z);

/* With room for any sway. */
void plot_index_drums(plot *p, plot_map *map);

/* Narrows the drums of a tree to the pose in its slot, which spares the batch's later rays most of it. */
void plot_narrow_drums(plot *p, plot_map *map, const plot_tree *tree);

void plot_index_debris(plot *p, plot_map *map, const debris_field *field);
