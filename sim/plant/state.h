/* What the files of this folder share. */
#pragma once

#include "proto/base/memory.h"
#include "sim/plant/plant.h"

/* Pruned levels follow the wind with this lag, about as real branches do. */
#define LEAN_LAG_S 0.15f

struct plant {
    point_row probes_m; /* in the world, but with height above the plant's foot */
    float profile[SKELETON_ZONES];
    const tree_model *model;
    const placement *place;
    const wind_rose *rose;
    const solver *solver;
    const kernel *kernel;
    int cut;
    leaf_loss leaf_loss;
    plant_span step;
    /* In the model's frame. */
    vec3 winds_m_s[SKELETON_ZONES], lean_winds_m_s[SKELETON_ZONES], earlier_lean_winds_m_s[SKELETON_ZONES];
    LIST(vec3) easing; /* what was drawn before a catch-up, less what it found */
    uint64_t eased_tick, twigs_tick, leaves_tick;
    float ease_s;
    foliage *foliage;
    LIST(vec3) bends;
    pose_source pose;
    _Alignas(max_align_t) char body[]; /* the solver's */
};

/* Levels that wake start at their lean. */
static inline void plant_set_cut(plant *p, int cut)
{
    if (cut != p->cut)
        p->solver->set_cut(p->body, p->cut = cut, p->lean_winds_m_s);
}

/* Takes the moment's wind and what the fields add in each zone, if anything, and moves the leaning wind
 * `share` of the way to it. */
void plant_feel_wind(plant *p, const wind_moment *moment, const vec3 *fields_m_s, float share);

/* Sets `bends`. */
void plant_show_bends(plant *p, const weather *w, uint64_t tick);
