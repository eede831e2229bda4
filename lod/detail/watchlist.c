#include "lod/detail/watchlist.h"

/* Samples in a window are this far apart, or closer in a shorter one. */
enum {
    SAMPLE_EVERY_TICKS = 5
};

watchlist watchlist_open(const outlook *o, const parallel *workers, uint32_t window_ticks)
{
    return (watchlist){
        .outlook = o,
        .workers = *workers,
        .window_ticks = window_ticks,
        .places = NEW(uint32_t, o->world->scene->tree_count),
        .scratches = memory_new_aligned((size_t)parallel_width(workers), sizeof(watch_scratch)),
    };
}

void watchlist_close(watchlist *list)
{
    for (size_t i = 0; i < list->all.count; i++)
        watch_free(list->all.items[i]);
    for (int i = 0; i < parallel_width(&list->workers); i++) {
        plant_scratch_free(&list->scratches[i].plant);
        feed_scratch_free(&list->scratches[i].feed);
    }
    free(list->scratches);
    free(list->places);
    free(list->all.items);
    free(list->work.items);
    free(list->late.items);
}

watch *watchlist_find(const watchlist *list, uint32_t tree)
{
    return list->places[tree] ? list->all.items[list->places[tree] - 1] : NULL;
}

watch *watchlist_get(watchlist *list, uint32_t tree)
{
    if (!list->places[tree]) {
        LIST_PUSH(list->all, watch_new(list->outlook->world, tree));
        list->places[tree] = (uint32_t)list->all.count;
    }
    return watchlist_find(list, tree);
}

void watchlist_sweep(watchlist *list)
{
    for (size_t i = list->all.count; i-- > 0;) {
        watch *t = list->all.items[i];
        if (t->holders || t->held_whole)
            continue;
        list->all.items[i] = list->all.items[--list->all.count];
        list->places[list->all.items[i]->tree] = (uint32_t)i + 1;
        list->places[t->tree] = 0;
        watch_free(t);
    }
}

/* Trees take turns, so that no one tick does all the measuring. */
static bool is_due(const watchlist *list, const watch *t, uint32_t every_ticks)
{
    return (list->outlook->world->weather.tick + t->tree) % every_ticks == 0;
}

static void review_job(void *context, size_t item, int worker)
{
    (void)worker;
    const watchlist *list = context;
    watch_review(list->work.items[item], list->outlook,
                 (float)(list->window_ticks / list->outlook->world->weather.rate_hz));
}

void watchlist_review(watchlist *list)
{
    list->work.count = 0;
    for (size_t i = 0; i < list->all.count; i++) {
        watch *t = list->all.items[i];
        t->demand = t->held_whole ? (demand){.cut = t->level_count - 1} : DEMAND_NOTHING;
        if (!t->reviewed || is_due(list, t, list->window_ticks))
            LIST_PUSH(list->work, t);
    }
    parallel_for(&list->workers, list->work.count, review_job, list);
}

static int compare_lateness(const void *left, const void *right)
{
    const late_watch *a = left, *b = right;
    if (a->excess != b->excess)
        return a->excess > b->excess ? -1 : 1;
    return a->watch->tree < b->watch->tree ? -1 : 1;
}

static void choose_catch_ups(watchlist *list, float budget)
{
    list->late.count = 0;
    list->caught_up_cost = 0;
    for (size_t i = 0; i < list->all.count; i++) {
        /* One tree cannot be shared among threads, so none may take the whole budget. */
        const float excess =
            watch_plan_catch_up(list->all.items[i], &list->outlook->world->weather, 0.5f * budget);
        if (excess > 0)
            LIST_PUSH(list->late, (late_watch){list->all.items[i], excess});
    }
    if (list->late.count > 1)
        qsort(list->late.items, list->late.count, sizeof(late_watch), compare_lateness);
    for (size_t i = 0; i < list->late.count; i++) {
        watch *t = list->late.items[i].watch;
        if (list->caught_up_cost + t->catch_up_cost > budget)
            continue;
        t->catching_up = true;
        list->caught_up_cost += t->catch_up_cost;
        LIST_PUSH(list->work, t);
    }
}

static void step_job(void *context, size_t item, int worker)
{
    const watchlist *list = context;
    watch *t = list->work.items[item];
    const uint32_t every_ticks =
        list->window_ticks < SAMPLE_EVERY_TICKS ? list->window_ticks : SAMPLE_EVERY_TICKS;
    watch_step(t, list->outlook, is_due(list, t, every_ticks), &list->scratches[worker]);
}

static void step_work(watchlist *list)
{
    parallel_for(&list->workers, list->work.count, step_job, list);
    for (size_t i = 0; i < list->work.count; i++)
        list->joint_steps += list->work.items[i]->joint_steps;
}

static bool needs_step(const watch *t)
{
    return !t->catching_up && (t->plant || t->demand.cut >= 0 || t->demand.leaves);
}

/* Trees of one model are stepped together, while its constants are in the cache. */
static void list_by_model(watchlist *list)
{
    size_t next[SCENE_MAX_MODELS] = {0};
    for (size_t i = 0; i < list->all.count; i++)
        next[list->all.items[i]->model_index] += needs_step(list->all.items[i]);
    for (size_t model = 0; model < SCENE_MAX_MODELS; model++) {
        const size_t count = next[model];
        next[model] = list->work.count;
        list->work.count += count;
    }
    LIST_RESERVE(list->work, list->work.count);
    for (size_t i = 0; i < list->all.count; i++)
        if (needs_step(list->all.items[i]))
            list->work.items[next[list->all.items[i]->model_index]++] = list->all.items[i];
}

void watchlist_step(watchlist *list, float catch_up_budget)
{
    /* The long jobs go first, so that no worker is left with one at the end. */
    list->work.count = 0;
    choose_catch_ups(list, catch_up_budget);
    list_by_model(list);
    step_work(list);
}

void watchlist_start_whole(watchlist *list)
{
    list->work.count = 0;
    for (size_t i = 0; i < list->all.count; i++) {
        watch *t = list->all.items[i];
        if (!t->held_whole || t->plant)
            continue;
        watch_review(t, list->outlook, 0);
        t->demand = (demand){.cut = t->level_count - 1};
        t->catching_up = watch_plan_catch_up(t, &list->outlook->world->weather, INFINITY) > 0;
        LIST_PUSH(list->work, t);
    }
    step_work(list);
}

void watchlist_add_stats(const watchlist *list, forest_stats *stats)
{
    double levels_m2[SKELETON_MAX_LEVELS] = {0}, leaves_m2 = 0;
    for (size_t i = 0; i < list->all.count; i++) {
        const watch *t = list->all.items[i];
        for (int level = 0; level < t->level_count; level++)
            levels_m2[level] +=
                (double)t->levels[level].shown_m * t->levels[level].shown_m / (double)list->all.count;
        leaves_m2 += (double)t->leaf_rms_m * t->leaf_rms_m / (double)list->all.count;
        stats->leaves_articulated += t->leaves.count;
        if (!t->plant || plant_cut(t->plant) < 0)
            continue;
        stats->trees_simulated++;
        stats->joints_simulated += t->model->skeleton.level_end[plant_cut(t->plant)];
    }
    for (int level = 0; level < SKELETON_MAX_LEVELS; level++)
        stats->level_rms_m[level] = (float)sqrt(levels_m2[level]);
    stats->leaf_rms_m = (float)sqrt(leaves_m2);
    stats->joint_steps = list->joint_steps;
}
