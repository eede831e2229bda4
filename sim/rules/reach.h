/* Which trees the colliders, grabs and blows reach in a tick. Each client has a share of the work that this
 * takes. */
#pragma once

#include "sim/rules/state.h"

/* So that there is a limit to their number even where there is none to their work. */
#define REACH_MOST_TREES 1024.0f

/* Whoever simulates the trees. */
typedef struct tree_simulator {
    void *context;
    float sway_share; /* of its height, the most that the weather moves a tree */
    /* The most that pushes may have moved it besides. */
    float (*pushed_m)(void *context, uint32_t tree);
    /* Has it simulated up to `cut` in this tick. `client` is 0 for a blow. */
    touch *(*wake)(void *context, uint32_t tree, int cut, uint64_t client);
    /* What a tree that has been woken adds to the tick, with a collider or with NULL for a grab. */
    float (*charge)(void *context, uint32_t tree, const solid *collider);
} tree_simulator;

/* Before the trees step: gives each the colliders, grabs and blows that reach it. Clients share `most_work`.
 */
void rules_reach_trees(world_rules *r, const tree_simulator *trees, float most_work);

/* After a reached tree has stepped: returns its forces to the colliders, and reports wood that broke. */
void rules_take_touch(world_rules *r, uint32_t tree, touch *done);
