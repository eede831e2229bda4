/* What rays and spheres share of a forest_query. */
#pragma once

#include "sim/cost/work.h"
#include "sim/query/tile_index.h"

struct forest_query {
    tile_index map;
    pose_cache poses;
    uint64_t visit;       /* counts rays and spheres */
    LIST(uint64_t) tried; /* the trees that the present ray has been, in this call */
};

/* Starts a call. */
void query_begin(forest_query *q);

static inline float query_work(const forest_query *q)
{
    return q->map.work + q->poses.work;
}

static inline bool query_wants(const query_view *view, hit_kind kind)
{
    return view->kinds & HIT_BIT(kind);
}

static inline tree_filter query_tree_filter(const query_view *view)
{
    return (tree_filter){.wood = query_wants(view, HIT_WOOD),
                         .leaves = query_wants(view, HIT_LEAF),
                         .leaves_dim = view->leaves_dim};
}

/* Whether a point is close enough to the scene for tiles to be counted to it. */
static inline bool query_is_in_world(vec3 point_m)
{
    return vec3_length(point_m) <= 10 * SCENE_REACH_M;
}

/* The posed tree, or NULL if the present ray or sphere has been tried against it. `*slot` is a guess. */
static inline posed_tree *query_first_visit(forest_query *q, const query_view *view, const placement *tree,
                                            pose_slot **slot)
{
    if (!pose_slot_holds(*slot, &q->poses, tree->id))
        *slot = pose_cache_get(&q->poses, view, tree);
    if ((*slot)->visit == q->visit)
        return NULL;
    (*slot)->visit = q->visit;
    return (*slot)->posed;
}

/* All that a tree can reach, however it is bent. */
sphere query_bent_bounds(forest_query *q, const placement *tree);

/* A body is its model at rest, less the joints that are not in it. These go to that frame and come back. */
tree_filter query_body_filter(const debris_body *b);
vec3 query_into_body(const debris_body *b, vec3 point_m);
query_hit query_hit_on_body(const debris_body *b, query_hit in_model);
