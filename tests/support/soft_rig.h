/* One soft plant in the solver, and what a test needs to blow on it and watch it. */
#pragma once

#include "sim/soft/soft.h"
#include "sim/wind/wind.h"
#include "tests/support/check.h"
#include "tests/support/made_soft.h"

#define TICK_S (1.0f / 30)

/* Runs a program's tests, or reports it as skipped in a build with no soft plants. */
#ifdef SOUGH_SOFT
#define RUN_SOFT_TESTS cmocka_run_group_tests
#else
#define RUN_SOFT_TESTS(tests, setup, teardown) ((void)(tests), (void)(setup), (void)(teardown), 77)
#endif

typedef struct soft_rig {
    const tree_model *model;
    soft_body *body;
    int cut;
    solver_scratch scratch;
    soft_move move; /* for a test to add obstacles, goals and blows to */
    vec3 winds_m_s[SKELETON_ZONES], lean_winds_m_s[SKELETON_ZONES];
    vec3 *joints_m, *vertices_m; /* their shifts, as last looked at */
} soft_rig;

static inline int finest_of(const tree_model *model)
{
    return (int)model->skeleton.level_count - 1;
}

static inline void soft_rig_cut(soft_rig *r, int cut)
{
    r->cut = cut;
    soft_set_cut(r->body, cut, r->lean_winds_m_s);
}

static inline soft_rig soft_rig_open_on(const tree_model *model, int cut, const kernel *k, float ground_m)
{
    soft_rig r = {.model = model,
                  .body = soft_open(model, k, (soft_ground){{0, ground_m, 0}, VEC3_UP}),
                  .joints_m = NEW(vec3, model->skeleton.joint_count),
                  .vertices_m = NEW(vec3, model->skeleton.cage->vertex_count)};
    soft_rig_cut(&r, cut);
    return r;
}

static inline soft_rig soft_rig_open(const tree_model *model, int cut)
{
    return soft_rig_open_on(model, cut, kernel_fastest(), 0);
}

static inline void soft_rig_close(soft_rig *r)
{
    soft_close(r->body);
    free(r->scratch.memory);
    free(r->joints_m);
    free(r->vertices_m);
}

static inline void soft_rig_blow_evenly(soft_rig *r, vec3 wind_m_s)
{
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        r->winds_m_s[zone] = wind_m_s;
}

static inline wind *gusty_wind(float speed_m_s)
{
    wind_settings settings = wind_default_settings();
    settings.speed_m_s = speed_m_s;
    settings.direction_deg = 215;
    return wind_new(&settings, 7);
}

static inline void soft_rig_blow(soft_rig *r, const wind *w, double time_s)
{
    wind_moment moment;
    point_row probes_m, winds_m_s;
    wind_moment_at(w, time_s, &moment);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        lanes_put(probes_m.xyz, zone, r->model->zones[zone].probe_m);
    wind_sample(kernel_fastest(), &moment, &probes_m, &winds_m_s);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        r->winds_m_s[zone] =
            vec3_scale(lanes_get(winds_m_s.xyz, zone), r->model->skeleton.zone_exposure[zone]);
}

static inline void soft_rig_step(soft_rig *r, float dt_s)
{
    r->move.winds_m_s = r->winds_m_s;
    r->move.dt_s = dt_s;
    assert_true(soft_step(r->body, &r->move, &r->scratch));
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        r->lean_winds_m_s[zone] =
            vec3_mix(r->lean_winds_m_s[zone], r->winds_m_s[zone], dt_s / (dt_s + 0.15f));
}

static inline void soft_rig_run(soft_rig *r, float time_s, float dt_s)
{
    for (int i = 0; i < (int)roundf(time_s / dt_s); i++)
        soft_rig_step(r, dt_s);
}

/* As a client draws it: the levels above the cut lean. */
static inline void soft_rig_look(soft_rig *r)
{
    const skeleton *s = &r->model->skeleton;
    const vec3 load = cage_load(s, r->lean_winds_m_s);
    for (uint32_t i = r->cut < 0 ? 0 : s->level_end[r->cut]; i < s->joint_count; i++)
        r->joints_m[i] = cage_lean(&s->cage->nodes[i], load);
    soft_read_bends(r->body, 1, r->joints_m);
    cage_shifts(s, r->joints_m, r->joints_m);
    for (uint32_t i = 0; i < s->cage->vertex_count; i++)
        r->vertices_m[i] = cage_carry(&s->cage->vertices[i].tie, r->joints_m);
}

static inline vec3 soft_rig_vertex(const soft_rig *r, uint32_t vertex)
{
    return vec3_add(r->model->skeleton.cage->vertices[vertex].position_m, r->vertices_m[vertex]);
}

/* RMS over the vertices: from the other rig's, or from rest if that is NULL. Both have been looked at. */
static inline double soft_rig_gap_m(const soft_rig *r, const soft_rig *other)
{
    const uint32_t count = r->model->skeleton.cage->vertex_count;
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        const vec3 apart_m = vec3_sub(r->vertices_m[i], other ? other->vertices_m[i] : VEC3_ZERO);
        sum += vec3_dot(apart_m, apart_m);
    }
    return sqrt(sum / count);
}

static inline double soft_rig_shift_m(soft_rig *r)
{
    soft_rig_look(r);
    return soft_rig_gap_m(r, NULL);
}

/* The joint of a level that is nearest to a point, at rest. */
static inline uint32_t joint_near(const tree_model *model, int level, vec3 point_m)
{
    const skeleton *s = &model->skeleton;
    uint32_t best = s->level_end[level] - 1;
    for (uint32_t i = level ? s->level_end[level - 1] : 0; i < s->level_end[level]; i++)
        if (vec3_distance(s->joints[i].base_m, point_m) < vec3_distance(s->joints[best].base_m, point_m))
            best = i;
    return best;
}
