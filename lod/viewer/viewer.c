#include "lod/viewer/viewer.h"

#include "lod/view/choose.h"
#include "lod/view/missing.h"
#include "lod/view/replicate.h"
#include "lod/view/report.h"
#include "lod/view/scan.h"
#include "sim/cost/work.h"

#define GRID_SHARE_OF_LIMIT 0.25f

/* A viewer earns this much work a second for finding and choosing trees: its allowance, within these shares
 * of a thread. It can save up a little. One that has overspent waits, and is sent no frame that its choices
 * do not fit. */
#define LEAST_SCAN_SHARE 0.02f
#define MOST_SCAN_SHARE 0.1f
#define SCAN_CREDIT_S 0.25f
#define SCAN_DEBT_S 1.0f /* only for a scan that its next frame needs */

/* In real time, so that one scan takes only part of a tick. */
#define RELEVANT_TREES_A_THREAD_SECOND 720e3f

/* Enough for a few trunks. */
#define LEAST_BYTE_ALLOWANCE (EMPTY_FRAME_BYTES + 2.0f)

/* A report that is looser than asked is looked at again this often. */
#define REPORT_EVERY_S 0.1

viewer *viewer_new(uint64_t id, pose_encoding encoding, bool stepped, const forecast *fc,
                   const tick_events *events)
{
    viewer *v = NEW(viewer, 1);
    *v = (viewer){
        .id = id,
        .framer.encoding = encoding,
        .relevancy.plain = encoding == ENCODING_PLAIN,
        .stepped = stepped,
        .forecast = fc,
        .events = events,
        .interest.options = view_default_options(),
        .flow = flow_open((float)fc->world->weather.rate_hz),
        .relevancy.looseness = 1,
    };
    return v;
}

void viewer_restart(viewer *v, lod_table *table)
{
    relevancy_clear(&v->relevancy, 0);
    relevancy_attach(&v->relevancy, table);
    sent_history_close(&v->relevancy.history);
    memset(v->relevancy.band_safety_steps, 0, sizeof v->relevancy.band_safety_steps);
    v->interest.predicted = (predicted_camera){0};
    v->visibility = (visibility){0};
    v->grid = NULL;
    v->grid_tick = 0;
    v->reported_tick = v->reader.loose_tick = 0;
    framer_restart(&v->framer);
    v->scan.is_current = false;
}

void viewer_free(viewer *v, lod_table *table)
{
    viewer_restart(v, table);
    relevancy_close(&v->relevancy);
    asset_streamer_close(&v->assets);
    framer_close(&v->framer);
    reader_close(&v->reader);
    falling_pieces_close(&v->falling);
    buffer_free(&v->out);
    FREE_ALL(v->interest.pinned.items, v);
}

relevancy_context viewer_context(const viewer *v)
{
    const float most_relevant =
        v->stepped ? INFINITY : RELEVANT_TREES_A_THREAD_SECOND / (float)v->forecast->world->weather.rate_hz;
    return (relevancy_context){
        v->forecast,  &v->interest,      &v->visibility, &v->assets,  v->events,
        v->allowance, v->byte_allowance, most_relevant,  v->new_work, grid_penalty(&v->grid_plan)};
}

void viewer_forget_edits(viewer *v, bool has_other_edits)
{
    const changes *c = &v->forecast->world->changes;
    v->feed.is_fresh = v->feed.has_begun;
    asset_streamer_drop_changed(&v->assets, has_other_edits || v->feed.is_local, &v->out);
    interest_unpin_planted(&v->interest, c, true);
}

void viewer_set_camera(viewer *v, const camera *c)
{
    v->interest.area_revision += !v->interest.has_camera;
    v->interest.has_camera = true;
    v->latest_camera = *c;
}

void viewer_set_options(viewer *v, const view_options *options)
{
    v->interest.options = *options;
    v->interest.detail_revision++;
}

float viewer_newcomer_px(const viewer *v)
{
    const interest *in = &v->interest;
    const camera usual = camera_default();
    const bool is_peculiar = in->pinned.count > 0 || in->options.cut != WIRE_CUT_AUTOMATIC ||
                             in->options.leaves == LEAVES_ARTICULATED ||
                             v->relevancy.disturbed_cost > 0.25f * v->relevancy.cost;
    return is_peculiar ? 0.0f : v->reported_px * minf(camera_focal_px(&usual) / in->predicted.focal_px, 1);
}

