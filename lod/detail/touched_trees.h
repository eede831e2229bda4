/* The trees that colliders, grabs and blows have reached. Each is simulated closely while it is pushed, and
 * until it has settled. */
#pragma once

#include "lod/detail/governor.h"
#include "lod/detail/lod_request.h"
#include "sim/rules/reach.h"

typedef struct touched_tree touched_tree;

/* Zero it, and set the first three. */
typedef struct touched_trees {
    world_rules *rules;
    lod_table *lods;
    const governor *governor;
    LIST(touched_tree *) trees;
    LIST(tree_lod *) pushed; /* in this tick, those that have yet to settle */
    LIST(placement) bent;    /* the same, by their places */
} touched_trees;

/* Lets go of every tree. It can still be used afterwards. */
void touched_trees_clear(touched_trees *all);

/* Before the trees step, and after. */
void touched_trees_reach(touched_trees *all);
void touched_trees_finish(touched_trees *all);

/* How a tree that has been pushed is recorded, or NULL. It is then recorded closely for a while. */
const lod_request *touched_trees_query(touched_trees *all, uint32_t tree);
