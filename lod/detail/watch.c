#include "lod/detail/watch.h"

#include "proto/base/memory.h"

/* A window is shorter than one sway, so a tree's difference from its model is learnt over many, and is
 * forgotten more slowly still while the level is pruned. */
#define LEARN_S 12.0f
#define FORGET_S 40.0f
#define LEAST_OWN_RATIO 0.75f
#define MOST_OWN_RATIO 4.0f

/* A level that is seen swinging is kept, whatever was expected. One window's RMS counts for this much. */
#define MEASURED_WEIGHT 0.6f

#define SETTLED_ENOUGH_TO_MEASURE 0.4f

/* A catch-up aims to leave this share of the allowed error unsettled. */
#define CATCH_UP_SHARE 0.3f

/* What a tree that is to be whole is caught up to. */
#define LEAST_ALLOWED_M 0.001f

watch *watch_new(const world *w, uint32_t tree)
{
    watch *t = NEW(watch, 1);
    t->tree = tree;
    t->place = &w->scene->trees[tree];
    t->model_index = t->place->model;
    t->model = world_model(w, t->place);
    t->level_count = (int)t->model->skeleton.level_count;
    t->demand = DEMAND_NOTHING;
    for (int level = 0; level < t->level_count; level++)
        t->levels[level] = (level_watch){.unsettled = 1, .own_ratio = 1};
    return t;
}

void watch_free(watch *t)
{
    plant_free(t->plant);
    tree_feeds_close(&t->feeds);
    free(t->limbs_wanted);
    free(t);
}

static void review_level(watch *t, const outlook *o, int level, float window_s)
{
    const model_outlook *model = &o->models[t->place->model];
    const float tree_factor = calibration_tree_factor(t->place);
    const float lately = tree_factor * calibration_gust_factor(t->gust.lately);
    const float expected_m = lately * model->now.signal_m[policy_signal(&o->policy)][level];
    const float gain = outlook_signal_gain(o, &model->now, level);
    level_watch *l = &t->levels[level];

    const float measured_m = l->samples ? sqrtf(l->window_m2 / (float)l->samples) : 0.0f;
    if (l->samples && expected_m > 0) {
        const float ratio = minf(measured_m / expected_m, MOST_OWN_RATIO);
        l->own_ratio = mixf(l->own_ratio, ratio * ratio, window_s / (window_s + LEARN_S));
    } else {
        l->own_ratio = mixf(l->own_ratio, 1, window_s / (window_s + FORGET_S));
    }
    const float own = maxf(sqrtf(l->own_ratio), LEAST_OWN_RATIO);
    l->loss_m = own * lately * model->now.loss_m[level];
    l->need_m = own * tree_factor * calibration_gust_factor(t->gust.soon) * model->need_m[level];
    l->need_m = maxf(o->policy.without_prediction ? 0.0f : l->need_m, MEASURED_WEIGHT * gain * measured_m);
    l->shown_m = gain * (l->samples ? measured_m : own * expected_m);
    l->window_m2 = 0;
    l->samples = 0;
}

void watch_review(watch *t, const outlook *o, float window_s)
{
    const placement *place = t->place;
    const vec3 crown_m = {place->position_m.x, t->model->drag_centre_m.y * place->scale, place->position_m.z};
    t->gust = weather_gustiness(&o->world->weather, crown_m, OUTLOOK_AHEAD_S + window_s);
    for (int level = 0; level < t->level_count; level++)
        review_level(t, o, level, window_s);

    const float speed_m_s = o->models[place->model].crown_speed_m_s * place->exposure * t->gust.lately;
    const float expected_m = plant_expected_flutter_m(t->model, place->scale, speed_m_s);
    t->leaf_rms_m = t->leaves.count ? 0.5f * (expected_m + t->leaves.flutter_rms_m) : expected_m;
    t->reviewed = true;
}

float watch_pruned_need_m(const watch *t, int cut)
{
    float need_m = 0;
    for (int level = cut + 1; level < t->level_count; level++)
        need_m += t->levels[level].need_m;
    return need_m;
}

int watch_cut_for(const watch *t, float allowed_m)
{
    int cut = t->level_count - 1;
    for (float pruned_m = 0; cut >= 0 && allowed_m > 0; cut--) {
        pruned_m += t->levels[cut].need_m;
        if (pruned_m > allowed_m)
            break;
    }
    return cut;
}

