#include "lod/detail/queried_trees.h"

#include "lod/error/tuning.h"
#include "sim/cost/work.h"

/* Past this a replay is quicker than stepping on. */
#define KEPT_S 2.0

/* About 50 MB. Past it the longest unasked go, and are caught up again if they are wanted. */
enum {
    MOST_JOINTS = 150000,
    JOINTS_A_RECORD = 20, /* for what one takes besides */
};

typedef struct queried_tree {
    queue_link link;
    tree_lod *lod;
    uint64_t asked_tick, reviewed_tick;
    size_t joints;
} queried_tree;

static void drop(queried_trees *all, queried_tree *p)
{
    queue_remove(&all->by_age, &p->link);
    id_map_remove(&all->by_tree, p->lod->tree);
    all->joints -= p->joints;
    tree_lod_free(p->lod);
    memory_free(p);
}

/* Drops the oldest while there are too many, and those that were last asked before a tick. */
static void drop_oldest(queried_trees *all, uint64_t before_tick)
{
    for (queried_tree *p; (p = QUEUE_FIRST(all->by_age, queried_tree, link)) &&
                          (p->asked_tick < before_tick || all->joints > MOST_JOINTS);)
        drop(all, p);
}

void queried_trees_close(queried_trees *all)
{
    drop_oldest(all, UINT64_MAX);
    id_map_free(&all->by_tree);
    plant_scratch_free(&all->scratch);
}

void queried_trees_sweep(queried_trees *all, const weather *w)
{
    const uint64_t kept_ticks = (uint64_t)(KEPT_S * w->rate_hz);
    drop_oldest(all, w->tick > kept_ticks ? w->tick - kept_ticks : 0);
}

void queried_trees_forget_tree(queried_trees *all, uint32_t tree)
{
    queried_tree *p = id_map_get(&all->by_tree, tree);
    if (p)
        drop(all, p);
}

static void count_joints(queried_trees *all, queried_tree *p)
{
    const tree_lod *t = p->lod;
    all->joints -= p->joints;
    all->joints += p->joints = JOINTS_A_RECORD + (t->plant ? t->model->skeleton.level_end[t->demand.cut] : 0);
}

static queried_tree *find_or_add(queried_trees *all, const forecast *fc, uint32_t tree)
{
    const weather *w = &fc->world->weather;
    drop_oldest(all, 0);
    queried_tree *p = id_map_get_or_new(&all->by_tree, tree, sizeof *p);
    const bool is_new = !p->lod;
    if (is_new)
        p->lod = tree_lod_new(fc, tree);
    else
        queue_remove(&all->by_age, &p->link);
    queue_add(&all->by_age, &p->link);
    if (is_new || (double)(w->tick - p->reviewed_tick) > 0.5 * w->rate_hz || w->fields.count) {
        tree_lod_review(p->lod, fc, 0.5f);
        p->reviewed_tick = w->tick;
    }
    p->asked_tick = w->tick;
    return p;
}

const pose_source *queried_trees_pose(queried_trees *all, const forecast *fc, uint32_t tree, uint64_t tick,
                                      pose_request *request)
{
    static const pose_source leaning = {0};
    const weather *now = &fc->world->weather;
    queried_tree *p = find_or_add(all, fc, tree);
    tree_lod *t = p->lod;
    request->work = REVIEW_WORK;
    const float allowed_m = request->accuracy_m / TUNING.accuracy_over_rms;
    int cut = tree_lod_cut_for(t, allowed_m / policy_margin(&(policy){0}), false);
    if (t->plant) {
        const plant_span step = plant_last_step(t->plant);
        const bool within_reach = (int64_t)(tick - step.start_tick) >= 0 &&
                                  (double)(int64_t)(now->tick - step.end_tick) < KEPT_S * now->rate_hz;
        if (!within_reach || cut > t->demand.cut || allowed_m < 0.8f * t->demand.allowed_m)
            tree_lod_fall_asleep(t);
    }
    if (!t->plant && (cut < 0 || request->catch_up_work <= 0)) {
        count_joints(all, p);
        request->accuracy_m = TUNING.accuracy_over_rms * tree_lod_error_m(t, 0, false);
        return &leaning;
    }
    if (!t->plant) {
        t->demand = (demand){cut, .allowed_m = allowed_m};
        t->catching_up = tree_lod_plan_catch_up(t, fc, request->catch_up_work) > 0;
        request->work += WAKE_WORK;
    }
    for (uint64_t next = t->plant ? plant_last_step(t->plant).end_tick + 1 : tick;
         (int64_t)(next - tick) <= 0; next = plant_last_step(t->plant).end_tick + 1) {
        const weather then = weather_as_of(now, (uint32_t)(now->tick - next));
        request->work += t->catching_up ? t->catch_up_cost : tree_lod_step_work(t, t->demand.cut);
        tree_lod_step_alone(t, fc, &then, &all->scratch);
    }
    request->catch_up_work -= request->work;
    count_joints(all, p);
    plant_show(t->plant, now, tick);
    request->accuracy_m = TUNING.accuracy_over_rms * tree_lod_error_m(t, (float)(t->demand.cut + 1), false);
    return plant_pose(t->plant);
}
