/* A plant in the wind as level of detail sees it: levels, each with a cost and a motion that pruning loses.
 * It forgets its past, so it can be dropped at any time and caught up again from the weather's history. */
#pragma once

#include "sim/plant/solvers.h"
#include "sim/tree/foliage.h"
#include "sim/wind/rose.h"

typedef struct plant plant;

/* Working memory for one thread. A zeroed one is ready. */
typedef struct plant_scratch {
    solver_scratch solvers[SOLVER_KINDS];
} plant_scratch;
void plant_scratch_free(plant_scratch *scratch);

typedef struct plant_site {
    const terrain *ground; /* NULL where it is flat */
    const wind_rose *rose; /* NULL if the wind is alike from every side */
} plant_site;

#define OPEN_SITE ((plant_site){0})

/* With no level simulated. Borrows `model`, `place` and what `site` points to. */
plant *plant_new(const tree_model *model, const placement *place, plant_site site, const weather *w);
void plant_free(plant *p);

/* Starts to bring it into the cache. `p` may be NULL. */
void plant_fetch(const plant *p);

/* The work of one step up to `cut`, in joints of a well-filled vector. */
uint32_t plant_step_cost(const tree_model *model, int cut);

/* The time in which a level forgets all but 1/e of how it started. */
float plant_memory_s(const tree_model *model, float scale, int level);

/* A plant need not step at every tick. It steps ahead of the weather, by several ticks, and is drawn
 * between where that step began and where it ended. */
typedef struct step_plan {
    int cut;
    uint32_t step_ticks;
} step_plan;

typedef struct plant_move {
    plant *plant;
    step_plan plan;
    const float *replay_s; /* NULL for one step; see plants_move() */
    touch *touch;          /* from plant_begin_contacts(), for one step of one tick */
    uint64_t joint_steps;  /* what it took */
    float ease_s;          /* in which what it had before a replay eases into the result; may be 0 */
    bool sound;            /* false if the state was lost to a fault and has been reset */
} plant_move;

enum {
    PLANTS_AT_ONCE = LANES
};

/* Takes each plant that has not reached the weather's tick one step on. Levels that wake start from their
 * lean. One with `replay_s` instead starts afresh and replays the last `replay_s[level]` of wind for each
 * level, none longer than its parent's. All have
 * one solver. Bare trunks cost far less together than apart. */
void plants_move(plant_move *moves, int count, const weather *w, plant_scratch *scratch);

/* About what a replay would cost, in the units of plant_step_cost(). */
float plant_catch_up_cost(const tree_model *model, const weather *w, step_plan plan, const float *replay_s);

/* Goes on without these joints and what grows from them, or with NULL is whole again. */
void plant_sever(plant *p, const uint64_t *severed);

/* Goes on with that much less drag, mass and damping. */
void plant_set_leaf_loss(plant *p, leaf_loss loss);

/* Takes back whatever it has stepped past the weather's last tick, since something has happened that it did
 * not foresee. */
void plant_rewind(plant *p, const weather *w);

/* Before the weather's tick is stepped: whether anything in `t` may push. If so the plant is rewound, and its
 * next move must have `t`. */
bool plant_begin_contacts(plant *p, touch *t, const weather *w);

/* After that move: sets what each contact felt, and any joint that has broken. */
void plant_end_contacts(plant *p, touch *t, const weather *w);

int plant_cut(const plant *p);
float plant_scale(const plant *p);

/* The last step's ends. */
typedef struct plant_span {
    uint64_t start_tick, end_tick;
} plant_span;

plant_span plant_last_step(const plant *p);

/* Works out the pose at a tick of its last step, with every simulated level at full weight. */
void plant_show(plant *p, const weather *w, uint64_t tick);
const pose_source *plant_pose(const plant *p);

/* Of that pose, only each zone's wind in the world. */
void plant_show_winds(const plant *p, uint64_t tick, vec3 winds_m_s[SKELETON_ZONES]);

/* At the last step's end, or with `earlier` its start: each zone's wind in the model's frame, and a level's
 * bends, which above the trunk are less their lean in those. */
const vec3 *plant_lean_winds(const plant *p, bool earlier);
void plant_read_level(const plant *p, const weather *w, int level, bool earlier, vec3 *bends);

/* A level's bends at the last step's end, less their lean in other winds of the model's frame. */
void plant_read_level_over(const plant *p, int level, const vec3 winds_m_s[SKELETON_ZONES], vec3 *bends);

/* For a simulated level: how far it has the tips from its lean, and how far it moves them in a tick. */
tip_motion plant_level_loss(const plant *p, int level);
tip_motion plant_level_movement(const plant *p, const weather *w, int level);

typedef struct plant_leaves {
    uint32_t count;
    float flutter_rms_m;
    const leaf_hinge *hinges; /* for all the model's leaves; only those of wanted limbs are current */
} plant_leaves;

/* After the wood has moved: takes the leaves on from their last step, which may be some ticks ago.
 * `limbs_wanted` has a flag for each limb, or is NULL for none. */
plant_leaves plant_step_leaves(plant *p, const weather *w, const bool *limbs_wanted);

/* After that step. */
void plant_push_leaves(plant *p, const leaf_push *pushes, size_t count);

/* What articulation adds to the particles of one wanted limb. */
void plant_leaves_over_particles(const plant *p, const weather *w, uint32_t limb, leaf_flutter *out);

/* The flutter_rms_m to expect in a wind of this speed. */
float plant_expected_flutter_m(const tree_model *model, float scale, float speed_m_s);
