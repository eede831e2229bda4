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

/* A tree that is in view at some time. */
typedef struct exposure {
    float nearest_m;
    uint32_t ticks;
} exposure;

/* One for each of the scene's trees. The caller frees the array. */
exposure *sample_expose(const scene *s, const camera_path *path, uint32_t ticks, float rate_hz);

/* Sorts the trees by their nearest approach into rings, and takes up to `per_ring` from each. If `pixels` has
 * how much of the picture each tree covers, it takes about that many in proportion to it, and half as many
 * again regardless of it. */
tree_sample sample_trees(const scene *s, const exposure *exposures, const float *pixels, uint32_t per_ring);
