/* The stages of model_shapes_new(). */
#pragma once

#include "sim/shapes/reading.h"

enum {
    TRAINING_SAMPLES = 192 /* in each wind */
};

/* A model in one wind, whole and at each lower cut side by side. Samples are one step of those cuts apart. */
typedef struct training_run {
    shape_pose whole[TRAINING_SAMPLES], pruned[INFERRED_CUTS][TRAINING_SAMPLES];
    float dt_s;
    float weight;         /* gives each wind's motion above the trunk a mean square of 1 */
    matrix whole_weights; /* of the first set of local shapes, for each of `whole` */
    int16_t *memory;
} training_run;

static inline int inferred_cut_count(const tree_model *model)
{
    return model->skeleton.level_count > INFERRED_CUTS ? INFERRED_CUTS : (int)model->skeleton.level_count - 1;
}

/* With its groups, and nothing fitted. NULL if the model is to have no shapes. */
model_shapes *model_shapes_begin(const tree_model *model);

/* These set what follows from the basis: each group's `leading`, and `whole_shapes`. */
void shapes_note_leading(model_shapes *shapes);
void shapes_widen_whole(model_shapes *shapes);

/* Sets the basis, its readers, and the runs' `whole_weights`. */
void shapes_fit_basis(model_shapes *shapes, training_run runs[TRAINING_WINDS]);

/* Sets the factors for one cut. */
void shapes_fit_inference(model_shapes *shapes, const training_run runs[TRAINING_WINDS], int cut);
