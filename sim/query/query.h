/* Rays and spheres against a whole forest: trees, debris, ground and static meshes. A forest_query keeps what
 * it has posed, so one thread at a time may use it; give each worker its own. */
#pragma once

#include "proto/base/memory.h"
#include "sim/debris/debris.h"
#include "sim/query/posed_tree.h"
#include "sim/scene/scene.h"

/* Rays and radii are cut to these. */
#define QUERY_MAX_REACH_M 2000.0f
#define QUERY_MAX_RADIUS_M 64.0f

/* That one ray or sphere may be tried against, since that cannot be done a little at a time. */
enum {
    QUERY_MAX_TRIANGLES = 200000
};

typedef struct forest_query forest_query;

/* The forest as one batch sees it. All is borrowed for the call, and callbacks run on the caller's thread. */
typedef struct query_view {
    void *context;
    uint32_t kinds; /* the HIT_BIT() of each kind that counts */

    /* Fills `out`, which is zeroed but for `bends`: that has room for every joint, unset. */
    void (*pose)(void *context, const placement *tree, tree_pose *out);
    /* Asked once a batch for each tree reached. The tree is posed again only if the answer has changed. */
    uint64_t (*pose_key)(void *context, const placement *tree);

    /* No point of a tree is further from its rest than this share of its distance from the tree's foot, */
    float sway_share;
    const placement *bent; /* except in these few, which are held, pushed or blasted */
    size_t bent_count;
    /* or in the tiles for which this is true, where force fields blow. May be NULL. */
    bool (*is_blown)(void *context, int32_t tile_x, int32_t tile_z);

    /* The trees planted in a tile since the scene was loaded, and whether a tree is gone. Either may be NULL.
     * The answers are kept until `planting_key` changes. */
    size_t (*planted)(void *context, int32_t tile_x, int32_t tile_z, const placement **trees);
    bool (*is_removed)(void *context, uint64_t tree);
    uint64_t planting_key;

    const debris_field *debris;  /* or NULL */
    const static_meshes *meshes; /* or NULL */

    bool leaves_dim; /* as in a tree_filter */
} query_view;

/* Borrows `s`. It keeps up to `most_posed` trees, at 100 to 400 kB each, within `most_bytes`. A lidar of 100
 * m reaches 500. */
forest_query *forest_query_new(const scene *s, size_t most_posed, size_t most_bytes);
void forest_query_free(forest_query *q);

/* Paints every model's leaf mask now, which the first query to reach the model would otherwise wait for. */
void forest_query_paint_masks(forest_query *q);

typedef struct tree_to_try {
    placement place;
    float distance_m;
} tree_to_try;

/* How far a cast or an overlap has got, so that it can stop and go on after others have run. Zero it to
 * begin. */
typedef struct query_progress {
    float most_work; /* set by the caller: a call stops soon after this, but always makes some progress */
    float work;      /* that the last call did */
    bool met_too_many_triangles; /* so it has ended, with no answer */

    bool has_begun; /* the overlap, or the next ray */
    size_t rays_done;
    tile_key tile;
    float from_m;            /* along the ray, to that tile */
    bool is_among_trees;     /* of that tile, whose ground and debris it has tried */
    id_map tried_trees;      /* by that ray */
    LIST(tree_to_try) trees; /* that the overlap is yet to try, nearest last */
    LIST(uint64_t) bodies;   /* likewise; or that the ray has been tried against */
    size_t kept, total;      /* of the overlap's hits */
} query_progress;

void query_progress_free(query_progress *p);

/* Each returns false if it has stopped, and is then called again with the same arguments but for the view. */

/* Sets hits[i] to the first thing along rays[i]. A ray that is not finite hits nothing. Neighbouring rays
 * are fastest side by side. */
bool forest_query_cast(forest_query *q, const query_view *view, const ray *rays, size_t count,
                       query_hit *hits, query_progress *p);

/* Each segment, leaf, body and mesh that a sphere touches, and the ground, with the point nearest to its
 * centre. Writes the nearest `capacity`, nearest first, and counts all in `p->total`. */
bool forest_query_overlap(forest_query *q, const query_view *view, sphere ball, query_hit *hits,
                          size_t capacity, query_progress *p);
