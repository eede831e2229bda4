/* The stages of a tick. */
#include <string.h>

#include "lod/tick/ticker.h"
#include "lod/view/replicate.h"
#include "lod/viewer/local_viewer.h"
#include "sim/cost/work.h"
#include "sim/world/autumn.h"

/* What a thread makes for joining viewers, in about a seventh of its time. */
#define FRESH_TILES_A_THREAD_SECOND 1500.0f

/* Each viewer's unsent models are a copy, so those who join together share a rate, down to a least one each.
 */
#define SHARED_ASSET_BYTES_S 50e6f
#define LEAST_SHARE_BYTES_S 2.5e6f

/* Viewers that scan in the same tick divide this share of the nominal tick among the trees that they find,
 * but each has enough for a walker's view in a breeze. */
#define NEW_TREES_SHARE 0.4f
#define LEAST_NEW_TREES_WORK 60000.0f

/* The share of the nominal tick that may go to building occlusion maps. */
#define OCCLUSION_SHARE 0.25f

/* One twig or leaf that is being pushed shows from near by, though it adds nothing to its tree's RMS. */
#define LEAST_FRESH_PUSH_M 0.01f

/* A removed tree's slot is kept for longer than a query can look back. */
#define SLOT_KEPT_S 2.0

static void free_slots(ticker *t)
{
    removed_tree *all = t->removed.items;
    size_t due = 0, kept = 0;
    for (; due < t->removed.count && ticker_now(t) - all[due].tick > rules_ticks_in(&t->rules, SLOT_KEPT_S);
         due++) {
        if (lod_table_find(&t->lods, all[due].tree)) {
            all[kept++] = all[due];
            continue;
        }
        queried_trees_forget_tree(&t->queries.trees, all[due].tree);
        rules_free_tree(&t->rules, all[due].tree);
    }
    if (due > kept)
        memmove(all + kept, all + due, (t->removed.count - due) * sizeof *all);
    t->removed.count -= due - kept;
}

/* Passes what edits have done on to the trees that are simulated, and to the viewers. */
static void take_effects(ticker *t)
{
    const world *w = &t->rules.world;
    const edit_effects *done = &t->rules.effects;
    for (size_t i = 0; i < done->planted.count; i++)
        forecast_admit(&t->forecast, world_tree(w, done->planted.items[i]));
    for (size_t i = 0; i < done->disturbed.count; i++) {
        tree_lod *lod = lod_table_find(&t->lods, done->disturbed.items[i]);
        if (lod)
            lod_table_disturb(&t->lods, lod);
    }
    for (size_t i = 0; i < done->places.count; i++)
        LIST_PUSH(t->events.alarms, (alarm_zone){done->places.items[i], INFINITY});
    for (size_t i = 0; i < done->removed.count; i++) {
        LIST_PUSH(t->events.removed, done->removed.items[i]);
        if (changes_is_planted(&w->changes, done->removed.items[i]))
            LIST_PUSH(t->removed, (removed_tree){done->removed.items[i], ticker_now(t)});
    }
    LIST_EACH(const force_field, field, done->fields)
        LIST_PUSH(t->events.new_fields, *field);
    LIST_EACH(const force_field, field, done->stopped_fields)
        LIST_PUSH(t->events.stopped_fields, *field);
    rules_clear_effects(&t->rules);
    free_slots(t);
}

/* Around each camera in turn, and only once where several are together. */
static void drop_autumn_leaves(ticker *t)
{
    const uint64_t every_ticks = rules_ticks_in(&t->rules, AUTUMN_EVERY_S);
    if (!autumn_is_under_way(&t->rules.world))
        return;
    for (size_t i = ticker_now(t) % every_ticks; i < t->viewers.count; i += every_ticks)
        if (viewer_is_sent_leaves(t->viewers.items[i]) &&
            !viewer_list_has_earlier_near(&t->viewers, i, AUTUMN_RADIUS_M))
            autumn_drop_leaves(t->rules.wreck, t->viewers.items[i]->latest_camera.eye_m);
}

static void list_field_bounds(ticker *t)
{
    const weather *w = &t->rules.world.weather;
    LIST_EACH(const force_field, f, w->fields)
        LIST_PUSH(t->events.field_bounds, world_field_bounds(f, weather_time_s(w) - t->forecast.memory_s,
                                                             weather_time_s(w) + FORECAST_AHEAD_S));
}

