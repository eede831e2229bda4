#include "lod/detail/lod_table.h"

#include <string.h>

#include "sim/cost/work.h"

/* Each model has a batch, and the bare trunks of all share one more. Trees that catch up have batches of
 * their own, which go first so that no worker is left with a long job at the end. */
enum {
    TRUNK_BATCH = SCENE_MAX_MODELS,
    MODEL_BATCHES,
    BATCHES = 2 * MODEL_BATCHES
};

lod_table lod_table_open(const forecast *fc, const parallel *workers, uint32_t window_ticks)
{
    return (lod_table){
        .forecast = fc,
        .workers = *workers,
        .window_ticks = window_ticks,
        .places = NEW(uint32_t, fc->world->scene->tree_count),
        .place_count = fc->world->scene->tree_count,
        .scratches = memory_new_aligned((size_t)parallel_width(workers), sizeof(lod_scratch)),
    };
}

void lod_table_close(lod_table *table)
{
    for (size_t i = 0; i < table->all.count; i++)
        tree_lod_free(table->all.items[i].lod);
    encoder_store_close(&table->encoders);
    for (int i = 0; i < parallel_width(&table->workers); i++) {
        plant_scratch_free(&table->scratches[i].plant);
        encoder_scratch_free(&table->scratches[i].encoder);
    }
    FREE_ALL(table->scratches, table->places, table->all.items, table->due.items, table->work.items,
             table->job_ends.items, table->late.items);
}

static lod_entry *entry_of(const lod_table *table, const tree_lod *t)
{
    return &table->all.items[table->places[t->tree] - 1];
}

tree_lod *lod_table_find(const lod_table *table, uint32_t tree)
{
    return tree < table->place_count && table->places[tree] ? table->all.items[table->places[tree] - 1].lod
                                                            : NULL;
}

static void make_place(lod_table *table, uint32_t tree)
{
    const size_t planted = tree + 1 - table->forecast->world->scene->tree_count,
                 count = tree + planted + 1024;
    uint32_t *places = NEW(uint32_t, count);
    memcpy(places, table->places, table->place_count * sizeof *places);
    memory_free(table->places);
    table->places = places;
    table->place_count = count;
}

tree_lod *lod_table_hold(lod_table *table, uint32_t tree)
{
    if (tree >= table->place_count)
        make_place(table, tree);
    if (!table->places[tree]) {
        LIST_PUSH(table->all, (lod_entry){tree_lod_new(table->forecast, tree), .step_tick = UINT64_MAX});
        table->places[tree] = (uint32_t)table->all.count;
    }
    tree_lod *t = lod_table_find(table, tree);
    t->holders++;
    return t;
}

void lod_table_release(lod_table *table, tree_lod *t)
{
    if (--t->holders > 0)
        return;
    const uint32_t place = table->places[t->tree];
    table->all.items[place - 1] = table->all.items[--table->all.count];
    table->places[table->all.items[place - 1].lod->tree] = place;
    table->places[t->tree] = 0;
    tree_lod_free(t);
}

void lod_table_wake(lod_table *table, tree_lod *t)
{
    tree_lod_gather_requests(t);
    lod_entry *entry = entry_of(table, t);
    entry->step_tick = 0;
    entry->step_work = tree_lod_step_work(t, t->demand.cut);
    const bool is_bare_trunk = t->demand.cut == 0 && !t->demand.limbs && !t->touch && !t->model->soft;
    entry->batch = (uint16_t)(is_bare_trunk ? TRUNK_BATCH : t->place->model);
    entry->may_be_late = true;
}

void lod_table_review_soon(lod_table *table, const tree_lod *t)
{
    entry_of(table, t)->review_tick = 0;
}

void lod_table_disturb(lod_table *table, tree_lod *t)
{
    lod_table_review_soon(table, t);
    if (!t->plant)
        return;
    plant_rewind(t->plant, &table->forecast->world->weather);
    lod_table_wake(table, t);
}

