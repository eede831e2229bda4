/* Trees that are simulated only because a query has reached them. They follow the wind's past to whatever
 * tick is asked about, and are kept for a while in case more queries follow. */
#pragma once

#include "lod/detail/tree_lod.h"
#include "proto/base/id_map.h"
#include "proto/base/queue.h"

/* A zeroed one is empty. */
typedef struct queried_trees {
    id_map by_tree;
    linked_queue by_age; /* the longest unasked first */
    size_t joints;       /* that they simulate */
    plant_scratch scratch;
} queried_trees;

void queried_trees_close(queried_trees *all);

/* Drops those that no query has reached lately. */
void queried_trees_sweep(queried_trees *all, const weather *w);
void queried_trees_forget_tree(queried_trees *all, uint32_t tree);

typedef struct pose_request {
    float accuracy_m;    /* wanted, and then had */
    float catch_up_work; /* that may be spent on it, and then what is left */
    float work;          /* that it took in all */
} pose_request;

/* A tree's pose at a tick of the last second or so. The result is good until the next call, and has detail 0
 * if a lean is enough, or is all that can be afforded. */
const pose_source *queried_trees_pose(queried_trees *all, const forecast *fc, uint32_t tree, uint64_t tick,
                                      pose_request *request);
