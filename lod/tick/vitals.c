/* What the ticker reports of itself: stats, vitals and one tree's inspection. */
#include <inttypes.h>
#include <string.h>

#include "lod/tick/ticker.h"
#include "lod/viewer/inspection.h"

forest_stats ticker_stats(const ticker *t)
{
    const scene *s = t->def.scene;
    /* An edit that has been accepted applies from the next tick. */
    const wind_settings blowing = wind_settings_at(
        t->rules.world.weather.wind, (double)(ticker_now(t) + 1) / t->rules.world.weather.rate_hz);
    forest_stats stats = {
        .tick = ticker_now(t),
        .trees = changes_count_trees(&t->rules.world.changes),
        .pieces = debris_count(t->rules.wreck->debris),
        .pieces_falling = t->rules.wreck->falls.count,
        .leaves_loose = t->rules.wreck->leaves ? loose_leaves_count(t->rules.wreck->leaves) : 0,
        .events = t->rules.events.last,
        .edits_unapplied = t->rules.unapplied.count,
        .edits_waiting = t->rules.queue.heap.count,
        .frames_skipped = t->frames_skipped,
        .lod_window_ticks = t->lods.window_ticks,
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
    lod_table_add_stats(&t->lods, &stats);
    return stats;
}

ticker_vitals ticker_read_vitals(const ticker *t)
{
    ticker_vitals vitals = {0};
    memcpy(vitals.stage_s, t->stage_s, sizeof t->stage_s);
    for (int worker = 0; worker < parallel_width(&t->def.parallel); worker++)
        vitals.trees_reset += t->lods.scratches[worker].trees_reset;
    lod_table_count_joints(&t->lods, vitals.joints_by_level);
    for (size_t i = 0; i < t->viewers.count; i++) {
        const viewer *v = t->viewers.items[i];
        if (!v->interest.has_camera || v->feed.is_local)
            continue;
        /* One that asked for little, or whose own link holds it back, says nothing of the processor. */
        const bool governed = v->relevancy.looseness > 1 && !v->relevancy.is_link_limited;
        vitals.cameras_at_limit += governed && viewer_newcomer_px(v) >= t->def.loosest_px;
        vitals.tolerance_px_mean += (v->reported_px - vitals.tolerance_px_mean) / (float)++vitals.cameras;
        vitals.looseness_mean +=
            ((governed ? v->relevancy.looseness : 1) - vitals.looseness_mean) / (float)vitals.cameras;
        vitals.tolerance_px_max = maxf(vitals.tolerance_px_max, v->reported_px);
    }
    return vitals;
}

bool ticker_inspect(const ticker *t, const viewer *v, uint64_t tree_id, tree_inspection *out, error *err)
{
    const int64_t tree = changes_find_tree(&t->rules.world.changes, tree_id);
    if (tree < 0)
        return error_set(err, "there is no tree %" PRIu64 " to inspect; use an id from a tile", tree_id);
    const tree_lod *known = lod_table_find(&t->lods, (uint32_t)tree);
    if (known) {
        *out = viewer_inspect(v, known);
        return true;
    }
    tree_lod *glance = tree_lod_new(&t->forecast, (uint32_t)tree);
    tree_lod_review(glance, &t->forecast, 0);
    *out = viewer_inspect(v, glance);
    tree_lod_free(glance);
    return true;
}
