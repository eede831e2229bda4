#include "lod/tick/ticker.h"

#include <inttypes.h>
#include <string.h>

#include "lod/detail/governor.h"
#include "lod/view/viewer.h"

/* What a thread makes for joining viewers, in about a seventh of its time. */
#define FRESH_TILES_A_THREAD_SECOND 1500.0f

struct ticker {
    ticker_def def;
    double stage_s[TICK_STAGES], stage_began_s;
    world world;
    outlook outlook;
    watchlist watches;
    grid_bank grids;
    governor governor;
    model_forms *model_messages;
    tile_cache *compressed_tiles;
    LIST(viewer *) viewers;  /* in order of id */
    uint64_t frames_skipped; /* of viewers that have left */
    uint32_t fresh_tiles;    /* for each viewer in this tick */
};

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

ticker *ticker_new(const ticker_def *def)
{
    ticker *t = NEW(ticker, 1);
    t->def = *def;
    t->world = world_open(def->scene, def->rate_hz, def->first_tick);
    calibration *calibrations = def->sibling ? memory_copy(def->sibling->outlook.calibrations,
                                                           def->scene->model_count, sizeof(calibration))
                                             : calibrate_models(&t->world, &def->parallel);
    t->outlook = outlook_open(&t->world, &def->policy, calibrations);
    t->watches = watchlist_open(&t->outlook, &def->parallel, def->lod_window_ticks);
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
        viewer_free(t->viewers.items[i], &t->watches);
    for (uint32_t i = 0; i < t->def.scene->model_count; i++)
        model_forms_free(&t->model_messages[i]);
    free(t->viewers.items);
    free(t->model_messages);
    tile_cache_free(t->compressed_tiles);
    grid_bank_close(&t->grids);
    watchlist_close(&t->watches);
    outlook_close(&t->outlook);
    world_close(&t->world);
    free(t);
}