static float frame_budget_bytes(const viewer *v)
{
    return v->stepped ? INFINITY : flow_frame_budget_bytes(&v->flow, v->interest.options.max_kbit_s);
}

/* The estimate whose frames would just fill the link, by how its estimates have lately turned out. */
static float byte_allowance(viewer *v)
{
    if (v->sending)
        v->estimated_bytes = mixf(v->estimated_bytes, v->relevancy.bytes, flow_smoothing(&v->flow));
    const bool waits = v->relevancy.lacks_shapes && !v->relevancy.plain && !v->is_saving;
    const float room =
        (waits ? TUNING.unshaped_pose_share : 1.0f) * frame_budget_bytes(v) / maxf(v->flow.frame_bytes, 1);
    return isinf(room) || v->flow.frames_sent == 0 ? INFINITY
                                                   : maxf(v->estimated_bytes * room, LEAST_BYTE_ALLOWANCE);
}

static bool scan_would_help(const viewer *v)
{
    const weather *w = &v->forecast->world->weather;
    /* Viewers take turns, so that those who join together do not look together. */
    const uint64_t every_ticks = (uint64_t)fmax(round(TUNING.scan_every_s * w->rate_hz), 1),
                   since_ticks = w->tick - v->scan.tick;
    const bool its_turn = (w->tick + v->id) % every_ticks == 0 && 3 * since_ticks >= every_ticks;
    /* Trees that a fast turn is about to reach need every tick that is left to catch up. */
    const predicted_camera *now = &v->interest.predicted;
    const bool has_turned_on =
        now->is_turning_fast &&
        vec3_distance(now->camera.forward, v->scan.camera.camera.forward) > TUNING.scan_turn_rad;
    const bool has_swept = v->scan.camera.is_sweeping && !now->is_sweeping;
    return its_turn || has_turned_on || has_swept || since_ticks > 2 * every_ticks || v->is_alarmed ||
           v->relevancy.cost > 1.1f * v->allowance || v->relevancy.bytes > 1.1f * v->byte_allowance;
}

/* Whether the last scan's choices are wrong for the next frame. */
static bool scan_is_needed(const viewer *v)
{
    const predicted_camera *now = &v->interest.predicted, *then = &v->scan.camera;
    if (!v->scan.is_current || now->jumped)
        return true;
    if (!v->interest.has_camera)
        return false;
    const view_cone allowed = predicted_camera_cone_ahead(then, 0);
    const float turned_rad = vec3_distance(now->camera.forward, then->camera.forward);
    return now->camera.tolerance_px != then->camera.tolerance_px ||
           now->camera.occlusion != then->camera.occlusion ||
           now->camera.leaf_opacity != then->camera.leaf_opacity ||
           turned_rad + now->cone.half_angle_rad >
               mixf(then->cone.half_angle_rad, allowed.half_angle_rad, 0.7f) ||
           now->focal_px > then->focal_px * (1 + TUNING.scan_zoom_share) ||
           vec3_distance(now->camera.eye_m, then->camera.eye_m) > TUNING.scan_move_m + 0.5f * allowed.pad_m;
}

/* A viewer that has been loosened keeps the same error in metres through a change of tolerance or zoom, since
 * that is what it can afford. */
static void carry_looseness(viewer *v)
{
    const predicted_camera *now = &v->interest.predicted, *then = &v->scan.camera;
    if (v->relevancy.looseness > 1 && now->focal_px > 0 && then->focal_px > 0)
        v->relevancy.looseness =
            clampf(v->relevancy.looseness * (then->camera.tolerance_px / now->camera.tolerance_px) *
                       (now->focal_px / then->focal_px),
                   1, relevancy_most_looseness(&v->interest));
}

