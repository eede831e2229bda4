/* A model as the kernels read it. A bundle is up to eight branches of one level side by side, one to a lane,
 * and a row is one joint of each. A slot names one joint: its row times LANES, plus its lane. */
#pragma once

#include "proto/pose/skeleton.h"

enum {
    LANES = 8,
    MOST_TRUNK_ROWS = 40, /* that are stepped beside other trees' */
    GROUND_ROWS = 1,      /* row 0 stands for the ground, so that every bundle has parents */
};

#define LANE_ALIGNED _Alignas(LANES * sizeof(float))

typedef struct bundle {
    uint32_t first_row, row_count, lane_count;
    int32_t parent_slot[LANES];
} bundle;

typedef struct joint_row {
    LANE_ALIGNED float offset_m[3][LANES];
    float held_kg_m[3][LANES]; /* times gravity, the torque of the subtree's weight at rest */
    float stiffness_nm[LANES], damping_nms[LANES];
    /* Times the load and gravity, bounds on the stiffness that the subtree's pull gives a segment. */
    float drag_tension_kg[LANES], weight_tension_kg_m[LANES];
    int32_t zone[LANES];
    int32_t joint[LANES]; /* -1 in an empty lane */
    uint32_t fork_cut;    /* the lowest cut at which other bundles hang from this row */
} joint_row;

typedef struct moments_row {
    LANE_ALIGNED float total[LANES];
    float centre[3][LANES];
    float inertia[6][LANES]; /* about the centre: xx, yy, zz, xy, xz, yz */
} moments_row;

typedef struct body_row {
    moments_row mass_kg, drag_kg_m;
    float moment_kg_m[3][LANES]; /* of all the weight that turns with this segment */
} body_row;

/* For measuring a level: the tips that hang from each joint. */
typedef struct tip_row {
    LANE_ALIGNED float lean[3][LANES];
    float sweep[3][LANES];
    float share[LANES];
    float centre_m[3][LANES];
    float swept_m2[LANES]; /* their mean square distance from an axis through the centre */
    int32_t zone[LANES], joint[LANES];
} tip_row;

/* Pruned limbs that feel another zone's wind than the segment of trunk that carries them. */
typedef struct limb_drag {
    int32_t slot;
    uint32_t zone, trunk_zone;
    float drag_kg_m;
    vec3 moment_kg;
} limb_drag;

typedef struct leaf_row {
    LANE_ALIGNED float midrib[3][LANES];
    float face[3][LANES];
    float flutter_hz[LANES];
    float length_m[LANES]; /* 0 in an empty lane */
    int32_t joint[LANES];
} leaf_row;

/* Times gravity, the torque that a joint's spring still holds of wood that has been severed. */
typedef struct relief_row {
    LANE_ALIGNED float kg_m[3][LANES];
} relief_row;

typedef struct lane_layout {
    uint32_t row_count, limb_drag_count;
    uint32_t bundle_end[SKELETON_MAX_LEVELS], row_end[SKELETON_MAX_LEVELS];
    int32_t *slots; /* of each joint */
    bundle *bundles;
    joint_row *rows;
    body_row *own_bodies;
    body_row *lumped_bodies; /* with the pruned levels' mass and drag, for the level at the cut */
    tip_row *tip_rows;
    relief_row *reliefs; /* NULL for a whole tree */
    /* A trunk that is a single chain, copied into every lane. Otherwise NULL. */
    joint_row *trunk_rows;
    body_row *trunk_bodies;
    limb_drag *limb_drags;
    leaf_row *leaf_rows;
    uint32_t *limb_first_row; /* one more than there are limbs */
} lane_layout;

static inline vec3 lanes_get(float (*vectors)[LANES], int lane)
{
    return (vec3){vectors[0][lane], vectors[1][lane], vectors[2][lane]};
}

static inline void lanes_put(float (*vectors)[LANES], int lane, vec3 v)
{
    vectors[0][lane] = v.x;
    vectors[1][lane] = v.y;
    vectors[2][lane] = v.z;
}
