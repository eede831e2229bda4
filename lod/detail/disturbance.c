/* What is done to a tree beyond the weather: force fields, touches and breaks. */
#include <string.h>

#include "lod/detail/tree_lod.h"
#include "lod/error/tuning.h"

/* From one review to the next, as a share of the drag in leaf. A tree follows a slower change without a
 * swing. */
#define SUDDEN_DRAG_CHANGE 0.05f

float tree_lod_disturbance_m(const tree_lod *t)
{
    float sum_m = 0;
    for (int level = 0; level < t->level_count; level++)
        sum_m += t->disturbance_m[level];
    return sum_m;
}

int tree_lod_disturbed_cut(const tree_lod *t)
{
    int cut = t->level_count - 1;
    while (cut > 0 && t->disturbance_m[cut] < TUNING.settled_m)
        cut--;
    return cut;
}

void tree_lod_doubt(tree_lod *t)
{
    for (int level = 0; level < t->level_count; level++)
        t->levels[level].transient = maxf(t->levels[level].transient, 0.99f);
}

static void review_breaks(tree_lod *t, const world *w)
{
    const tree_change *change = changes_of(&w->changes, t->tree);
    if (change && change->restorations != t->restorations) {
        t->restorations = change->restorations;
        memset(t->relief_m, 0, sizeof t->relief_m);
        tree_lod_doubt(t);
    }
    t->is_broken = change && change->pieces.count > 0;
    for (int level = 0; change && level < t->level_count; level++) {
        t->disturbance_m[level] += t->plant ? change->relief_m[level] - t->relief_m[level] : 0.0f;
        t->relief_m[level] = change->relief_m[level];
    }
}

void tree_lod_review_leaf_loss(tree_lod *t, const forecast *fc, leaf_loss loss)
{
    const float change = fabsf(loss.drag - t->leaf_loss.drag);
    const float lean_m =
        change * calibration_size_factor(t->place->scale) * forecast_lean_m(fc, t->place->model, t->exposure);
    for (int level = 0; level < t->level_count && t->plant && change > SUDDEN_DRAG_CHANGE; level++)
        t->disturbance_m[level] += lean_m / (float)t->level_count;
    t->leaf_loss = loss;
}

static void review_fields(tree_lod *t, const forecast *fc, float window_s)
{
    const weather *w = &fc->world->weather;
    const sphere crown =
        sphere_placed(t->place, (sphere){t->model->drag_centre_m, 0.5f * t->model->bounds.radius_m});
    const double now_s = weather_time_s(w);
    const float memory_s = plant_memory_s(t->model, t->place->scale, 0);
    float added_m_s = 0;
    double since_s = INFINITY;
    field_search near = field_search_start(&w->field_index, crown.centre_m, crown.radius_m, false);
    for (int i; (i = field_search_next(&near)) >= 0; t->fields_near++) {
        const force_field *f = &w->fields.items[i];
        const float peak_m_s =
            force_field_peak_m_s(f, crown.centre_m, crown.radius_m, now_s - WEATHER_HISTORY_S,
                                 now_s + window_s + FORECAST_AHEAD_S);
        const float over_s = (float)(now_s - f->start_s) - f->duration_s;
        /* Motion goes with the speed squared, so the speed that stands for it fades half as fast. */
        added_m_s += peak_m_s * expf(-0.5f * maxf(over_s, 0) / memory_s);
        since_s = peak_m_s > 0 ? fmin(since_s, f->start_s) : since_s;
        if (peak_m_s > TUNING.least_field_m_s && over_s < 0)
            t->hurried_until_tick = w->tick + (uint64_t)(minf(-over_s, 2 * window_s + 0.1f) * w->rate_hz) + 1;
    }
    if (added_m_s < TUNING.least_field_m_s)
        return;
    t->blown_since_s = t->pushed || t->is_broken ? -INFINITY : since_s;
    added_m_s = minf(added_m_s, WIND_MAX_SPEED_M_S);
    const model_forecast *model = &fc->models[t->place->model];
    const float profile = maxf(wind_profile(&w->settings, t->model->drag_centre_m.y), 0.1f);
    const level_profile blown = forecast_profile(fc, t->place->model, fc->now_m_s + added_m_s / profile);
    for (int level = 0; level < t->level_count; level++)
        t->disturbance_m[level] =
            maxf(t->disturbance_m[level],
                 TUNING.field_loss_gain * t->place->scale * (blown.loss_m[level] - model->now.loss_m[level]));
}