static void list_pushed_trees(ticker *t)
{
    for (size_t i = 0; i < t->touched.pushed.count; i++) {
        tree_lod *lod = t->touched.pushed.items[i];
        LIST_PUSH(t->events.pushed, lod->tree);
        const alarm_zone push = {sphere_placed(lod->place, lod->model->bounds), tree_lod_disturbance_m(lod)};
        const float least_m = ticker_now(t) <= lod->hurried_until_tick ? LEAST_FRESH_PUSH_M : 0.0f;
        LIST_PUSH(t->events.pushes, (alarm_zone){push.bounds, maxf(push.motion_m, least_m)});
        if (!lod->disturbance_is_news)
            continue;
        LIST_PUSH(t->events.alarms, push);
        lod_table_review_soon(&t->lods, lod);
        lod->disturbance_is_news = false;
    }
}

static void wake_viewers(ticker *t)
{
    t->awake.count = 0;
    for (size_t i = 0; i < t->viewers.count; i++)
        if (!t->viewers.items[i]->feed.is_local || local_viewer_wake(t->viewers.items[i]))
            LIST_PUSH(t->awake, t->viewers.items[i]);
}

static void govern(ticker *t, float busy_share)
{
    tick_load last = {busy_share, (float)(ticker_work(t) - t->governed_work), t->lods.caught_up_cost,
                      .viewers = 0};
    for (size_t i = 0; i < t->awake.count; i++) {
        last.largest_cost = maxf(last.largest_cost, t->awake.items[i]->relevancy.cost);
        last.viewers += (float)viewer_is_watching(t->awake.items[i]);
    }
    t->governed_work = ticker_work(t);
    governor_update(&t->governor, last);
}

static void move_world(ticker *t, float busy_share)
{
    rules_step(&t->rules);
    take_effects(t);
    forecast_update(&t->forecast, (float)t->lods.window_ticks / t->def.rate_hz);
    drop_autumn_leaves(t);
    list_field_bounds(t);
    touched_trees_reach(&t->touched);
    list_pushed_trees(t);
    tick_events_write(&t->events, &t->rules.world, t->rules.wreck);
    wake_viewers(t);
    govern(t, busy_share);
}

/* What each viewer may spend on finding trees in this tick. */
typedef struct finding {
    const ticker *ticker;
    asset_budget assets;
    float new_trees_work;
} finding;

static void look_job(void *context, size_t item, int worker)
{
    (void)worker;
    const ticker *t = context;
    viewer_look(t->awake.items[item], t->governor.allowance);
}

static void scan_job(void *context, size_t item, int worker)
{
    (void)worker;
    const finding *f = context;
    viewer_scan(f->ticker->awake.items[item], f->assets, f->new_trees_work);
}

static void find_occlusion(ticker *t)
{
    const float most_builds = maxf(OCCLUSION_SHARE * t->governor.nominal_cost / USUAL_OCCLUSION_MAP_WORK, 1);
    occlusion_cache_begin_tick(&t->occlusion, isinf(most_builds) ? UINT32_MAX : (uint32_t)most_builds);
    LIST_EACH(const changed_tree, changed, t->events.trees)
        t->work += occlusion_cache_note_change(&t->occlusion, changed->tree);
    /* Each tick begins with another viewer, so that none waits long when too many maps are wanted. */
    for (size_t i = 0; i < t->awake.count; i++)
        viewer_find_occlusion(t->awake.items[(i + ticker_now(t) * 7919) % t->awake.count], &t->occlusion);
    occlusion_cache_build(&t->occlusion, &t->def.parallel);
}

