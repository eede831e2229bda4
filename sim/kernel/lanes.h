/* A model as the kernels read it: in rows, with one joint to a lane. A slot names one joint: its row times
 * TREE_LANES, plus its lane.
 *
 * The stem, which is the chain of joints that begins with the first, lies along the first rows in order.
 * Other chains are in bundles. A bundle is chains of one level side by side, and each of its rows is one
 * joint of each.
 */
#pragma once

#include "proto/pose/skeleton.h"

enum {
    LANES = 8,       /* in a row of points, or of a cage's elements */
    TREE_LANES = 16, /* in a row of a tree's joints or leaves */
    GROUND_SLOT = -1,
};

#define LANE_ALIGNED _Alignas(LANES * sizeof(float))
#define TREE_ALIGNED _Alignas(TREE_LANES * sizeof(float))

typedef struct bundle {
    uint32_t first_row, row_count;
    /* If every chain's parent is in the chain's own lane of one row, that row. The bundle is then "aligned",
     * and meets its parents with no shuffling. Otherwise -1. */
    int32_t parent_row;
    int32_t parent_slot[TREE_LANES];
} bundle;

/* Which joints a row holds. */
typedef struct row_roll {
    int32_t joint[TREE_LANES]; /* -1 in an empty lane */
    uint32_t filled;           /* a bit for each lane */
    uint32_t fork_cut;         /* the lowest cut at which a bundle that is not aligned hangs from it */
} row_roll;

typedef enum task_kind {
    TASK_PLACE,
    TASK_FOLD,
    TASK_TWIGS, /* both at once, for a row that carries no other */
} task_kind;

/* A frame is the scratch memory in which a row waits for its children, from its placing to its folding. */
typedef struct row_task {
    uint8_t kind;
    bool has_slots; /* which other bundles or loads use */
    /* Lanes: its own; those of its aligned children; those of its parent's that are folded before it. */
    uint16_t filled, children, elders;
    uint32_t row, frame;
    int32_t parent_frame; /* or, if the parents are in slots, -1 less the number of the row's bundle */
} row_task;

/* The order in which a step takes the rows of the bundles. */
typedef struct schedule {
    row_task *tasks;
    uint32_t task_count;
    uint32_t opening_count; /* the first tasks, which place every row that has slots */
    bool stem_has_slots;
} schedule;

/* Where each joint is. It follows from a model's shape alone. */
typedef struct lane_plan {
    uint32_t row_count, stem_joints, stem_rows;
    uint32_t bundle_end[SKELETON_MAX_LEVELS], row_end[SKELETON_MAX_LEVELS];
    int32_t *slots;      /* of each joint */
    int32_t *next_joint; /* in each joint's chain, or -1 */
    bundle *bundles;
    row_roll *rolls;
    schedule schedules[2][SKELETON_MAX_LEVELS]; /* without loads and with them, for each cut */
} lane_plan;

typedef struct joint_row {
    TREE_ALIGNED float offset_m[3][TREE_LANES];
    /* Times gravity, the torque of the subtree's weight at rest, which has no upward part. */
    float held_x_kg_m[TREE_LANES], held_z_kg_m[TREE_LANES];
    float stiffness_nm[TREE_LANES], damping_nms[TREE_LANES];
    /* Times the load and gravity, bounds on the stiffness that the subtree's pull gives a segment. */
    float drag_tension_kg[TREE_LANES], weight_tension_kg_m[TREE_LANES];
    int32_t zone[TREE_LANES];
} joint_row;

typedef struct moments_row {
    TREE_ALIGNED float total[TREE_LANES];
    float centre[3][TREE_LANES];
    float inertia[6][TREE_LANES]; /* about the centre: xx, yy, zz, xy, xz, yz */
} moments_row;

typedef struct body_row {
    moments_row mass_kg, drag_kg_m;
    float moment_kg_m[3][TREE_LANES]; /* of all the weight that turns with this segment */
} body_row;

/* For measuring a level: the tips that hang from each joint. */
typedef struct tip_row {
    TREE_ALIGNED float lean[3][TREE_LANES];
    float sweep[3][TREE_LANES];
    int32_t zone[TREE_LANES];
    float share[TREE_LANES];
    float centre_m[3][TREE_LANES];
    float swept_m2[TREE_LANES]; /* their mean square distance from an axis through the centre */
} tip_row;

/* Pruned limbs that feel another zone's wind than the segment of trunk that carries them. */
typedef struct limb_drag_row {
    TREE_ALIGNED int32_t zone[TREE_LANES];
    float drag_kg_m[TREE_LANES];
    float moment_kg[3][TREE_LANES];
} limb_drag_row;

typedef struct leaf_row {
    TREE_ALIGNED float midrib[3][TREE_LANES];
    float face[3][TREE_LANES];
    float flutter_hz[TREE_LANES];
    float length_m[TREE_LANES]; /* 0 in an empty lane */
    int32_t joint[TREE_LANES];
    int32_t lane_count; /* the rest are empty */
} leaf_row;

/* Times gravity, the torque that a joint's spring still holds of wood that has been severed. */
typedef struct relief_row {
    TREE_ALIGNED float x_kg_m[TREE_LANES];
    float z_kg_m[TREE_LANES];
} relief_row;

typedef struct lane_layout {
    const lane_plan *plan;
    joint_row *rows;
    body_row *own_bodies;    /* for the levels below the cut */
    body_row *lumped_bodies; /* with the pruned levels' mass and drag, for the level at the cut */
    tip_row *tip_rows;
    relief_row *reliefs; /* NULL for a whole tree */
    limb_drag_row *limb_drags;
    uint32_t *first_limb_drag; /* for each row of level 0, and one more */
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

static inline vec3 tree_lanes_get(float (*vectors)[TREE_LANES], uint32_t lane)
{
    return (vec3){vectors[0][lane], vectors[1][lane], vectors[2][lane]};
}

static inline void tree_lanes_put(float (*vectors)[TREE_LANES], uint32_t lane, vec3 v)
{
    vectors[0][lane] = v.x;
    vectors[1][lane] = v.y;
    vectors[2][lane] = v.z;
}
