/* The part of a calibration trial that measures a model's shapes, in a wind that they were not fitted to. */
#pragma once

#include "lod/error/calibration.h"
#include "sim/model/tip_sample.h"

/* Set the first five members, which it borrows, and zero the rest. */
typedef struct shape_trial {
    const model_shapes *shapes; /* or NULL, and then it is only closed and asked for its result */
    const placement *place;
    const weather *weather;
    const tip_sample *tips;
    plant_scratch *plant_scratch;

    plant *pruned[INFERRED_CUTS];
    shape_weights weights[INFERRED_CUTS], whole_weights;
    double pruned_m2[INFERRED_CUTS], missed_m2[SHAPE_TIERS]; /* sums over the samples */

    shape_scratch scratch;
    tip_poser poser;
    LIST(float) values;
    LIST(vec3) bends, tips_m;
} shape_trial;

void shape_trial_close(shape_trial *t);

/* Once a tick. The first call has `replay_s`, as plants_move() takes it. */
void shape_trial_step(shape_trial *t, const float *replay_s);

/* `whole` has every level, and its sampled tips are at `finest_m`. */
void shape_trial_sample(shape_trial *t, plant *whole, const vec3 *finest_m);

/* `leaning_m2` is the sum over the same samples of the error with each level and all above it pruned. */
shape_profile shape_trial_result(const shape_trial *t, const double leaning_m2[SKELETON_MAX_LEVELS]);
