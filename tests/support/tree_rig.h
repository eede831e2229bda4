/* One tree in the solver, and what a test needs to blow on it and watch it. */
#pragma once

#include "sim/tree/tree.h"
#include "tests/support/check.h"
#include "tests/support/made_trees.h"

#define TICK_S (1.0f / 30)

typedef struct rig {
    const tree_model *model;
    tree_state tree;
    solver_scratch scratch;
    vec3 winds_m_s[SKELETON_ZONES];
    vec3 *bends, *ends_m;
} rig;

static inline rig rig_open(const tree_model *model, const kernel *k, int cut, float scale)
{
    rig r = {
        .model = model, .tree = tree_open(model, k, scale), .bends = NEW(vec3, model->skeleton.joint_count)};
    tree_set_cut(&r.tree, cut, r.winds_m_s);
    return r;
}

static inline rig rig_open_whole(const tree_model *model)
{
    return rig_open(model, kernel_fastest(), (int)model->skeleton.level_count - 1, 1);
}

static inline void rig_close(rig *r)
{
    tree_close(&r->tree);
    free(r->scratch.memory);
    free(r->bends);
    free(r->ends_m);
}

static inline void rig_blow_evenly(rig *r, vec3 wind_m_s)
{
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        r->winds_m_s[zone] = wind_m_s;
}

static inline void rig_blow(rig *r, const wind *w, double time_s)
{
    wind_moment moment;
    point_row probes_m, winds_m_s;
    wind_moment_at(w, time_s, &moment);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        lanes_put(probes_m.xyz, zone, r->model->zones[zone].probe_m);
    wind_sample(r->tree.kernel, &moment, &probes_m, &winds_m_s);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        r->winds_m_s[zone] = lanes_get(winds_m_s.xyz, zone);
}

static inline void rig_step(rig *r, float dt_s)
{
    assert_true(tree_step(&r->tree, r->winds_m_s, dt_s, &r->scratch));
}

/* Refreshes `bends` and `ends_m`, and returns the top of the trunk. */
static inline vec3 rig_look(rig *r)
{
    tree_read_bends(&r->tree, r->bends);
    free(r->ends_m);
    r->ends_m = made_ends(r->model, r->bends);
    return r->ends_m[r->model->skeleton.level_end[0] - 1];
}

static inline double rms_gap_at_tips_m(const tree_model *model, const vec3 *a_m, const vec3 *b_m)
{
    double sum = 0;
    for (uint32_t i = 0; i < model->tip_count; i++)
        sum += pow(vec3_distance(a_m[model->tips[i]], b_m[model->tips[i]]), 2);
    return sqrt(sum / model->tip_count);
}
