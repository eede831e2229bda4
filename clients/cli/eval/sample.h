/* The trees that stand for all those in view along a path. */
#pragma once

#include "clients/cli/eval/path.h"
#include "lod/camera/predicted_camera.h"
#include "lod/error/contract.h"

typedef struct sampled_tree {
    uint32_t tree;
    float weight; /* how many trees it stands for */
    sphere bounds;
    bool near; /* at some time in the nearest band, where every tip counts */
} sampled_tree;

typedef struct tree_sample {
    LIST(sampled_tree) trees; /* in the scene's order */
    double joint_ticks;       /* the joints of all trees in view, summed over the ticks */
} tree_sample;

/* Sorts the trees by their nearest approach into rings, and takes up to `per_ring` from each. */
tree_sample sample_trees(const scene *s, const camera_path *path, uint32_t ticks, float rate_hz,
                         uint32_t per_ring);
