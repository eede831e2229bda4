/* A plant in the wind as level of detail sees it: levels, each with a cost and a motion that pruning loses.
 * It forgets its past, so it can be dropped at any time and caught up again from the weather's history. */
#pragma once

#include "proto/pose/pose.h"
#include "sim/tree/tree.h"
#include "sim/wind/weather.h"

typedef struct plant plant;

/* Working memory for one thread. A zeroed one is ready. */
typedef tree_scratch plant_scratch;
void plant_scratch_free(plant_scratch *scratch);

/* With no level simulated. Borrows `model` and `place`. */
plant *plant_new(const tree_model *model, const placement *place, const weather *w);
void plant_free(plant *p);

/* The work of one step up to `cut`, in joints of a well-filled vector. */
uint32_t plant_step_cost(const tree_model *model, int cut);

/* The time in which a level forgets all but 1/e of how it started. */
float plant_memory_s(const tree_model *model, float scale, int level);

/* Steps to the weather's tick with the levels up to `cut`. Levels that wake start from their lean. Returns
 * false if the state was lost to a fault and has been reset. */
bool plant_step(plant *p, const weather *w, int cut, plant_scratch *scratch);

/* In place of a step: starts afresh and replays the last `replay_s[level]` of wind for each level up to
 * `cut`, none longer than its parent's. What was simulated before eases into the result over PLANT_EASE_S.
 * Returns the joint-steps that it took. */
uint64_t plant_catch_up(plant *p, const weather *w, int cut, const float *replay_s, plant_scratch *scratch);
#define PLANT_EASE_S 0.7f

/* About what plant_catch_up() would cost, in the units of plant_step_cost(). */
float plant_catch_up_cost(const tree_model *model, float scale, const weather *w, int cut,
                          const float *replay_s);

int plant_cut(const plant *p);

/* With every simulated level at full weight. Valid until the next step. */
const pose_source *plant_pose(const plant *p);

/* For a simulated level: how far it has the tips from its lean, and how far it moves them in a tick. */
tip_motion plant_level_loss(const plant *p, int level);
tip_motion plant_level_movement(const plant *p, const weather *w, int level);

typedef struct plant_leaves {
    uint32_t count;
    float flutter_rms_m;
    const leaf_hinge *hinges; /* for all the model's leaves; only those of wanted limbs are current */
} plant_leaves;

/* After the wood's step. `limbs_wanted` has a flag for each limb, or is NULL for none. */
plant_leaves plant_step_leaves(plant *p, const weather *w, const bool *limbs_wanted);

/* What articulation adds to the particles of one wanted limb. */
void plant_leaves_over_particles(const plant *p, const weather *w, uint32_t limb, leaf_hinge *out);

/* The flutter_rms_m to expect in a wind of this speed. */
float plant_expected_flutter_m(const tree_model *model, float scale, float speed_m_s);
