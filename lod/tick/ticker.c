#include "lod/tick/state.h"
#include "sim/rules/snapshot.h"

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

ticker_def ticker_default_def(const scene *s)
{
    return (ticker_def){.scene = s,
                        .rate_hz = 30,
                        .lod_window_ticks = s->lod_window_ticks,
                        .most_pinned_trees = TICKER_MOST_PINNED_TREES};
}

static void write_model_job(void *context, size_t item, int worker)
{
    (void)worker;
    const ticker *t = context;
    const scene_model *model = &t->def.scene->models[item];
    t->model_messages[item] = model_forms_new((uint32_t)item, model->species, &model->model->skeleton);
}

/* Viewers have let go of their trees. */
static void close_lods(ticker *t)
{
    touches_let_go(t);
    query_context_free(t->queries);
    t->queries = NULL;
    grid_bank_close(&t->grids);
    t->work += t->lods.work_done;
    lod_table_close(&t->lods);
}

ticker *ticker_new(const ticker_def *def)
{
    ticker *t = NEW(ticker, 1);
    t->def = *def;
    t->touches = touches_new();
    rules_open(&t->rules,
               &(rules_def){def->scene, def->parallel, def->rate_hz, def->stepped, def->warn,
                            def->warn_context, def->cancelled, def->cancelled_context},
               def->first_tick);
    t->news.events = &t->rules.events;
    calibration *calibrations = def->sibling ? memory_copy(def->sibling->forecast.calibrations,
                                                           def->scene->model_count, sizeof(calibration))
                                             : calibrate_models(&t->rules.world, &def->parallel);
    t->forecast = forecast_open(&t->rules.world, &def->policy, calibrations);
    t->lods = lod_table_open(&t->forecast, &def->parallel, def->lod_window_ticks);
    t->governor = def->stepped ? governor_off(def->rate_hz, def->paced_catch_up)
                               : governor_open(def->rate_hz, parallel_width(&def->parallel));
    t->compressed_tiles = tile_cache_new();
    t->model_messages = NEW(model_forms, def->scene->model_count);
    parallel_for(&def->parallel, def->scene->model_count, write_model_job, t);
    return t;
}

void ticker_free(ticker *t)
{
    if (!t)
        return;
    for (size_t i = 0; i < t->viewers.count; i++)
        viewer_free(t->viewers.items[i], &t->lods);
    for (uint32_t i = 0; i < t->def.scene->model_count; i++)
        model_forms_free(&t->model_messages[i]);
    free(t->viewers.items);
    free(t->model_messages);
    tile_cache_free(t->compressed_tiles);
    close_lods(t);
    touches_free(t);
    tick_events_close(&t->news);
    forecast_close(&t->forecast);
    rules_close(&t->rules);
    free(t->removed.items);
    free(t);
}

world_rules *ticker_rules(ticker *t)
{
    return &t->rules;
}

void ticker_edit_wind(ticker *t, uint64_t tick, wind_edit change)
{
    const weather *w = &t->rules.world.weather;
    wind_change(w->wind, (double)tick / w->rate_hz, change.speed_m_s, change.direction_deg);
}

void ticker_set_lod_window(ticker *t, uint32_t ticks)
{
    t->lods.window_ticks = ticks;
}

/* Back to the scene as it was, at this tick. */
static void forget_edits(ticker *t, uint64_t tick)
{
    t->def.first_tick = tick;
    for (size_t i = 0; i < t->viewers.count; i++) {
        viewer *v = t->viewers.items[i];
        viewer_restart(v, &t->lods);
        if (t->rules.world.changes.by_tree.count || t->rules.world.changes.planting_revision)
            asset_streamer_start_again(&v->assets, &v->out);
        while (v->interest.pinned.count &&
               v->interest.pinned.items[v->interest.pinned.count - 1].tree >= t->def.scene->tree_count)
            v->interest.pinned.count--;
    }
    const uint32_t window_ticks = t->lods.window_ticks;
    close_lods(t);
    tick_events_close(&t->news);
    t->removed.count = 0;
    rules_restart(&t->rules, tick);
    t->lods = lod_table_open(&t->forecast, &t->def.parallel, window_ticks);
    forecast_forget(&t->forecast);
}

