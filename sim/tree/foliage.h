/* The articulated leaves of one tree, limb by limb. They feel the wood, but the wood never feels them. */
#pragma once

#include "proto/pose/pose.h"
#include "sim/kernel/kernel.h"
#include "sim/solver/solver.h"

typedef struct foliage foliage;

/* With every limb asleep. Borrows `model`. */
foliage *foliage_new(const tree_model *model, const kernel *k, float scale);
void foliage_free(foliage *f);

/* Whether any of these limbs was not wanted in the last step. */
bool foliage_would_wake(const foliage *f, const bool *limbs_wanted);

/* Takes the pose of each twig of the wanted limbs, and the air's velocity past it, `dt_s` after it last did.
 * Winds are in the model's frame, and `winds_m_s` are each zone's, unfiltered. */
void foliage_follow_twigs(foliage *f, const bool *limbs_wanted, const pose_source *wood,
                          const vec3 winds_m_s[SKELETON_ZONES], float dt_s);

typedef struct foliage_step {
    const vec3 *lean_winds_m_s; /* each zone's, as particles feel them, in the model's frame */
    const bool *limbs_wanted;   /* a limb that wakes starts as its particles are */
    double time_s;
    float dt_s;
} foliage_step;

typedef struct foliage_report {
    uint32_t leaves;
    float flutter_rms_m;
} foliage_report;

foliage_report foliage_advance(foliage *f, const foliage_step *step);

/* After a step: holds a leaf at a pitch, if its limb is awake. */
void foliage_push(foliage *f, leaf_push push);

/* Every leaf's hinge; only those of wanted limbs are current. */
const leaf_hinge *foliage_hinges(const foliage *f);

/* How one wanted limb's leaves differ from their particles in these winds, which are in the model's frame. */
void foliage_over_particles(const foliage *f, uint32_t limb, const vec3 winds_m_s[SKELETON_ZONES],
                            double time_s, leaf_flutter *out);

/* The flutter_rms_m that leaves settle to in a steady wind, for each metre of their length. */
float foliage_steady_flutter(const skeleton_air *air, float speed_m_s);
