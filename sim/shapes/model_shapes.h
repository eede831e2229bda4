/* A model's shapes, with what the daemon needs to find their weights in a simulated tree. They are constant,
 * and shared by the model's trees. docs/solver.md has the method. */
#pragma once

#include "proto/pose/shapes.h"
#include "sim/model/model.h"
#include "sim/shapes/rows.h"

enum {
    TRAINING_WINDS = 3,
    INFERRED_CUTS = 3,           /* from the trunk up; above these, pruned levels only lean */
    LEADING_SHAPES = 6,          /* of a group, from which its pruned levels are inferred */
    WHOLE_CROWN = SKELETON_ZONES /* in place of a zone: the mean of them all */
};

/* A pose is read as one vector: each group's bends in turn, each times how far it moves the tips. */
typedef struct shape_group {
    uint32_t first, width;
    uint16_t widths[SKELETON_MAX_LEVELS]; /* of its joints up to each level */
    uint32_t zone;
    int32_t leading[LEADING_SHAPES]; /* its first local shapes, or -1 */
} shape_group;

/* A local shape's weight is `scale` times its row's product with the group's part of that vector. */
typedef struct shape_reader {
    uint32_t group, first_value;
    float scale;
} shape_reader;

typedef struct model_shapes {
    const tree_model *model;
    uint32_t users;
    shape_basis basis;

    shape_group *groups;
    uint32_t trunk_group_count, trunk_width, width; /* the last two of the vector */
    uint32_t *places;                               /* of each joint in it */
    float *levers_m;                                /* three for each joint, and zeros to a row's width */

    shape_reader *readers; /* for each local shape of each set */
    int16_t *reader_values;
    matrix whole_readers; /* a row for each shape of the first set, and a column for each whole shape */
    matrix whole_shapes;  /* the other way round */

    /* For each training wind: its load, and at each cut a row of factors for each shape of the first set. */
    float loads_m2_s2[TRAINING_WINDS];
    matrix inference[TRAINING_WINDS][INFERRED_CUTS];
} model_shapes;

/* Simulates the model in several winds, and finds its shapes. NULL for a soft plant, a bare pole, or a tree
 * of too many joints. The result has one user. */
model_shapes *model_shapes_new(const tree_model *model);

/* The last user frees it. `shapes` may be NULL. */
void model_shapes_release(model_shapes *shapes);