void ticker_reset(ticker *t)
{
    for (size_t i = 0; i < t->viewers.count; i++)
        t->viewers.items[i]->reader.last_event = 0;
    forget_edits(t, t->def.first_tick);
}

bool ticker_take_snapshot(ticker *t, const fields *f)
{
    if (!snapshot_is_readable(f))
        return false;
    forget_edits(t, ticker_now(t));
    const bool taken = rules_take_snapshot(&t->rules, f);
    t->news.last_event_before = t->rules.events.last;
    return taken;
}

void ticker_end_loading(ticker *t)
{
    const changes *c = &t->rules.world.changes;
    rules_end_loading(&t->rules);
    for (size_t i = 0; i < c->planted.count; i++)
        if (c->planted.items[i])
            forecast_admit(&t->forecast, c->planted.items[i]);
    tick_events_clear(&t->news);
    forecast_forget(&t->forecast);
}

void ticker_skip_to(ticker *t, uint64_t tick)
{
    for (size_t i = 0; i < t->viewers.count; i++)
        viewer_restart(t->viewers.items[i], &t->lods);
    const uint32_t window_ticks = t->lods.window_ticks;
    close_lods(t);
    t->rules.world.weather.tick = tick;
    weather_recall(&t->rules.world.weather);
    t->lods = lod_table_open(&t->forecast, &t->def.parallel, window_ticks);
    forecast_forget(&t->forecast);
}

static void look_job(void *context, size_t item, int worker)
{
    (void)worker;
    const ticker *t = context;
    viewer_look(t->viewers.items[item], t->governor.allowance, t->asset_share);
}

static void scan_job(void *context, size_t item, int worker)
{
    (void)worker;
    const ticker *t = context;
    viewer_scan(t->viewers.items[item], t->scan_share);
}

static void choose_job(void *context, size_t item, int worker)
{
    (void)worker;
    const ticker *t = context;
    if (t->governor.is_pressed)
        viewer_cut_back(t->viewers.items[item], t->governor.allowance);
    else
        viewer_choose(t->viewers.items[item]);
}

static void grid_job(void *context, size_t item, int worker)
{
    const ticker *t = context;
    grid_update(t->grids.grids.items[item], &t->rules.world, &t->lods.scratches[worker].encoder);
}

static void frame_job(void *context, size_t item, int worker)
{
    (void)worker;
    viewer_write_frame(((const ticker *)context)->viewers.items[item]);
}

static void govern(ticker *t, float busy_share)
{
    tick_load last = {busy_share, (float)(ticker_work(t) - t->governed_work), t->lods.caught_up_cost,
                      .viewers = 0};
    for (size_t i = 0; i < t->viewers.count; i++) {
        last.largest_cost = maxf(last.largest_cost, t->viewers.items[i]->relevancy.cost);
        last.viewers += (float)viewer_is_watching(t->viewers.items[i]);
    }
    t->governed_work = ticker_work(t);
    governor_update(&t->governor, last);
}

static void find_trees(ticker *t)
{
    float owed = 0;
    for (size_t i = 0; i < t->viewers.count; i++)
        owed += (float)(viewer_is_watching(t->viewers.items[i]) &&
                        asset_streamer_is_owed(&t->viewers.items[i]->assets));
    const float fresh_tiles =
        FRESH_TILES_A_THREAD_SECOND * (float)parallel_width(&t->def.parallel) / t->def.rate_hz;
    t->asset_share = (asset_budget){
        (size_t)(maxf(SHARED_ASSET_BYTES_S / maxf(owed, 1), LEAST_SHARE_BYTES_S) / t->def.rate_hz),
        (uint32_t)maxf(fresh_tiles / maxf(owed, 1), 1)};
    parallel_for(&t->def.parallel, t->viewers.count, look_job, t);
    float scanning = 0;
    for (size_t i = 0; i < t->viewers.count; i++)
        scanning += (float)t->viewers.items[i]->will_scan;
    t->scan_share = t->def.stepped ? INFINITY
                                   : maxf(NEW_TREES_SHARE * t->governor.nominal_cost / maxf(scanning, 1),
                                          LEAST_NEW_TREES_WORK);
    if (scanning > 0)
        parallel_for(&t->def.parallel, t->viewers.count, scan_job, t);
    for (size_t i = 0; i < t->viewers.count; i++)
        viewer_attach(t->viewers.items[i], &t->lods, &t->grids);
    grid_bank_sweep(&t->grids, ticker_now(t));
}

