/* What a reader hands over to be made into a model: wood and leaves at rest, and what they are made of. */
#pragma once

#include "proto/pose/skeleton.h"

#define GRAVITY_M_S2 9.81f
#define BREAST_HEIGHT_M 1.3f

typedef struct shape_segment {
    int32_t parent; /* an earlier segment, or -1 for the ground */
    uint32_t level; /* the parent's or one more, and below SKELETON_MAX_LEVELS */
    vec3 base_m, tip_m;
    float base_radius_m, tip_radius_m;
    /* Its volume and its stiffness, over those of a solid cone of these radii. 0 stands for 1. */
    float solidity, stiffness;
} shape_segment;

/* Its frame is that of a skeleton_leaf. */
typedef struct shape_leaf {
    uint32_t segment;
    vec3 position_m;
    quat rotation;
    float length_m, width_m;
    float flutter_hz, flutter_phase; /* 0 to draw them at random */
} shape_leaf;

typedef struct tree_shape {
    uint32_t segment_count, leaf_count;
    shape_segment *segments;
    shape_leaf *leaves;
    bool has_unit_rotations; /* a model's own, which scaling to length 1 again could change in the last bit */
} tree_shape;

#define SHAPE_SHORTEST_SHARE 1e-4f /* of a tree's height, for a segment of measured wood */

static inline float shape_factor(float given)
{
    return given > 0 ? given : 1;
}

static inline float shape_length_m(const shape_segment *s)
{
    return vec3_distance(s->base_m, s->tip_m);
}

static inline float shape_volume_m3(const shape_segment *s)
{
    const float r0 = s->base_radius_m, r1 = s->tip_radius_m;
    return (float)PI / 3 * shape_length_m(s) * (r0 * r0 + r0 * r1 + r1 * r1) * shape_factor(s->solidity);
}

static inline bool shape_continues(const shape_segment *parent, const shape_segment *child)
{
    return child->level == parent->level && vec3_distance(child->base_m, parent->tip_m) < 1e-6f;
}

/* Moves the tip of a segment that is too short. */
static inline void shape_lengthen(shape_segment *s, float shortest_m)
{
    if (shape_length_m(s) < shortest_m)
        s->tip_m = vec3_add_scaled(s->base_m, vec3_unit(vec3_sub(s->tip_m, s->base_m), VEC3_UP), shortest_m);
}

float shape_height_m(const tree_shape *shape);

/* Of all its stems, just above their flare. */
float shape_trunk_section_m2(const tree_shape *shape);

/* A copy, which the caller frees. */
tree_shape shape_scaled(const tree_shape *shape, float factor);
void shape_free(tree_shape *shape);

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