void tree_lod_review_disturbance(tree_lod *t, const forecast *fc, float window_s,
                                 float extra_m[SKELETON_MAX_LEVELS])
{
    const weather *w = &fc->world->weather;
    for (int level = 0; level < t->level_count; level++)
        if (t->disturbance_m[level] > 0 && w->tick > t->hurried_until_tick)
            t->disturbance_m[level] = maxf(
                t->disturbance_m[level] * expf(-window_s / plant_memory_s(t->model, t->place->scale, level)) -
                    1e-5f,
                0);
    review_breaks(t, fc->world);
    t->fields_near = 0;
    t->blown_since_s = -INFINITY;
    if (w->fields.count)
        review_fields(t, fc, window_s);
    t->pushed = t->pushed && tree_lod_disturbance_m(t) > TUNING.settled_m &&
                (double)(w->tick - t->pushed_tick) < TUNING.longest_settling_s * w->rate_hz;
    t->pushed |= t->pushed_tick && (double)(w->tick - t->pushed_tick) < TUNING.hurried_s * w->rate_hz;
    for (int level = 0; level < t->level_count; level++)
        extra_m[level] = t->disturbance_m[level] + t->relief_m[level];
}

static bool is_met(tree_lod *t, const forecast *fc, const tree_change *change, const weather *w)
{
    t->touch->cut = t->demand.cut;
    t->touch->severed = change ? change->severed : NULL;
    t->touch->spans = change_spans(change);
    t->touch->with_leaves = t->demand.limbs;
    const float sway_m_s =
        TUNING.sway_over_wind * fc->soon_m_s + TUNING.sway_a_disturbance_s * tree_lod_disturbance_m(t);
    return touch_begin(t->touch, sway_m_s, w) && plant_begin_contacts(t->plant, t->touch, w);
}

void tree_lod_prepare_move(tree_lod *t, const forecast *fc, const weather *w, plant_move *move)
{
    const tree_change *change = changes_of(&fc->world->changes, t->tree);
    if (change && change->wood_revision != t->wood_revision) {
        plant_sever(t->plant, change->pieces.count ? change->severed : NULL);
        t->wood_revision = change->wood_revision;
    }
    if (world_has_shed(fc->world))
        plant_set_leaf_loss(t->plant, world_leaf_loss(fc->world, t->tree));
    move->touch = t->touch && is_met(t, fc, change, w) ? t->touch : NULL;
    if (move->touch || w->tick <= t->hurried_until_tick) {
        const bool pressed =
            move->touch || (t->pushed && (double)(w->tick - t->pushed_tick) < TUNING.pressed_s * w->rate_hz);
        move->plan.step_ticks = pressed || move->plan.step_ticks == 1 ? 1 : HURRIED_STEP_TICKS;
    }
    t->catching_up &= !t->pushed && !move->touch;
    move->replay_s = t->catching_up ? t->replay_s : NULL;
}

static void note_push(tree_lod *t, const weather *w)
{
    const bool again = w->tick <= t->hurried_until_tick;
    for (int level = 0; level < t->level_count; level++)
        t->most_disturbance_m[level] =
            maxf(again ? t->most_disturbance_m[level] : 0.0f, t->touch->yield_m[level]);
    t->pushed = true;
    t->pushed_tick = w->tick;
    t->hurried_until_tick = w->tick + (uint64_t)(TUNING.hurried_s * w->rate_hz);
}

void tree_lod_finish_touch(tree_lod *t, const plant_move *move, const weather *w)
{
    if (move->touch)
        plant_end_contacts(t->plant, t->touch, w);
    plant_push_leaves(t->plant, t->touch->leaf_pushes.items, t->touch->leaf_pushes.count);
    if (t->touch->contacts.count)
        note_push(t, w);
    touch_end(t->touch);
    if (w->tick > t->hurried_until_tick || !t->pushed || !move->joint_steps)
        return;
    float known_m = 0, found_m = 0;
    for (int level = 0; level <= t->demand.cut; level++) {
        /* A blow shows in the speed before it does in the place. */
        const float loss_m =
            maxf(plant_level_loss(t->plant, level).rms_m,
                 (float)(TUNING.swing_s * w->rate_hz) * plant_level_movement(t->plant, w, level).rms_m);
        /* A gust can look like a push, so no more is put down to one than its force could do. */
        const float weather_m = t->levels[level].loss_m - t->levels[level].extra_m;
        const float disturbance_m = minf(loss_m - weather_m, t->most_disturbance_m[level]);
        t->disturbance_m[level] = maxf(t->disturbance_m[level], disturbance_m);
        known_m += t->levels[level].loss_m;
        found_m += weather_m + disturbance_m;
    }
    t->disturbance_is_news |= found_m > 1.5f * known_m + TUNING.settled_m;
}