static void find_trees(ticker *t)
{
    float owed = 0;
    for (size_t i = 0; i < t->awake.count; i++)
        owed += (float)(viewer_is_watching(t->awake.items[i]) &&
                        asset_streamer_is_owed(&t->awake.items[i]->assets, &t->awake.items[i]->interest));
    const float fresh_tiles =
        FRESH_TILES_A_THREAD_SECOND * (float)parallel_width(&t->def.parallel) / t->def.rate_hz;
    finding shares = {.ticker = t};
    shares.assets = (asset_budget){
        (size_t)(maxf(SHARED_ASSET_BYTES_S / maxf(owed, 1), LEAST_SHARE_BYTES_S) / t->def.rate_hz),
        (uint32_t)maxf(fresh_tiles / maxf(owed, 1), 1)};
    parallel_for(&t->def.parallel, t->awake.count, look_job, t);
    find_occlusion(t);
    float scanning = 0;
    for (size_t i = 0; i < t->awake.count; i++)
        scanning += (float)t->awake.items[i]->will_scan;
    shares.new_trees_work =
        maxf(NEW_TREES_SHARE * t->governor.nominal_cost / maxf(scanning, 1), LEAST_NEW_TREES_WORK);
    parallel_for(&t->def.parallel, t->awake.count, scan_job, &shares);
    for (size_t i = 0; i < t->awake.count; i++)
        viewer_attach(t->awake.items[i], &t->lods, &t->grids);
    grid_bank_sweep(&t->grids, ticker_now(t));
}

static void choose_job(void *context, size_t item, int worker)
{
    (void)worker;
    const ticker *t = context;
    if (t->governor.is_pressed)
        viewer_cut_back(t->awake.items[item], t->governor.allowance);
    else
        viewer_choose(t->awake.items[item]);
}

static void choose_detail(ticker *t)
{
    lod_table_review(&t->lods);
    governor_foresee(&t->governor, lod_table_due_work(&t->lods));
    parallel_for(&t->def.parallel, t->awake.count, choose_job, t);
    for (size_t i = 0; i < t->awake.count; i++)
        relevancy_send_requests(&t->awake.items[i]->relevancy, &t->lods);
}

static void step_trees(ticker *t)
{
    collider_set *colliders = &t->rules.colliders;
    lod_table_step(&t->lods, t->governor.catch_up_budget);
    touched_trees_finish(&t->touched);
    for (size_t i = 0; i < colliders->clients.count; i++) {
        viewer *v = viewer_list_find(&t->viewers, colliders->clients.items[i]->client);
        if (v)
            colliders_write_forces(colliders->clients.items[i], ticker_now(t), t->def.rate_hz, &v->out);
    }
    colliders_end_tick(colliders);
}

static void grid_job(void *context, size_t item, int worker)
{
    const ticker *t = context;
    grid_update(t->grids.grids.items[item], &t->rules.world, &t->lods.scratches[worker].encoder.track);
}

static void frame_job(void *context, size_t item, int worker)
{
    (void)worker;
    viewer *v = ((const ticker *)context)->viewers.items[item];
    if (!v->feed.is_local || v->feed.is_awake)
        viewer_write_frame(v);
    if (v->feed.is_local)
        local_viewer_finish(v);
}

static void send_frames(ticker *t, ticker_send *send, void *context)
{
    parallel_for(&t->def.parallel, t->grids.grids.count, grid_job, t);
    parallel_for(&t->def.parallel, t->viewers.count, frame_job, t);
    for (size_t i = 0; i < t->viewers.count; i++) {
        viewer *v = t->viewers.items[i];
        if (!v->feed.is_local || v->feed.is_awake || v->out.size > 0)
            t->work += viewer_take_work(v);
        if (v->out.size == 0)
            continue;
        send(context, v->id, v->out);
        v->out = (buffer){0};
    }
    tick_events_clear(&t->events);
}

static void end_stage(ticker *t, tick_stage stage, double *began_s)
{
    const double now_s = t->def.now_s ? t->def.now_s() : 0;
    t->stage_s[stage] += now_s - *began_s;
    *began_s = now_s;
}

void ticker_advance(ticker *t, float busy_share, ticker_send *send, void *context)
{
    double began_s = t->def.now_s ? t->def.now_s() : 0;
    move_world(t, busy_share);
    end_stage(t, STAGE_WORLD, &began_s);
    find_trees(t);
    end_stage(t, STAGE_FIND, &began_s);
    choose_detail(t);
    end_stage(t, STAGE_CHOOSE, &began_s);
    step_trees(t);
    end_stage(t, STAGE_STEP, &began_s);
    send_frames(t, send, context);
    end_stage(t, STAGE_ENCODE, &began_s);
}
