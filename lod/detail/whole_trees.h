/* Trees exactly as `sough bake` has them: with nothing pruned, from tick 0. Each is simulated only when it is
 * asked for, and kept in case it is asked for again. A zeroed one is empty. */
#pragma once

#include "lod/detail/tree_lod.h"

typedef struct whole_trees {
    id_map by_tree; /* of tree_lod */
    size_t joints;
    plant_scratch scratch;
} whole_trees;

void whole_trees_clear(whole_trees *all);

/* The pose now, good until the next call. It replays the scene's own wind, so it is only for a forest that
 * has had no edit. It may take as long as simulating the tree for two minutes. */
const pose_source *whole_trees_pose(whole_trees *all, const forecast *fc, uint32_t tree);
