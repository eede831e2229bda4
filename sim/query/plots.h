/* What reaches into each map tile, indexed for rays when the first needs it. */
#pragma once

#include "sim/debris/bvh.h"
#include "sim/query/ground.h"
#include "sim/query/outline.h"
#include "sim/query/pose_cache.h"

typedef struct plot_tree {
    placement place;
    pose_slot *slot; /* where it was last found */
} plot_tree;

typedef struct plot_drum {
    drum shape;
    uint32_t tree;
} plot_drum;

/* One tile, with the trees that overhang it. */
typedef struct plot {
    aabb square;
    ground_patch ground;

    uint64_t planting_key;
    float sway_share, top_m; /* the first is negative until the trees are listed */
    LIST(plot_tree) trees;
    LIST(plot_drum) drums;
    bvh drum_index; /* empty until plot_index_drums() */

    uint64_t debris_batch;
    LIST(const debris_body *) bodies;
    bvh body_index;
} plot;

typedef struct plot_map {
    const scene *scene;
    float reach_m;      /* of the scene's largest tree */
    outline **outlines; /* for each model, or NULL so far */
    id_map plots;
} plot_map;

plot_map plot_map_open(const scene *s);
void plot_map_close(plot_map *map);

const outline *plot_map_outline(plot_map *map, uint32_t model);

/* The plot, with its trees listed as the view has them. It is borrowed until the next call. */
plot *plot_map_get(plot_map *map, const query_view *view, int32_t tile_x, int32_t tile_z);

void plot_index_drums(plot *p);
void plot_index_debris(plot *p, const debris_field *field);
