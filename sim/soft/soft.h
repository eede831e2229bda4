/* The moving cage of one soft plant. Only the cage at its cut is solved; the coarser ones are read off it.
 * All is in the model's frame and units, so the caller divides a larger copy's times by its scale. */
#pragma once

#include "sim/geometry/solid.h"
#include "sim/solver/solver.h"

typedef struct soft_body soft_body;

/* A plane. What is under it at rest can go no deeper. */
typedef struct soft_ground {
    vec3 point_m, normal;
} soft_ground;

/* At rest, with no level simulated. Borrows `model`. */
soft_body *soft_open(const tree_model *model, const kernel *k, soft_ground ground);
void soft_close(soft_body *body);

/* The work of one step at `cut` with nothing touching, in the time of a tree's joint-steps. */
uint32_t soft_step_cost(const tree_model *model, int cut);

/* The time in which a level forgets all but 1/e of how it started. */
float soft_memory_s(const tree_model *model, int level);

/* Keeps the motion so far. Levels that wake start at their lean in these winds. -1 forgets everything. */
void soft_set_cut(soft_body *body, int cut, const vec3 winds_m_s[SKELETON_ZONES]);

/* Makes the pose `share` of the way through the last step the present one. */
void soft_rewind(soft_body *body, float share);

/* A solid as it is at the step's start. It may begin inside the plant. */
typedef struct soft_obstacle {
    solid solid;
    vec3 impulse_n_s, moment_n_m_s; /* the result: what it gave the plant, and that about its own centre */
} soft_obstacle;

/* Draws a joint, of any level, to a place. */
typedef struct soft_goal {
    uint32_t joint;
    vec3 goal_m;
    float most_n;
    vec3 impulse_n_s; /* the result */
} soft_goal;

/* It lands on whatever is nearest to the point. */
typedef struct soft_blow {
    vec3 point_m, impulse_n_s;
} soft_blow;

typedef struct soft_move {
    const vec3 *winds_m_s; /* at each zone's probe, at the step's start */
    float dt_s;
    soft_obstacle *obstacles;
    soft_goal *goals;
    const soft_blow *blows;
    uint32_t obstacle_count, goal_count, blow_count;
} soft_move;

/* Returns false if the state is no longer finite; the caller should then set the cut to -1. */
bool soft_step(soft_body *body, const soft_move *move, solver_scratch *scratch);

/* The bends of the joints up to the cut, `share` of the way through the last step. */
void soft_read_bends(const soft_body *body, float share, vec3 *bends);

/* One level's, by joint, after the last step or before it. Above the first they are less their lean. */
void soft_read_level(const soft_body *body, int level, bool earlier, const vec3 winds_m_s[SKELETON_ZONES],
                     vec3 *bends);

/* How far a simulated level has the surface from where its lean in these winds would. */
tip_motion soft_level_loss(const soft_body *body, int level, const vec3 winds_m_s[SKELETON_ZONES]);

/* How far a simulated level moves the surface in `dt_s`. */
tip_motion soft_level_movement(const soft_body *body, int level, float dt_s);
