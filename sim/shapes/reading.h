/* From a simulated pose to the weights of its model's shapes.
 *
 * Simulated levels are projected onto the shapes. What pruned levels would add is inferred, group by group,
 * from how the wind, the trunk and the group's own simulated joints are moving. */
#pragma once

#include "sim/plant/plant.h"
#include "sim/shapes/model_shapes.h"

enum {
    CLUES = 32 /* the numbers from which one group is inferred */
};

/* Of a pose's vector and of a reader's row, as whole numbers, so that their product fits in 32 bits. */
#define ROUNDED_LENGTH 32000.0f

/* One moment of a plant. */
typedef struct shape_pose {
    int cut; /* the highest level that it holds */
    float unit_m;
    int16_t *values; /* the model's `width` of them, in memory that the caller provides */
    vec3 loads_m2_s2[WHOLE_CROWN + 1];
} shape_pose;

/* `bends` are those of the levels up to `cut`, and above the trunk are less their lean in the winds, which
 * are in the model's frame. They are spoilt, and need room to a row's width. */
void shape_pose_set(shape_pose *pose, const model_shapes *shapes, int cut, vec3 *bends,
                    const vec3 winds_m_s[SKELETON_ZONES]);

/* The weights of the first `count` local shapes, with no level inferred. */
void shapes_project(const model_shapes *shapes, const shape_pose *pose, uint32_t count, float *weights);

/* Takes the whole shapes' part out of the first set's weights. `whole_weights` has MOST_WHOLE_SHAPES, and the
 * others need room to a row's width. */
void shapes_split_whole(const model_shapes *shapes, float *local_weights, float *whole_weights);

/* What inference looks at: one step of a plant. */
typedef struct shape_step {
    const float *weights, *earlier_weights; /* as projected */
    const vec3 *loads_m2_s2, *earlier_loads_m2_s2;
    vec3 *slow_loads_m2_s2; /* that lag these */
    float dt_s;             /* in the model's units */
} shape_step;

/* Moves the slow loads on over the step. */
void shape_step_follow_loads(const shape_step *step);

/* Writes a row of CLUES for each of the first groups. */
void shapes_gather_clues(const model_shapes *shapes, const shape_step *step, matrix clues);

/* What the levels above `cut` add to the first `count` weights, which are within the first set. */
void shapes_infer(const model_shapes *shapes, int cut, const shape_step *step, matrix clues, uint32_t count,
                  float *added);