static void scan(viewer *v)
{
    const weather *w = &v->forecast->world->weather;
    const predicted_camera *now = &v->interest.predicted;
    carry_looseness(v);
    v->steady = v->scan.is_current && !v->is_alarmed && !now->jumped &&
                now->focal_px == v->scan.camera.focal_px &&
                v->latest_camera.tolerance_px == v->scan.camera.camera.tolerance_px;
    const bool keep_far =
        v->steady && (double)(w->tick - v->scan.far.tick) < TUNING.far_every_s * w->rate_hz &&
        vec3_distance(now->camera.eye_m, v->scan.far.eye_m) < TUNING.far_move_m &&
        now->camera.view_distance_m == v->scan.camera.camera.view_distance_m &&
        now->camera.occlusion == v->scan.camera.camera.occlusion &&
        now->camera.leaf_opacity == v->scan.camera.camera.leaf_opacity &&
        fabsf(v->forecast->soon_m_s - v->scan.far.wind_m_s) <= TUNING.far_wind_share * v->scan.far.wind_m_s;
    if (!keep_far)
        v->scan.far = (far_choice){w->tick, now->camera.eye_m, v->forecast->soon_m_s};
    const relevancy_context context = viewer_context(v);
    const bool has_turned =
        vec3_distance(now->camera.forward, v->scan.camera.camera.forward) > TUNING.far_turn_rad ||
        now->turn_rad_s > v->scan.camera.turn_rad_s + TUNING.far_turn_rad;
    relevancy_scan(&v->relevancy, &context, !keep_far ? SCAN_ALL : has_turned ? SCAN_TURNED : SCAN_NEAR);
    v->scanned = true;
    v->is_alarmed = false;
    v->scan = (last_scan){true, v->interest.detail_revision, w->tick, *now, v->allowance, v->scan.far};
}

/* Whether the viewer has asked for something else since the last scan, or a tree of it has gone. */
static bool scan_is_outdated(const viewer *v)
{
    for (size_t i = 0; i < v->events->removed.count; i++)
        if (relevancy_find(&v->relevancy, v->events->removed.items[i]))
            return true;
    return v->scan.detail_revision != v->interest.detail_revision;
}

/* Meanwhile it is sent no frame that its choices do not fit. */
static void wait_to_scan(viewer *v)
{
    v->may_scan = v->will_scan = false;
    v->scan.is_current = !scan_is_needed(v);
    v->frames_skipped += v->sending && !v->scan.is_current;
    v->sending &= v->scan.is_current;
}

void viewer_look(viewer *v, float allowance)
{
    const weather *w = &v->forecast->world->weather;
    const float max_kbit_s = v->interest.options.max_kbit_s;
    v->may_scan = v->will_scan = v->scanned = v->sending = false;
    v->scan.is_current = v->scan.is_current && !scan_is_outdated(v);
    if (v->events->removed.count)
        interest_unpin_planted(&v->interest, &v->forecast->world->changes, false);
    if (v->interest.has_camera)
        predicted_camera_follow(&v->interest.predicted, &v->latest_camera, (float)(1 / w->rate_hz));
    if (viewer_is_watching(v)) {
        v->sending = !v->is_held_back && (v->stepped || flow_may_send(&v->flow, max_kbit_s));
        v->frames_skipped += !v->sending;
    }
    if (!viewer_is_watching(v) || flow_is_stalled(&v->flow)) {
        relevancy_clear(&v->relevancy, w->tick);
        v->scanned = true;
        v->scan.is_current = false;
        return;
    }
    v->allowance = allowance;
    v->byte_allowance = byte_allowance(v);
    v->is_alarmed |= reader_is_alarmed(v->events, &v->interest);
    const float earned_work = clampf(allowance * (float)w->rate_hz, LEAST_SCAN_SHARE * WORK_A_THREAD_SECOND,
                                     MOST_SCAN_SHARE * WORK_A_THREAD_SECOND);
    v->scan_credit = minf(v->scan_credit + earned_work / (float)w->rate_hz, earned_work * SCAN_CREDIT_S);
    /* It must let go of trees at once if it has been loosened, since they cost everybody's time. */
    const float least_credit = scan_is_needed(v) ? -earned_work * SCAN_DEBT_S : 0.0f;
    if (v->scan_credit < least_credit && !v->stepped &&
        (v->relevancy.cost <= v->allowance || 2 * v->allowance > v->scan.allowance)) {
        wait_to_scan(v);
        return;
    }
    v->may_scan = true;
    v->will_scan = scan_is_needed(v) || scan_would_help(v);
}

