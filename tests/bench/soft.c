/* A soft plant's step at each level, in a gusty wind; and the same mesh in Bullet. */
#include "sim/soft/soft.h"
#include "proto/base/clock.h"
#include "sim/wind/wind.h"
#include "tests/bench/bench.h"
#include "tests/bench/children.h"
#include "tests/support/made_soft.h"

#define TICK_S (1.0f / 30)

enum {
    TICKS = 300
};

/* With `pushed`, a ball of 0.8 m goes 0.3 m in and out of its side every 2 s. */
static double step_s(const tree_model *model, int cut, float speed_m_s, bool pushed)
{
    wind_settings settings = wind_default_settings();
    settings.speed_m_s = speed_m_s;
    settings.direction_deg = 215;
    wind *w = wind_new(&settings, 7);
    vec3 winds_m_s[TICKS][SKELETON_ZONES];
    for (int tick = 0; tick < TICKS; tick++) {
        wind_moment moment;
        point_row probes_m, found_m_s;
        wind_moment_at(w, tick * TICK_S, &moment);
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            lanes_put(probes_m.xyz, zone, model->zones[zone].probe_m);
        wind_sample(kernel_fastest(), &moment, &probes_m, &found_m_s);
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            winds_m_s[tick][zone] =
                vec3_scale(lanes_get(found_m_s.xyz, zone), model->skeleton.zone_exposure[zone]);
    }
    wind_free(w);
    soft_body *plant = soft_open(model, kernel_fastest(), (soft_ground){VEC3_ZERO, VEC3_UP});
    solver_scratch scratch = {0};
    soft_obstacle ball = {
        .solid = {.pose = {{0.2f, 0.9f, 0.9f}, QUAT_IDENTITY}, .radius_m = 0.4f, .friction = 0.5f}};
    soft_set_cut(plant, cut, winds_m_s[0]);
    bool sound = true;
    const double start_s = clock_thread_s();
    for (int tick = 0; tick < TICKS; tick++) {
        ball.solid.velocity_m_s.z = tick / 30 % 2 ? 0.3f : -0.3f;
        sound &= soft_step(plant, &(soft_move){winds_m_s[tick], TICK_S, &ball, .obstacle_count = pushed},
                           &scratch);
        ball.solid = solid_moved(&ball.solid, TICK_S);
    }
    const double each_s = (clock_thread_s() - start_s) / TICKS;
    soft_close(plant);
    free(scratch.memory);
    return sound ? each_s : NAN;
}

static void time_plant(bench *b, const char *name, made_soft made, soft_traits traits)
{
    const double start_s = clock_thread_s();
    tree_model *model = made_soft_model(made, traits);
    bench_row(b, 1e3 * (clock_thread_s() - start_s), "ms", "%s: making its model", name);
    const int finest = (int)model->skeleton.level_count - 1;
    for (int cut = 0; cut <= finest; cut++)
        bench_row(b, 1e6 * step_s(model, cut, 6, false), "us", "%s: a step of %u elements at 6 m/s", name,
                  soft_model_elements(model, cut).count);
    bench_row(b, 1e6 * step_s(model, finest, 30, false), "us", "%s: the finest at 30 m/s", name);
    if (traits.kind != SOFT_CLOTH)
        bench_row(b, 1e6 * step_s(model, finest, 6, true), "us", "%s: the finest while a ball dents it",
                  name);
    tree_model_free(model);
}

static void time_peer(bench *b)
{
    bool succeeded;
    json_t *figures = child_json(child_start((const char *[]){"sough_bench_soft_peer", NULL}), &succeeded);
    if (!figures) {
        fputs("bench: leaving out Bullet's soft body, which is not built\n", stderr);
        return;
    }
    b->failed |= !succeeded;
    bench_row(b, 1e3 * number_in(figures, "sough_tick_s"), "ms", "solid ringing down: a tick, sough");
    bench_row(b, 100 * number_in(figures, "sough_error"), "%", "its error, of the swing, sough");
    bench_row(b, 1e3 * number_in(figures, "bullet_tick_s"), "ms", "solid ringing down: a tick, Bullet");
    bench_row(b, 100 * number_in(figures, "bullet_error"), "%", "its error, of the swing, Bullet");
    bench_row(b, 100 * number_in(figures, "apart"), "%", "the two apart in small steps, of the swing");
    json_decref(figures);
}

void bench_soft(bench *b)
{
#ifndef SOUGH_SOFT
    fputs("bench: leaving out soft plants, which need SuiteSparse\n", stderr);
    return;
#endif
    soft_traits hedge = soft_default_traits(SOFT_LATTICE);
    time_plant(b, "hedge", made_hedge(), hedge);
    hedge.kind = SOFT_TETS;
    time_plant(b, "solid", made_solid_hedge(), hedge);
    time_plant(b, "frond", made_frond(), soft_default_traits(SOFT_CLOTH));
    time_plant(b, "banana", made_banana(), soft_default_traits(SOFT_CLOTH));
    time_peer(b);
}