static void review_job(void *context, size_t item, int worker)
{
    const lod_table *table = context;
    const weather *w = &table->forecast->world->weather;
    lod_entry *entry = &table->all.items[table->due.items[item]];
    tree_lod_review(entry->lod, table->forecast, (float)(table->window_ticks / w->rate_hz));
    table->scratches[worker].work += REVIEW_WORK + SHAPE_TEST_WORK * (float)entry->lod->fields_near;
    entry->step_work = tree_lod_step_work(entry->lod, entry->lod->demand.cut);
    /* Trees take turns, so that no one tick does all the measuring. */
    entry->review_tick = w->tick + table->window_ticks - (w->tick + entry->lod->tree) % table->window_ticks;
}

void lod_table_review(lod_table *table)
{
    const uint64_t now = table->forecast->world->weather.tick;
    uint32_t *due = LIST_RESERVE(table->due, table->all.count + 1);
    size_t count = 0;
    for (uint32_t i = 0; i < table->all.count; i++) {
        const uint64_t tick = table->all.items[i].review_tick;
        due[count] = i;
        count += (tick <= now) | (tick > now + table->window_ticks); /* the window may have been shortened */
    }
    parallel_for(&table->workers, count, review_job, table);
}

static int compare_lateness(const void *left, const void *right)
{
    const late_tree *a = left, *b = right;
    if (a->excess != b->excess)
        return a->excess > b->excess ? -1 : 1;
    return a->lod->tree < b->lod->tree ? -1 : 1;
}

static void list_due(lod_table *table)
{
    const uint64_t now = table->forecast->world->weather.tick;
    uint32_t *due = LIST_RESERVE(table->due, table->all.count + 1);
    size_t count = 0;
    for (uint32_t i = 0; i < table->all.count; i++) {
        due[count] = i;
        count += table->all.items[i].step_tick <= now;
    }
    table->due.count = count;
}

float lod_table_due_work(const lod_table *table)
{
    const uint64_t now = table->forecast->world->weather.tick;
    float work = 0;
    for (size_t i = 0; i < table->all.count; i++)
        work += table->all.items[i].step_tick <= now ? table->all.items[i].step_work : 0.0f;
    return work;
}

static void choose_catch_ups(lod_table *table, float budget)
{
    table->late.count = 0;
    table->caught_up_cost = 0;
    for (size_t i = 0; i < table->due.count; i++) {
        const lod_entry *entry = &table->all.items[table->due.items[i]];
        /* One tree cannot be shared among threads, so none may take the whole budget. */
        const float excess =
            entry->may_be_late ? tree_lod_plan_catch_up(entry->lod, table->forecast, 0.5f * budget) : 0;
        if (excess > 0)
            LIST_PUSH(table->late, (late_tree){entry->lod, excess});
    }
    LIST_SORT(table->late, compare_lateness);
    for (size_t i = 0; i < table->late.count; i++) {
        tree_lod *t = table->late.items[i].lod;
        if (table->caught_up_cost + t->catch_up_cost > budget)
            continue;
        t->catching_up = true;
        table->caught_up_cost += t->catch_up_cost;
    }
}

static size_t batch_of(const lod_entry *entry)
{
    return entry->batch + (entry->may_be_late && entry->lod->catching_up ? 0 : MODEL_BATCHES);
}

/* Trees of one model are stepped together, while its constants are in the cache. */
static void list_jobs(lod_table *table)
{
    uint32_t next[BATCHES] = {0}, total = 0;
    for (size_t i = 0; i < table->due.count; i++)
        next[batch_of(&table->all.items[table->due.items[i]])]++;
    table->job_ends.count = 0;
    for (size_t batch = 0; batch < BATCHES; batch++) {
        const uint32_t end = total + next[batch],
                       size = batch % MODEL_BATCHES == TRUNK_BATCH ? PLANTS_AT_ONCE : 1;
        for (next[batch] = total; total < end;) {
            total = end - total > size ? total + size : end;
            LIST_PUSH(table->job_ends, total);
        }
    }
    LIST_RESERVE(table->work, total);
    for (size_t i = 0; i < table->due.count; i++)
        table->work.items[next[batch_of(&table->all.items[table->due.items[i]])]++] = table->due.items[i];
}