static size_t viewer_place(const ticker *t, uint64_t id)
{
    size_t low = 0;
    for (size_t high = t->viewers.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (t->viewers.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static viewer *find_viewer(const ticker *t, uint64_t id)
{
    const size_t place = viewer_place(t, id);
    return place < t->viewers.count && t->viewers.items[place]->id == id ? t->viewers.items[place] : NULL;
}

void ticker_join(ticker *t, uint64_t viewer_id, pose_encoding encoding)
{
    if (find_viewer(t, viewer_id))
        return;
    const size_t place = viewer_place(t, viewer_id);
    viewer **viewers = LIST_RESERVE(t->viewers, t->viewers.count + 1);
    memmove(viewers + place + 1, viewers + place, (t->viewers.count++ - place) * sizeof(viewer *));
    viewers[place] = viewer_new(viewer_id, encoding, t->def.stepped, &t->outlook, t->model_messages);
}

void ticker_compress(ticker *t, uint64_t viewer_id, bytes cached_hashes)
{
    viewer *v = find_viewer(t, viewer_id);
    if (v)
        supply_compress(&v->supply, cached_hashes, t->compressed_tiles);
}

void ticker_spare_models(ticker *t, uint64_t viewer_id, bytes cached_hashes)
{
    viewer *v = find_viewer(t, viewer_id);
    if (v)
        supply_compress(&v->supply, cached_hashes, NULL);
}

void ticker_leave(ticker *t, uint64_t viewer_id)
{
    viewer *v = find_viewer(t, viewer_id);
    if (!v)
        return;
    const size_t place = viewer_place(t, viewer_id);
    memmove(t->viewers.items + place, t->viewers.items + place + 1,
            (--t->viewers.count - place) * sizeof(viewer *));
    t->frames_skipped += v->frames_skipped;
    viewer_free(v, &t->watches);
}

void ticker_set_camera(ticker *t, uint64_t viewer_id, const camera *c)
{
    viewer *v = find_viewer(t, viewer_id);
    if (!v)
        return;
    v->supply.planned &= v->interest.has_camera;
    v->interest.has_camera = true;
    v->latest_camera = *c;
}

void ticker_set_options(ticker *t, uint64_t viewer_id, const view_options *options)
{
    viewer *v = find_viewer(t, viewer_id);
    if (!v)
        return;
    v->interest.options = *options;
    v->must_scan = true;
}

void ticker_acknowledge(ticker *t, uint64_t viewer_id, uint64_t frame_number)
{
    viewer *v = find_viewer(t, viewer_id);
    if (v)
        pacing_acknowledge(&v->pacing, frame_number, ticker_now(t));
}

bool ticker_set_pins(ticker *t, uint64_t viewer_id, const pin *pins, size_t count, error *err)
{
    viewer *v = find_viewer(t, viewer_id);
    if (!v)
        return true;
    v->interest.most_pinned = t->def.most_pinned_trees;
    if (!interest_pin(&v->interest, t->def.scene, t->outlook.largest_reach_m, pins, count, err))
        return false;
    v->supply.planned = false;
    v->must_scan = true;
    return true;
}

void ticker_edit_wind(ticker *t, uint64_t tick, wind_edit edit)
{
    const weather *w = &t->world.weather;
    wind_change(w->wind, (double)tick / w->rate_hz, edit.speed_m_s, edit.direction_deg);
}

void ticker_set_lod_window(ticker *t, uint32_t ticks)
{
    t->watches.window_ticks = ticks;
}

void ticker_reset(ticker *t)
{
    for (size_t i = 0; i < t->viewers.count; i++)
        viewer_restart(t->viewers.items[i], &t->watches);
    const uint32_t window_ticks = t->watches.window_ticks;
    grid_bank_close(&t->grids);
    watchlist_close(&t->watches);
    world_close(&t->world);
    t->world = world_open(t->def.scene, t->def.rate_hz, t->def.first_tick);
    t->watches = watchlist_open(&t->outlook, &t->def.parallel, window_ticks);
    outlook_forget(&t->outlook);
}

static void look_job(void *context, size_t item, int worker)
{
    (void)worker;
    const ticker *t = context;
    viewer_look(t->viewers.items[item], t->governor.allowance, t->fresh_tiles);
}

static void choose_job(void *context, size_t item, int worker)
{
    (void)worker;
    viewer_choose(((const ticker *)context)->viewers.items[item]);
}

static void grid_job(void *context, size_t item, int worker)
{
    const ticker *t = context;
    grid_update(t->grids.grids.items[item], &t->world, &t->watches.scratches[worker].feed);
}

static void frame_job(void *context, size_t item, int worker)
{
    (void)worker;
    viewer_write_frame(((const ticker *)context)->viewers.items[item]);
}

static void govern(ticker *t, float busy_share)
{
    float largest_cost = 0;
    for (size_t i = 0; i < t->viewers.count; i++)
        largest_cost = maxf(largest_cost, t->viewers.items[i]->sights.cost);
    governor_update(&t->governor, busy_share, t->watches.caught_up_cost, largest_cost);
}

static void find_trees(ticker *t)
{
    float owed = 0;
    for (size_t i = 0; i < t->viewers.count; i++)
        owed +=
            (float)(viewer_is_watching(t->viewers.items[i]) && supply_is_owed(&t->viewers.items[i]->supply));
    const float fresh_tiles =
        FRESH_TILES_A_THREAD_SECOND * (float)parallel_width(&t->def.parallel) / t->def.rate_hz;
    t->fresh_tiles = (uint32_t)maxf(fresh_tiles / maxf(owed, 1), 1);
    parallel_for(&t->def.parallel, t->viewers.count, look_job, t);
    for (size_t i = 0; i < t->viewers.count; i++)
        viewer_attach(t->viewers.items[i], &t->watches, &t->grids);
    grid_bank_sweep(&t->grids, ticker_now(t));
}

static void choose_detail(ticker *t)
{
    watchlist_review(&t->watches);
    parallel_for(&t->def.parallel, t->viewers.count, choose_job, t);
    for (size_t i = 0; i < t->viewers.count; i++)
        sights_claim(&t->viewers.items[i]->sights, &t->watches);
}

static void send_frames(ticker *t, ticker_send *send, void *context)
{
    parallel_for(&t->def.parallel, t->grids.grids.count, grid_job, t);
    parallel_for(&t->def.parallel, t->viewers.count, frame_job, t);
    for (size_t i = 0; i < t->viewers.count; i++) {
        viewer *v = t->viewers.items[i];
        if (v->out.size == 0)
            continue;
        send(context, v->id, v->out);
        v->out = (buffer){0};
    }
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
    weather_advance(&t->world.weather);
    outlook_update(&t->outlook, (float)t->watches.window_ticks / t->def.rate_hz);
    govern(t, busy_share);
    end_stage(t, STAGE_WORLD);
    find_trees(t);
    end_stage(t, STAGE_FIND);
    choose_detail(t);
    end_stage(t, STAGE_CHOOSE);
    watchlist_step(&t->watches, t->governor.catch_up_budget);
    end_stage(t, STAGE_STEP);
    send_frames(t, send, context);
    end_stage(t, STAGE_ENCODE);
}

uint64_t ticker_now(const ticker *t)
{
    return t->world.weather.tick;
}

forest_stats ticker_stats(const ticker *t)
{
    const scene *s = t->def.scene;
    /* An edit that has been accepted applies from the next tick. */
    const wind_settings blowing =
        wind_settings_at(t->world.weather.wind, (double)(ticker_now(t) + 1) / t->world.weather.rate_hz);
    forest_stats stats = {
        .tick = ticker_now(t),
        .trees = s->tree_count,
        .frames_skipped = t->frames_skipped,
        .lod_window_ticks = t->watches.window_ticks,
        .wind_speed_m_s = blowing.speed_m_s,
        .wind_direction_deg = blowing.direction_deg,
    };
    for (size_t i = 0; i < t->viewers.count; i++) {
        stats.viewers += viewer_is_watching(t->viewers.items[i]);
        stats.frames_skipped += t->viewers.items[i]->frames_skipped;
    }
    for (uint32_t i = 0; i < s->model_count; i++)
        if (s->models[i].model->skeleton.level_count > stats.level_count)
            stats.level_count = s->models[i].model->skeleton.level_count;
    watchlist_add_stats(&t->watches, &stats);
    return stats;
}

ticker_vitals ticker_read_vitals(const ticker *t)
{
    ticker_vitals vitals = {0};
    memcpy(vitals.stage_s, t->stage_s, sizeof t->stage_s);
    for (int worker = 0; worker < parallel_width(&t->def.parallel); worker++)
        vitals.trees_reset += t->watches.scratches[worker].trees_reset;
    watchlist_count_joints(&t->watches, vitals.joints_by_level);
    for (size_t i = 0; i < t->viewers.count; i++) {
        const viewer *v = t->viewers.items[i];
        if (!v->interest.has_camera)
            continue;
        /* One that asked for little, or whose own link holds it back, says nothing of the processor. */
        const bool governed = v->sights.looseness > 1 && v->allowance >= t->governor.allowance;
        vitals.cameras_at_limit += governed && v->reported_px >= t->def.loosest_px;
        vitals.tolerance_px_mean += (v->reported_px - vitals.tolerance_px_mean) / (float)++vitals.cameras;
        vitals.tolerance_px_max = maxf(vitals.tolerance_px_max, v->reported_px);
    }
    return vitals;
}

bool ticker_inspect(ticker *t, uint64_t viewer_id, uint64_t tree_id, tree_inspection *out, error *err)
{
    const viewer *v = find_viewer(t, viewer_id);
    const int64_t tree = scene_find_tree(t->def.scene, tree_id);
    if (!v || tree < 0)
        return error_set(err, "there is no tree %" PRIu64 " to inspect; use an id from a tile", tree_id);
    const watch *known = watchlist_find(&t->watches, (uint32_t)tree);
    if (known) {
        *out = viewer_inspect(v, known);
        return true;
    }
    watch *glance = watch_new(&t->world, (uint32_t)tree);
    watch_review(glance, &t->outlook, 0);
    *out = viewer_inspect(v, glance);
    watch_free(glance);
    return true;
}

void ticker_hold_whole(ticker *t, const uint32_t *trees, size_t count)
{
    watchlist_hold_whole(&t->watches, trees, count);
}

const pose_source *ticker_pose(const ticker *t, uint32_t tree)
{
    const watch *known = watchlist_find(&t->watches, tree);
    return known && known->plant ? plant_pose(known->plant) : NULL;
}

uint64_t ticker_tree_joint_steps(const ticker *t, uint32_t tree)
{
    const watch *known = watchlist_find(&t->watches, tree);
    return known && known->stepped_tick == ticker_now(t) ? known->joint_steps : 0;
}