void viewer_find_occlusion(viewer *v, occlusion_cache *cache)
{
    const visibility_effort effort = v->will_scan  ? VISIBILITY_AHEAD_TOO
                                     : v->may_scan ? VISIBILITY_HERE
                                                   : VISIBILITY_NOTHING;
    if (!visibility_find(&v->visibility, cache, &v->interest, v->assets.unknown_kinds, effort) && v->may_scan)
        wait_to_scan(v);
}

static void send_assets(viewer *v, asset_budget share)
{
    const size_t link_bytes = flow_asset_bytes(&v->flow, v->interest.options.max_kbit_s);
    share.bytes = link_bytes < share.bytes ? link_bytes : share.bytes;
    const asset_budget budget = v->stepped ? (asset_budget){SIZE_MAX, UINT32_MAX} : share;
    const asset_priorities first = {&v->visibility, v->relevancy.missing_pixels, v->will_scan};
    /* A tile that was dropped must be out of view before the next frame. */
    const float nearest_m = asset_streamer_send(&v->assets, &v->interest, first, budget, &v->out);
    v->scan.is_current &= nearest_m > v->relevancy.reach_m;
    v->missing_is_stale |= !isinf(nearest_m);
}

static void measure_missing(viewer *v)
{
    const relevancy_context context = viewer_context(v);
    v->missing_share = missing_picture_share(&context, &v->assets.work);
    v->missing_is_stale = false;
    v->flow.is_joining =
        v->missing_share > TUNING.joining_missing_share || asset_streamer_lacks_near(&v->assets);
}

static void save_for_join(viewer *v)
{
    v->is_saving = !v->stepped && flow_is_saving_for_join(&v->flow, v->interest.options.max_kbit_s);
    if (v->is_saving && v->flow.frames_sent == 0)
        v->byte_allowance = LEAST_BYTE_ALLOWANCE;
    v->has_saved |= v->is_saving;
    /* Looseness wears off slowly, and need not if the link has proved fast or has nothing more to carry. */
    if (v->has_saved && isinf(frame_budget_bytes(v)) &&
        (flow_link_is_fast(&v->flow) || !asset_streamer_is_owed(&v->assets, &v->interest))) {
        v->has_saved = false;
        v->byte_allowance = INFINITY;
        v->relevancy.looseness = 1;
        v->scan.is_current = false;
    }
}

static float grid_budget_bytes(const viewer *v)
{
    if (v->is_saving)
        return GRID_SHARE_OF_LIMIT * frame_budget_bytes(v);
    return v->stepped ? INFINITY
                      : GRID_SHARE_OF_LIMIT * flow_capacity_bytes(&v->flow, v->interest.options.max_kbit_s);
}

void viewer_scan(viewer *v, asset_budget share, float new_work)
{
    v->relevancy.work += visibility_work(&v->visibility);
    v->missing_is_stale |= v->will_scan;
    const bool is_streamed = !v->feed.is_local;
    if (is_streamed && v->may_scan && v->sending)
        send_assets(v, share);
    if (is_streamed && v->may_scan && v->sending && v->missing_is_stale)
        measure_missing(v);
    if (is_streamed && v->may_scan)
        save_for_join(v);
    if (!v->may_scan || (!v->will_scan && v->scan.is_current))
        return;
    if (is_streamed && v->interest.has_camera)
        v->grid_plan = grid_plan_for(v->forecast->world, &v->latest_camera, v->framer.encoding,
                                     grid_budget_bytes(v), v->grid ? &v->grid_plan : NULL);
    v->new_work = new_work;
    scan(v);
}

void viewer_attach(viewer *v, lod_table *table, grid_bank *grids)
{
    if (v->scanned)
        relevancy_attach(&v->relevancy, table);
    const bool wants_grid = v->grid_plan.layout.columns > 0 && !flow_is_stalled(&v->flow);
    shared_grid *grid = wants_grid ? grid_bank_want(grids, v->forecast->world, &v->grid_plan, v->grid) : NULL;
    if (grid != v->grid) {
        v->earlier_grid = v->grid;
        v->grid_tick = v->forecast->world->weather.tick;
        v->grid = grid;
    }
}

