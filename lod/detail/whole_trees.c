#include "lod/detail/whole_trees.h"

/* By then a tree has forgotten how it began, to within the rounding of a float. */
#define LONGEST_REPLAY_S 120.0

enum {
    MOST_JOINTS = 300000 /* about 100 MB */
};

void whole_trees_clear(whole_trees *all)
{
    size_t cursor = 0;
    for (tree_lod *t; (t = id_map_next(&all->by_tree, &cursor));)
        tree_lod_free(t);
    id_map_free(&all->by_tree);
    plant_scratch_free(&all->scratch);
    *all = (whole_trees){0};
}

/* As lod_table_hold_whole() would have begun it, at the tick of `past`. */
static tree_lod *begin(whole_trees *all, const forecast *fc, const world *past, uint32_t tree)
{
    forecast then = *fc;
    then.world = past;
    then.models = NEW(model_forecast, past->scene->model_count);
    forecast_forget(&then);
    tree_lod *t = tree_lod_new(&then, tree);
    t->held_whole = true;
    tree_lod_gather_requests(t);
    tree_lod_review(t, &then, 0);
    t->catching_up = tree_lod_plan_catch_up(t, &then, INFINITY) > 0;
    tree_lod_step_alone(t, &then, &past->weather, &all->scratch);
    memory_free(then.models);
    id_map_set(&all->by_tree, tree, t);
    all->joints += t->model->skeleton.joint_count;
    return t;
}

static uint64_t reached_tick(const tree_lod *t)
{
    return plant_last_step(t->plant).end_tick;
}

/* For ticks that the weather no longer holds. `t` is NULL for a tree that has not begun. */
static tree_lod *replay(whole_trees *all, const forecast *fc, tree_lod *t, uint32_t tree, uint64_t from_tick)
{
    const weather *now = &fc->world->weather;
    world past = world_open(fc->world->scene, now->rate_hz, from_tick);
    t = t ? t : begin(all, fc, &past, tree);
    while (past.weather.tick < now->tick) {
        weather_advance(&past.weather);
        tree_lod_step_alone(t, fc, &past.weather, &all->scratch);
    }
    world_close(&past);
    return t;
}

const pose_source *whole_trees_pose(whole_trees *all, const forecast *fc, uint32_t tree)
{
    const weather *now = &fc->world->weather;
    const uint64_t most_ticks = (uint64_t)(LONGEST_REPLAY_S * now->rate_hz);
    tree_lod *t = id_map_get(&all->by_tree, tree);
    if (t && reached_tick(t) + most_ticks < now->tick) {
        all->joints -= t->model->skeleton.joint_count;
        tree_lod_free(id_map_remove(&all->by_tree, tree));
        t = NULL;
    }
    if (!t && all->joints > MOST_JOINTS)
        whole_trees_clear(all);
    if (!t)
        t = replay(all, fc, NULL, tree, now->tick > most_ticks ? now->tick - most_ticks : 0);
    else if (reached_tick(t) + now->history_ticks / 2 < now->tick)
        replay(all, fc, t, tree, reached_tick(t));
    for (uint64_t tick = reached_tick(t) + 1; tick <= now->tick; tick++) {
        const weather then = weather_as_of(now, (uint32_t)(now->tick - tick));
        tree_lod_step_alone(t, fc, &then, &all->scratch);
    }
    plant_show(t->plant, now, now->tick);
    return plant_pose(t->plant);
}
