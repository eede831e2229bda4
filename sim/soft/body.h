/* A soft plant's state, and the parts of its step. */
#pragma once

#include "sim/soft/dynamics.h"
#include "sim/soft/soft.h"

struct soft_body {
    const tree_model *model;
    const kernel *kernel;
    soft_ground ground;
    int cut;
    bool resting; /* nothing has moved it yet */
    bool fresh;   /* its pose was set from outside, so its elements' memories are stale */
    vec3 winds_m_s[SKELETON_ZONES];
    vec3 load, earlier_load; /* smoothed, for the cage's offsets */
    float last_dt_s;
    float stuck_s; /* for which it has been far from its lean with no cause */
    void *memory;  /* of all that follows */
    /* For each node of the cage at the cut. */
    four *shifts_m, *velocities_m_s, *earlier_shifts_m, *earlier_velocities_m_s;
    four *self_normals; /* the way that the cage itself last pushed it, or zero */
    float *headroom_m;  /* how far it can sink before any of the surface might meet the ground */
    /* For each joint up to the cut. */
    four *bends, *earlier_bends;
    element_memory *memories;
};

static inline const soft_level *body_level(const soft_body *body)
{
    return &body->model->soft->levels[body->cut];
}

/* Splits shifts of the cage at the cut, plus its offsets under `load`, among the levels. `work` has a place
 * for each node of that cage. */
void body_split(const soft_body *body, const four *shifts_m, vec3 load, four *bends, four *work);

/* How far from its rest the surface may sink at a place. */
static inline float body_depth_allowed_m(const soft_body *body, vec3 rest_m)
{
    /* A little slack, so that a plant which stands on the ground is not always in contact. */
    return maxf(vec3_dot(vec3_sub(rest_m, body->ground.point_m), body->ground.normal),
                0.01f * body->model->soft->size_m);
}

/* A one-sided spring along a normal, with friction across it; or, with no normal, a spring to a goal. */
typedef struct contact {
    cage_tie tie;
    four normal;
    four start_m;      /* the tie's shift at the step's start, or the goal's */
    four velocity_m_s; /* of the other thing */
    float gap_m;       /* at the step's start */
    float friction, stiffness_n_m;
    soft_obstacle *obstacle;
    soft_goal *goal;
    vec3 arm_m; /* from the obstacle's centre */
    /* As it was last linearised. */
    float along_n_m, across_n_m, borne_n;
    four force_n;
} contact;

/* One step's working memory. Arrays are by node unless they say otherwise. */
typedef struct workspace {
    soft_body *body;
    const soft_level *level;
    const soft_move *move;
    cage_pass pass;
    four *base_m, *base_m_s; /* what a stage starts from */
    four *blows_n, *forces_n, *lags_m, *change_m, *guess_m, *search_m, *image_n, *work;
    four *turns; /* three for each node */
    float *diagonal_n_m, *crowding;
    four *touches_m;  /* for each touch site */
    uint32_t *chains; /* three for each node */
    contact *contacts;
    uint32_t contact_count, contact_room;
} workspace;

static inline void workspace_add(workspace *w, contact c)
{
    if (w->contact_count < w->contact_room)
        w->contacts[w->contact_count++] = c;
}

/* Gathers all that may touch the plant in this step, and the blows. */
void soft_contacts_find(workspace *w);
void soft_contacts_find_self(workspace *w);
void soft_contacts_remember_self(workspace *w);

/* Sets how stiff they are for a stage of that length. */
void soft_contacts_stiffen(workspace *w, float stage_s);

/* Adds their forces at `time_s` into the step. Returns whether any acts. */
bool soft_contacts_push(workspace *w, float time_s);
void soft_contacts_resist(const workspace *w, const four *moves_m, four *forces_n);

/* Whether those that acted, and no others, are the ones that touch after the move. */
bool soft_contacts_agree(workspace *w, float time_s);

/* Gives obstacles and goals the impulse of a stage that has just moved by `change_m`. */
void soft_contacts_report(const workspace *w, float stage_s);

/* Adds the air's forces, and to the diagonal how fast they fall with speed, over `stage_s`. */
void air_push(workspace *w, const vec3 winds_m_s[SKELETON_ZONES], float stage_s);

/* Takes the step in the solver's place, and returns true, if the cage has locked out of shape. */
bool soft_unstick(const workspace *w);

/* A step of backward Euler from `base_m` and `base_m_s`, which ends `time_s` into the whole step. The body's
 * shifts are the first guess. Returns whether the motion was smooth. */
bool stage_solve(workspace *w, const vec3 winds_m_s[SKELETON_ZONES], float stage_s, float time_s);

/* The most that these moves turn or stretch any edge. */
float level_distortion(const soft_level *level, const four *moves_m);
