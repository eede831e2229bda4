/* A bounding volume hierarchy with four children to a node. Its boxes are apart from its links, so that many
 * poses of one thing can share the links. */
#pragma once

#include "proto/base/four.h"
#include "sim/geometry/geometry.h"

typedef struct bvh_boxes {
    four sides_m[6]; /* the children's low x, y and z, then their high ones */
} bvh_boxes;

typedef struct bvh_links {
    int32_t children[4]; /* a later node; the complement of an item's index; or 0 for none */
} bvh_links;

/* A zeroed one is empty. */
typedef struct bvh {
    uint32_t node_count;
    bvh_links *links;
    bvh_boxes *boxes;
    uint32_t *homes; /* of each node, then of each item: four times the node above, plus which child it is */
} bvh;

/* The caller frees the result with bvh_free(). */
bvh bvh_build(const aabb *items, uint32_t count);
void bvh_free(bvh *tree);

/* Sets the boxes for items that have moved. An item may be AABB_EMPTY. */
void bvh_refit(bvh *tree, const aabb *items);

/* Gives one item a new box, which should be within its present one. A walk or a search may be under way. */
void bvh_shrink(bvh *tree, uint32_t item, aabb box);

enum {
    BVH_MAX_DEPTH = 40,
    BVH_STACK = 3 * BVH_MAX_DEPTH + 4,
};

/* The items whose boxes a ray crosses, roughly from near to far. */
typedef struct bvh_walk {
    const bvh *tree;
    four origin_m[3], per_m[3];
    int near_side[3], far_side[3], depth;
    int32_t waiting[BVH_STACK];
    float entry_m[BVH_STACK];
} bvh_walk;

static inline void bvh_walk_start(bvh_walk *walk, const bvh *tree, vec3 origin_m, vec3 direction)
{
    const four from_m = {origin_m.x, origin_m.y, origin_m.z, 0},
               toward = {direction.x, direction.y, direction.z, 1};
    const four per_m = four_max(four_min(1 / toward, four_of(1e20f)), four_of(-1e20f));
    const unsigned backward = four_bits(per_m < 0);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const int flip = 3 * (int)(backward >> axis & 1);
        walk->origin_m[axis] = four_of(from_m[axis]);
        walk->per_m[axis] = four_of(per_m[axis]);
        walk->near_side[axis] = axis + flip;
        walk->far_side[axis] = axis + 3 - flip;
    }
    walk->tree = tree;
    walk->depth = tree->node_count > 0;
    walk->waiting[0] = 0;
    walk->entry_m[0] = 0;
}

/* The next item that the ray enters within `reach_m`, which may shrink from call to call, or -1. */
static inline __attribute__((always_inline)) int32_t bvh_walk_next(bvh_walk *walk, float reach_m)
{
    int depth = walk->depth;
    while (depth > 0) {
        if (walk->entry_m[--depth] > reach_m)
            continue;
        int32_t at = walk->waiting[depth];
        while (at >= 0) {
            const four *sides_m = walk->tree->boxes[at].sides_m;
            const int32_t *children = walk->tree->links[at].children;
            __builtin_prefetch(children);
            four enter_m = {0}, leave_m = four_of(reach_m);
#pragma GCC unroll 3
            for (int axis = 0; axis < 3; axis++) {
                const four origin_m = walk->origin_m[axis], per_m = walk->per_m[axis];
                enter_m = four_max(enter_m, (sides_m[walk->near_side[axis]] - origin_m) * per_m);
                leave_m = four_min(leave_m, (sides_m[walk->far_side[axis]] - origin_m) * per_m);
            }
            unsigned crossed = four_bits(enter_m <= leave_m);
            if (!crossed)
                break;
            /* Go on into the nearest child, and leave the others waiting. */
            int nearest = __builtin_ctz(crossed);
            while (crossed &= crossed - 1) {
                const int other = __builtin_ctz(crossed);
                const int further = enter_m[other] < enter_m[nearest] ? nearest : other;
                nearest ^= other ^ further;
                walk->waiting[depth] = children[further];
                walk->entry_m[depth++] = enter_m[further];
            }
            at = children[nearest];
        }
        if (at < 0) {
            walk->depth = depth;
            return ~at;
        }
    }
    walk->depth = 0;
    return -1;
}

/* The items whose boxes overlap a finite box. */
typedef struct bvh_search {
    const bvh *tree;
    aabb within;
    int depth;
    int32_t waiting[BVH_STACK];
} bvh_search;

void bvh_search_start(bvh_search *search, const bvh *tree, aabb within);

/* The next item, or -1. */
int32_t bvh_search_next(bvh_search *search);