void viewer_choose(viewer *v)
{
    const relevancy_context context = viewer_context(v);
    if (v->scanned && v->relevancy.all.count + (v->relevancy.looseness > 1) > 0)
        relevancy_choose(&v->relevancy, &context, v->steady);
    else if (v->scanned)
        v->relevancy.cost = v->relevancy.bytes = 0;
    /* A tree that a client sways itself would first go back to its lean. */
    relevancy_blend(&v->relevancy, &context, v->feed.is_local);
}

void viewer_cut_back(viewer *v, float allowance)
{
    v->allowance = minf(v->allowance, allowance);
    const relevancy_context context = viewer_context(v);
    if (v->relevancy.all.count > 0) {
        relevancy_forget_choices(&v->relevancy);
        relevancy_choose(&v->relevancy, &context, false);
        v->reported_tick = 0;
    } else {
        v->relevancy.cost = v->relevancy.bytes = 0;
    }
    relevancy_blend(&v->relevancy, &context, true);
}

/* Writes any loose leaves, and gives the frame its falling pieces. Returns the bytes of both that are not
 * counted as poses. */
static size_t add_debris(viewer *v, frame *header)
{
    const float max_kbit_s = v->interest.options.max_kbit_s;
    /* The protocol promises a plain viewer every piece in every frame. */
    const bool gets_all = v->stepped || v->framer.encoding == ENCODING_PLAIN;
    falling_pieces_choose(&v->falling, v->events, &v->assets, &v->interest,
                          gets_all ? INFINITY : flow_falling_bytes(&v->flow, max_kbit_s), header);
    const size_t falling_bytes = gets_all ? 0 : header->falling_count * sizeof(falling_record),
                 before = v->out.size;
    const float loose_bytes =
        v->stepped ? INFINITY : flow_spare_bytes(&v->flow, max_kbit_s) - (float)falling_bytes;
    if (viewer_is_sent_leaves(v) && header->leaves != LEAVES_OFF)
        reader_write_loose(&v->reader, v->events, v->latest_camera.eye_m, &v->forecast->world->weather, v->id,
                           loose_bytes, &v->out);
    return falling_bytes + v->out.size - before;
}

void viewer_write_frame(viewer *v)
{
    const world *w = v->forecast->world;
    relevancy_draw(&v->relevancy, &w->weather);
    reader_write_news(&v->reader, v->events, &v->assets, &v->out);
    if (!v->sending)
        return;
    const wind_settings blowing = wind_settings_at(w->weather.wind, weather_time_s(&w->weather));
    /* Trees fall behind when they come into view, so between scans a kept promise stays kept. */
    const relevancy_context context = viewer_context(v);
    const bool stale =
        (v->reported_px > v->latest_camera.tolerance_px * v->relevancy.looseness || v->pin_excess_m > 0) &&
        (double)(w->weather.tick - v->reported_tick) >= REPORT_EVERY_S * w->weather.rate_hz - 0.5;
    if (v->scan.tick > v->reported_tick || stale) {
        v->reported_px = relevancy_delivered_px(&v->relevancy, &context);
        v->pin_excess_m = v->interest.pinned.count ? relevancy_pin_excess_m(&v->relevancy) : 0.0f;
        v->reported_tick = w->weather.tick;
    }
    frame header = {
        .number = v->flow.frames_sent + 1,
        .tick = w->weather.tick,
        .tolerance_px = v->reported_px,
        .wind_speed_m_s = blowing.speed_m_s,
        .wind_direction_deg = blowing.direction_deg,
        .leaves = v->interest.options.leaves,
        .autumn_share = world_autumn_share(w, weather_time_s(&w->weather)),
        .pin_excess_m = v->pin_excess_m,
        .missing_share = v->missing_share,
    };
    const size_t asset_bytes = v->out.size;
    const size_t debris_bytes = add_debris(v, &header);
    framer_write(&v->framer, &v->out, header, &v->relevancy, v->grid);
    v->feed.has_content = v->relevancy.all.count > 0 || header.falling_count > 0;
    flow_sent_debris(&v->flow, debris_bytes);
    flow_sent(&v->flow, w->weather.tick, v->out.size - asset_bytes - debris_bytes, asset_bytes);
}

float viewer_take_work(viewer *v)
{
    const float work = v->relevancy.work + v->assets.work + WORK_A_BYTE * (float)v->out.size;
    v->scan_credit -= v->relevancy.work;
    v->relevancy.work = v->assets.work = 0;
    return work;
}
