/* What a reader hands over to be made into a model: wood and leaves at rest, and what they are made of. */
#pragma once

#include "proto/pose/skeleton.h"

typedef struct shape_segment {
    int32_t parent; /* an earlier segment, or -1 for the ground */
    uint32_t level; /* the parent's or one more, and below SKELETON_MAX_LEVELS */
    vec3 base_m, tip_m;
    float base_radius_m, tip_radius_m;
} shape_segment;

/* Its frame is that of a skeleton_leaf. */
typedef struct shape_leaf {
    uint32_t segment;
    vec3 position_m;
    quat rotation;
    float length_m, width_m;
} shape_leaf;

typedef struct tree_shape {
    uint32_t segment_count, leaf_count;
    shape_segment *segments;
    shape_leaf *leaves;
} tree_shape;

typedef struct tree_traits {
    float youngs_modulus_pa, density_kg_m3;
    float damping_ratio; /* of the first sway, in still air */
    float stiffness_scale[SKELETON_MAX_LEVELS], damping_scale[SKELETON_MAX_LEVELS];
    float leaf_kg_m2, leaf_drag; /* mass and drag coefficient, both on length times width */
    float flutter_hz;
    skeleton_air air;
} tree_traits;

/* A broadleaf in leaf, of typical green wood. */
static inline tree_traits tree_default_traits(void)
{
    return (tree_traits){
        .youngs_modulus_pa = 9e9f,
        .density_kg_m3 = 800,
        .damping_ratio = 0.086f,
        .stiffness_scale = {1, 1, 1, 1, 1, 1, 1, 1},
        .damping_scale = {1, 1, 1, 1, 1, 1, 1, 1},
        .leaf_kg_m2 = 0.15f,
        .leaf_drag = 0.2f,
        .flutter_hz = 4,
        .air = {.streamline_m_s = 12, .leaf_yield_m_s = 5, .flutter_onset_m_s = 1, .flutter_rad = 0.6f},
    };
}