static void choose_detail(ticker *t)
{
    lod_table_review(&t->lods);
    governor_foresee(&t->governor, lod_table_due_work(&t->lods));
    parallel_for(&t->def.parallel, t->viewers.count, choose_job, t);
    for (size_t i = 0; i < t->viewers.count; i++)
        relevancy_send_requests(&t->viewers.items[i]->relevancy, &t->lods);
}

static void send_frames(ticker *t, ticker_send *send, void *context)
{
    parallel_for(&t->def.parallel, t->grids.grids.count, grid_job, t);
    parallel_for(&t->def.parallel, t->viewers.count, frame_job, t);
    for (size_t i = 0; i < t->viewers.count; i++) {
        viewer *v = t->viewers.items[i];
        t->work += viewer_take_work(v);
        if (v->out.size == 0)
            continue;
        send(context, v->id, v->out);
        v->out = (buffer){0};
    }
}

static void list_field_bounds(ticker *t)
{
    const weather *w = &t->rules.world.weather;
    for (const force_field *f = w->fields.items; f && f < w->fields.items + w->fields.count; f++)
        LIST_PUSH(t->news.field_bounds, world_field_bounds(f, weather_time_s(w) - t->forecast.memory_s,
                                                           weather_time_s(w) + FORECAST_AHEAD_S));
}

static void end_stage(ticker *t, tick_stage stage)
{
    const double now_s = t->def.now_s ? t->def.now_s() : 0;
    t->stage_s[stage] += now_s - t->stage_began_s;
    t->stage_began_s = now_s;
}

void ticker_advance(ticker *t, float busy_share, ticker_send *send, void *context)
{
    t->stage_began_s = t->def.now_s ? t->def.now_s() : 0;
    rules_step(&t->rules);
    ticker_take_effects(t);
    forecast_update(&t->forecast, (float)t->lods.window_ticks / t->def.rate_hz);
    ticker_drop_autumn_leaves(t);
    list_field_bounds(t);
    touches_reach(t);
    rules_clear_effects(&t->rules);
    tick_events_write(&t->news, &t->rules.world, t->rules.wreck);
    govern(t, busy_share);
    end_stage(t, STAGE_WORLD);
    find_trees(t);
    end_stage(t, STAGE_FIND);
    choose_detail(t);
    end_stage(t, STAGE_CHOOSE);
    lod_table_step(&t->lods, t->governor.catch_up_budget);
    touches_answer(t);
    end_stage(t, STAGE_STEP);
    send_frames(t, send, context);
    tick_events_clear(&t->news);
    end_stage(t, STAGE_ENCODE);
}

double ticker_work(const ticker *t)
{
    return t->work + t->rules.work + t->lods.work_done;
}

double ticker_nominal_work(const ticker *t)
{
    return WORK_A_THREAD_SECOND * (float)parallel_width(&t->def.parallel) / t->def.rate_hz;
}

uint64_t ticker_now(const ticker *t)
{
    return t->rules.world.weather.tick;
}

void ticker_hold_whole(ticker *t, const uint32_t *trees, size_t count)
{
    lod_table_hold_whole(&t->lods, trees, count);
}

const pose_source *ticker_pose(const ticker *t, uint32_t tree)
{
    const tree_lod *known = lod_table_find(&t->lods, tree);
    return known && known->plant ? plant_pose(known->plant) : NULL;
}

uint64_t ticker_tree_joint_steps(const ticker *t, uint32_t tree)
{
    const tree_lod *known = lod_table_find(&t->lods, tree);
    return known && known->stepped_tick == ticker_now(t) ? known->joint_steps : 0;
}