static void step_job(void *context, size_t item, int worker)
{
    const lod_table *table = context;
    const uint32_t first = item ? table->job_ends.items[item - 1] : 0;
    const uint32_t *places = table->work.items + first;
    const int count = (int)(table->job_ends.items[item] - first);
    tree_lod *lods[PLANTS_AT_ONCE] = {0};
    for (int i = 0; i < count; i++)
        lods[i] = table->all.items[places[i]].lod;
    tree_lods_step(lods, count, table->forecast, table->window_ticks, &table->scratches[worker]);
    for (int i = 0; i < count; i++) {
        table->all.items[places[i]].step_tick = lods[i]->due_tick;
        table->all.items[places[i]].may_be_late = tree_lod_may_be_late(lods[i]);
    }
}

static void step_due(lod_table *table, float catch_up_budget)
{
    choose_catch_ups(table, catch_up_budget);
    list_jobs(table);
    parallel_for(&table->workers, table->job_ends.count, step_job, table);
    for (lod_scratch *s = table->scratches; s < table->scratches + parallel_width(&table->workers); s++) {
        table->joint_steps += s->joint_steps;
        table->work_done += s->work;
        s->joint_steps = 0;
        s->work = 0;
    }
}

void lod_table_step(lod_table *table, float catch_up_budget)
{
    list_due(table);
    step_due(table, catch_up_budget);
    encoder_store_sweep(&table->encoders, table->forecast->world->weather.tick);
}

void lod_table_hold_whole(lod_table *table, const uint32_t *trees, size_t count)
{
    table->due.count = 0;
    for (size_t i = 0; i < count; i++) {
        tree_lod *t = lod_table_hold(table, trees[i]);
        const bool is_new = !t->held_whole && !t->plant;
        t->held_whole = true;
        lod_table_wake(table, t);
        if (!is_new)
            continue;
        tree_lod_review(t, table->forecast, 0);
        LIST_PUSH(table->due, table->places[t->tree] - 1);
    }
    step_due(table, INFINITY);
}

void lod_table_add_stats(const lod_table *table, forest_stats *stats)
{
    double levels_m2[SKELETON_MAX_LEVELS] = {0}, leaves_m2 = 0;
    for (size_t i = 0; i < table->all.count; i++) {
        const tree_lod *t = table->all.items[i].lod;
        for (int level = 0; level < t->level_count; level++)
            levels_m2[level] +=
                (double)t->levels[level].shown_m * t->levels[level].shown_m / (double)table->all.count;
        leaves_m2 += (double)t->leaf_rms_m * t->leaf_rms_m / (double)table->all.count;
        stats->leaves_articulated += t->leaves.count;
        if (!t->plant || plant_cut(t->plant) < 0)
            continue;
        stats->trees_simulated++;
        stats->joints_simulated += t->model->skeleton.level_end[plant_cut(t->plant)];
    }
    for (int level = 0; level < SKELETON_MAX_LEVELS; level++)
        stats->level_rms_m[level] = (float)sqrt(levels_m2[level]);
    stats->leaf_rms_m = (float)sqrt(leaves_m2);
    stats->joint_steps = table->joint_steps;
}

void lod_table_count_joints(const lod_table *table, uint64_t by_level[SKELETON_MAX_LEVELS])
{
    for (size_t i = 0; i < table->all.count; i++) {
        const tree_lod *t = table->all.items[i].lod;
        const uint32_t *ends = t->model->skeleton.level_end;
        for (int level = 0; t->plant && level <= plant_cut(t->plant); level++)
            by_level[level] += ends[level] - (level ? ends[level - 1] : 0);
    }
}