float watch_error_m(const watch *t, float detail)
{
    /* What is unsettled comes from how the tree started, and what is pruned from the wind since. The two are
     * unrelated, so they add as squares. */
    float pruned_m = 0, unsettled_m = 0;
    for (int level = 0; level < t->level_count; level++) {
        const level_watch *l = &t->levels[level];
        const float weight = clampf(detail - (float)level, 0, 1);
        pruned_m += l->loss_m * (1 - weight);
        unsettled_m += l->loss_m * weight * maxf(l->unsettled, l->before_catch_up * t->easing);
    }
    return sqrtf(pruned_m * pruned_m + unsettled_m * unsettled_m);
}

float watch_plan_catch_up(watch *t, const weather *w, float most_cost)
{
    const int cut = t->demand.cut;
    const float allowed_m = maxf(t->demand.allowed_m, LEAST_ALLOWED_M);
    if (cut < 0 || t->levels[cut].unsettled < 0.05f)
        return 0;
    float unsettled_m = 0;
    for (int level = 0; level <= cut; level++)
        unsettled_m += t->levels[level].loss_m * t->levels[level].unsettled;
    const float aim_m = CATCH_UP_SHARE * allowed_m;
    const float excess = watch_error_m(t, (float)(cut + 1)) / allowed_m;
    if (unsettled_m < 1.5f * aim_m || excess < 0.95f)
        return 0;

    float longest_s = 0;
    for (int level = cut; level >= 0; level--) {
        const float shrink = maxf(t->levels[level].loss_m * (float)(cut + 1) / aim_m, 1);
        const float replay_s = plant_memory_s(t->model, t->place->scale, level) * logf(shrink);
        longest_s = t->replay_s[level] = clampf(replay_s, longest_s, WEATHER_HISTORY_S);
    }
    t->catch_up_cost = plant_catch_up_cost(t->model, t->place->scale, w, cut, t->replay_s);
    const float affordable = minf(most_cost / t->catch_up_cost, 1);
    float left_m = 0;
    t->catch_up_cost *= affordable;
    for (int level = 0; level <= cut; level++) {
        t->replay_s[level] *= affordable;
        left_m += t->levels[level].loss_m *
                  expf(-t->replay_s[level] / plant_memory_s(t->model, t->place->scale, level));
    }
    /* The history or the budget may be too short to do much better than the tree has already. */
    return left_m < 0.6f * unsettled_m ? excess : 0.0f;
}

static void settle(watch *t, float dt_s, bool sound)
{
    t->easing = t->catching_up ? 1.0f : maxf(t->easing - dt_s / PLANT_EASE_S, 0);
    for (int level = 0; level < t->level_count; level++) {
        level_watch *l = &t->levels[level];
        if (level > t->demand.cut || !sound) {
            l->unsettled = 1;
            l->before_catch_up = 0;
        } else if (t->catching_up) {
            l->before_catch_up = l->unsettled < 1 ? l->unsettled : 0.0f; /* only what was simulated eases */
            l->unsettled = expf(-t->replay_s[level] / plant_memory_s(t->model, t->place->scale, level));
        } else if (l->unsettled > 1e-4f) {
            l->unsettled /= 1 + dt_s / plant_memory_s(t->model, t->place->scale, level);
        }
    }
}

static void measure(watch *t, const outlook *o)
{
    for (int level = 0; level <= t->demand.cut; level++) {
        level_watch *l = &t->levels[level];
        if (l->unsettled > SETTLED_ENOUGH_TO_MEASURE)
            continue;
        const float signal_m = signal_read(t->plant, &o->world->weather, policy_signal(&o->policy), level);
        l->window_m2 += signal_m * signal_m;
        l->samples++;
    }
}

void watch_step(watch *t, const outlook *o, bool sample, watch_scratch *scratch)
{
    const weather *w = &o->world->weather;
    const int cut = t->demand.cut;
    const bool *limbs = t->demand.leaves ? t->limbs_wanted : NULL;
    bool sound = true;
    t->joint_steps = cut < 0 ? 0 : t->model->skeleton.level_end[cut];
    if (cut < 0 && !t->demand.leaves) {
        plant_free(t->plant);
        tree_feeds_close(&t->feeds);
        t->plant = NULL;
        t->leaves = (plant_leaves){0};
    } else {
        if (!t->plant)
            t->plant = plant_new(t->model, t->place, w);
        if (t->catching_up)
            t->joint_steps = plant_catch_up(t->plant, w, cut, t->replay_s, &scratch->plant);
        else
            sound = plant_step(t->plant, w, cut, &scratch->plant);
        t->leaves = plant_step_leaves(t->plant, w, limbs);
        tree_feeds_update(&t->feeds, &(feed_source){&t->model->skeleton, t->place, t->plant, limbs, w},
                          &scratch->feed);
    }
    settle(t, (float)(1 / w->rate_hz), sound);
    t->catching_up = false;
    if (sample)
        measure(t, o);
}
