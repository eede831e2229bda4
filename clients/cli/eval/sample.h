/* The trees that stand for all those in view along a path, and the tips that stand for a tree. */
#pragma once

#include "clients/cli/eval/path.h"

enum {
    BANDS = 4
};

static inline int band_at(float distance_m)
{
    return (distance_m >= 20) + (distance_m >= 50) + (distance_m >= 150);
}

typedef struct sampled_tree {
    uint32_t tree;
    float weight; /* how many trees it stands for */
    sphere bounds;
    bool near; /* at some time in the nearest band, where every tip counts */
} sampled_tree;

typedef struct tree_sample {
    LIST(sampled_tree) trees; /* in the scene's order */
    /* Joints in view, summed over the ticks: of all trees, and of those sampled. */
    double joint_ticks, sampled_joint_ticks;
} tree_sample;

/* Sorts the trees by their nearest approach into rings, and takes up to `per_ring` from each. */
tree_sample sample_trees(const scene *s, const camera_path *path, uint32_t ticks, float rate_hz,
                         uint32_t per_ring);

/* The picture's edges and its far end. */
typedef struct frustum {
    vec3 eye_m, outward[4];
    float depth_m;
} frustum;

frustum frustum_of(const camera *c);
bool frustum_touches(const frustum *f, sphere ball);

/* Some of a model's tips, with only the joints that lead to them. */
typedef struct tip_sample {
    skeleton skeleton;
    uint32_t *joints; /* each one's number in the model */
    uint32_t tip_count, *tips;
} tip_sample;

tip_sample sample_tips(const tree_model *model, uint32_t most);
void tip_sample_free(tip_sample *t);
