#include "lod/detail/tree_lod.h"

#include "lod/error/tuning.h"
#include "proto/base/memory.h"
#include "sim/cost/work.h"
#include "sim/scene/shelter.h"

/* What a tree that is to be whole is caught up to. */
#define LEAST_ALLOWED_M 0.001f

/* A calm is encoded as finely as this wind, in case of a force field. */
#define LEAST_WIND_M_S 0.5f

#define RANKS_AN_OCTAVE 4

/* Samples in a window are at least this far apart, or closer in a shorter one. */
enum {
    SAMPLE_EVERY_TICKS = 7
};

tree_lod *tree_lod_new(const forecast *fc, uint32_t tree)
{
    const world *w = fc->world;
    tree_lod *t = NEW(tree_lod, 1);
    t->tree = tree;
    t->place = world_tree(w, tree);
    t->model = world_model(w, t->place);
    t->profile = &fc->models[t->place->model].now;
    t->level_count = (int)t->model->skeleton.level_count;
    t->exposure = t->place->exposure;
    t->leaf_loss = LEAF_LOSS_NONE;
    t->shed_memory = 1;
    t->demand = (demand){.cut = -1, .allowed_m = INFINITY};
    for (int level = 0; level < t->level_count; level++)
        t->levels[level] = (level_lod){.transient = 1, .own_ratio = 1};
    return t;
}

void tree_lod_free(tree_lod *t)
{
    plant_free(t->plant);
    tree_encoders_close(&t->encoders);
    FREE_ALL(t->rose, t);
}

/* A level that was awake when a force field began has felt all of it. */
static float missed_disturbance_m(const tree_lod *t, const level_lod *l, const weather *w)
{
    const double woke_s = (double)(l->transient < 1 ? l->woke_tick : w->tick) / w->rate_hz;
    return l->extra_m * clampf((float)(woke_s - t->blown_since_s) / TUNING.field_rise_s, 0, 1);
}

static void review_level(tree_lod *t, const forecast *fc, int level, gustiness factors, float window_s)
{
    const model_forecast *model = &fc->models[t->place->model];
    const float expected_m = factors.lately * model->now.signal_m[fc->policy.signal][level];
    const float gain = forecast_signal_gain(fc, &model->now, level);
    level_lod *l = &t->levels[level];

    const float measured_m = l->samples ? sqrtf(l->window_m2 / (float)l->samples) : 0.0f;
    if (l->samples && expected_m > 0) {
        const float ratio = minf(measured_m / expected_m, TUNING.most_own_ratio);
        l->own_ratio = mixf(l->own_ratio, ratio * ratio, window_s / (window_s + TUNING.learn_s));
    } else {
        l->own_ratio = mixf(l->own_ratio, 1, window_s / (window_s + TUNING.forget_s));
    }
    const float own = maxf(sqrtf(l->own_ratio), TUNING.least_own_ratio);
    const float weather_m = own * factors.lately * model->now.loss_m[level];
    l->loss_m = weather_m + l->extra_m;
    l->waking_m = maxf(weather_m + missed_disturbance_m(t, l, &fc->world->weather),
                       own * factors.lately * model->now.signal_m[SIGNAL_LOSS_RMS][level]);
    const float need_m = own * factors.soon * model->need_m[level] + l->extra_m;
    l->summed_need_m = maxf(need_m, TUNING.measured_weight * gain * measured_m) +
                       (level + 1 < t->level_count ? l[1].summed_need_m : 0.0f);
    l->shown_m = gain * (l->samples ? measured_m : own * expected_m);
    l->window_m2 = 0;
    l->samples = 0;
}

/* Clients lean a tree that is not streamed as if the wind came from the scene's own side. */
static float lean_error_m(const tree_lod *t, const forecast *fc, float turn)
{
    if (turn == 1)
        return 0;
    const placement *place = t->place;
    return t->leaf_loss.drag * fabsf(forecast_lean_m(fc, place->model, place->exposure) -
                                     forecast_lean_m(fc, place->model, place->exposure * turn));
}

/* It is slow to work out, and most trees only lean in a wind that never turns. */
static void find_rose(tree_lod *t, const forecast *fc)
{
    if (!t->rose)
        t->rose = shelter_rose_new(fc->world->scene, t->place);
}

void tree_lod_review(tree_lod *t, const forecast *fc, float window_s)
{
    const placement *place = t->place;
    const vec3 crown_m = {place->position_m.x, t->model->drag_centre_m.y * place->scale, place->position_m.z};
    const gustiness gust = weather_gustiness(&fc->world->weather, crown_m, FORECAST_AHEAD_S + window_s);
    const float shed_share = fc->has_shed ? world_shed_share(fc->world, t->tree) : 0.0f;
    tree_lod_review_leaf_loss(t, fc, tree_model_leaf_loss(t->model, shed_share));
    t->shed_memory = 1 / (t->leaf_loss.pace * forecast_shed_damping(fc, place->model, t->leaf_loss));
    const model_forecast *model = &fc->models[place->model];
    if (fc->turned_exposure > 0)
        find_rose(t, fc);
    const float turns[2] = {wind_rose_share(t->rose, fc->ringing_along),
                            wind_rose_share(t->rose, fc->soon_along)};
    t->exposure = place->exposure * maxf(turns[0], turns[1]);
    const float size = calibration_size_factor(place->scale);
    const float tree_factor = size * forecast_shed_sway(fc, place->model, t->leaf_loss);
    const gustiness factors = {
        tree_factor * calibration_gust_factor(&fc->calibrations[place->model], gust.lately),
        tree_factor * calibration_gust_factor(&fc->calibrations[place->model], gust.soon)};
    t->lull = factors.lately / (factors.soon + 1e-9f);
    const float whipping =
        clampf((fc->soon_m_s - TUNING.breeze_m_s) / (TUNING.whipping_m_s - TUNING.breeze_m_s), 0, 1);
    t->fine_weight = mixf(fc->calibrations[place->model].fine_weight, TUNING.most_fine_weight, whipping);
    t->step_loss_m = t->fine_weight * factors.soon * model->step_loss_m *
                     forecast_exposure_factor(model->worst_lee, t->exposure) * t->leaf_loss.pace *
                     t->leaf_loss.pace;
    float extra_m[SKELETON_MAX_LEVELS];
    tree_lod_review_disturbance(t, fc, window_s, extra_m);
    t->step_loss_m += TUNING.disturbed_step_share * tree_lod_disturbance_m(t);
    for (int level = t->level_count; level-- > 0;) {
        t->levels[level].extra_m = extra_m[level];
        const float exposed = forecast_exposure_factor(model->lee[level], t->exposure);
        review_level(t, fc, level, (gustiness){exposed * factors.lately, exposed * factors.soon}, window_s);
    }
    const float mislean_m = size * maxf(lean_error_m(t, fc, turns[0]), lean_error_m(t, fc, turns[1]));
    t->levels[0].loss_m += mislean_m * gust.lately * gust.lately;
    t->levels[0].summed_need_m += mislean_m * gust.soon * gust.soon;
    float disturbed_m = extra_m[0];
    t->crown_loss_m = 0;
    for (int level = 1; level < t->level_count; level++) {
        t->levels[level].summed_need_m *= t->fine_weight;
        t->crown_loss_m += t->levels[level].loss_m;
        disturbed_m += extra_m[level];
    }
    t->suits_shapes = fc->calibrations[place->model].shapes && !t->is_broken && !t->pushed &&
                      disturbed_m <= TUNING.most_shaped_disturbance * t->crown_loss_m;

    const float speed_m_s = model->crown_speed_m_s * t->exposure * gust.lately * sqrtf(t->leaf_loss.drag);
    const float expected_m = plant_expected_flutter_m(t->model, place->scale, speed_m_s);
    t->leaf_rms_m = shed_share >= 1   ? 0.0f
                    : t->leaves.count ? 0.5f * (expected_m + t->leaves.flutter_rms_m)
                                      : expected_m;
}

static float squared(float value)
{
    return value * value;
}

/* Shapes bring the whole crown in at once, as the detail goes from 1 to 2. */
static float shaped_pruned_m(const tree_lod *t, float detail)
{
    const int cut = detail > 2 ? (int)ceilf(detail) - 1 : 1;
    const float trunk_m = t->profile->shaped.pruned_shares[0] * t->crown_loss_m;
    if (detail <= 1)
        return mixf(t->levels[0].loss_m + t->crown_loss_m, trunk_m, detail);
    float above_m = 0;
    for (int level = cut + 1; level < t->level_count; level++)
        above_m += t->levels[level].loss_m;
    return mixf(trunk_m, t->profile->shaped.pruned_shares[cut] * above_m, minf(detail - 1, 1));
}

float tree_lod_error_m(const tree_lod *t, float detail, bool is_shaped)
{
    /* A transient comes from how its level started, and what is pruned from the wind since. They are
     * unrelated, so they add as squares. */
    float pruned_m = 0, transient_m2 = 0;
    for (int level = 0; level < t->level_count; level++) {
        const level_lod *l = &t->levels[level];
        const float weight = clampf(detail - (float)level, 0, 1);
        pruned_m += l->loss_m * (1 - weight);
        transient_m2 += squared(weight * maxf(l->waking_m * l->transient, l->easing_m * t->easing));
    }
    pruned_m = is_shaped ? shaped_pruned_m(t, detail) : pruned_m;
    const float simulated = minf(detail, 1);
    const float steady_m =
        add_errors_m(pruned_m * mixf(1, t->fine_weight, simulated), t->stepping_m * simulated);
    return sqrtf(steady_m * steady_m + transient_m2);
}

int error_rank_of(float allowed_m)
{
    return (int)clampf(1 + RANKS_AN_OCTAVE * log2f(maxf(allowed_m / LEAST_ALLOWED_M, 0.5f)), 0,
                       ERROR_RANKS - 1);
}

void tree_lod_note_limb(tree_lod *t, uint32_t limb)
{
    if (!t->leaf_encoders.limbs) {
        memory_free(t->demand.limbs);
        t->demand.limbs = NULL;
        return;
    }
    t->demand.limbs = t->demand.limbs ? t->demand.limbs : NEW(bool, t->model->skeleton.limb_count);
    t->demand.limbs[limb] = t->leaf_encoders.limbs[limb];
}

void tree_lod_gather_requests(tree_lod *t)
{
    int rank = 0;
    while (rank < ERROR_RANKS && !t->requests.by_rank[rank] && !t->held_whole)
        rank++;
    t->demand.cut = t->level_count - 1;
    while (t->demand.cut >= 0 && !t->requests.by_levels[t->demand.cut + 1] && !t->held_whole)
        t->demand.cut--;
    t->demand.is_shaped = t->requests.joints == 0 && !t->held_whole;
    t->demand.allowed_m = rank ? LEAST_ALLOWED_M * exp2f((float)(rank - 1) / RANKS_AN_OCTAVE) : 0.0f;
}

uint32_t tree_lod_step_ticks_for(const tree_lod *t, const forecast *fc, lod_choice choice)
{
    const float allowed_m = choice.allowed_m;
    const float rate_hz = (float)fc->world->weather.rate_hz, scale = t->place->scale;
    const float used = tree_lod_pruned_need_m(t, choice.cut, choice.is_shaped) / (allowed_m + 1e-9f);
    const float left = maxf(sqrtf(sqrtf(maxf(1 - used * used * used * used, 0))), TUNING.least_step_share);
    const float share = left * mixf(1, TUNING.flailing_step_share, tree_lod_flailing(t, allowed_m)) *
                        allowed_m / (t->step_loss_m * policy_caution(&fc->policy) + 1e-9f);
    const float step_s = scale * calibration_step_s(&fc->calibrations[t->place->model], minf(share, 1e3f),
                                                    1 / (rate_hz * scale));
    return (uint32_t)clampf(minf(step_s, TUNING.longest_step_s) * rate_hz + 0.2f, 1,
                            0.5f * TRACK_LONGEST_SPAN_TICKS);
}

float tree_lod_step_work(const tree_lod *t, int cut)
{
    return cut < 0 ? 0 : (float)plant_step_cost(t->model, cut) + FIELD_SAMPLE_WORK * (float)t->fields_near;
}

float tree_lod_waking_work(const tree_lod *t, const forecast *fc, int cut)
{
    const skeleton *s = &t->model->skeleton;
    const tree_change *change = t->demand.cut <= 0 ? changes_of(&fc->world->changes, t->tree) : NULL;
    return WAKE_WORK + tree_lod_step_work(t, cut) +
           (cut > 0 ? WAKE_WORK_A_JOINT * (float)s->level_end[cut] : 0.0f) +
           (change && change->pieces.count ? SEVER_WORK_A_JOINT * (float)s->joint_count : 0.0f);
}

float tree_lod_work_a_tick(const tree_lod *t, const forecast *fc, lod_choice choice)
{
    const uint32_t step_ticks = tree_lod_step_ticks_for(t, fc, choice);
    const bool is_hurried =
        fc->world->weather.tick <= t->hurried_until_tick && step_ticks > HURRIED_STEP_TICKS;
    return tree_lod_step_work(t, choice.cut) / (float)(is_hurried ? HURRIED_STEP_TICKS : step_ticks);
}

float tree_lod_need_within_m(const tree_lod *t, float allowed_m, bool is_shaped)
{
    const int cut = tree_lod_cut_for(t, allowed_m, is_shaped);
    const float pruned_m = tree_lod_pruned_need_m(t, cut, is_shaped);
    return cut >= 0 ? TUNING.packed_loss *
                          minf(add_errors_m(pruned_m, TUNING.longest_step_loss * t->step_loss_m), allowed_m)
                    : pruned_m;
}

static step_plan step_plan_of(const tree_lod *t, const forecast *fc)
{
    const lod_choice demanded = {t->demand.cut, t->demand.is_shaped, t->demand.allowed_m};
    return (step_plan){demanded.cut, tree_lod_step_ticks_for(t, fc, demanded)};
}

static float memory_s(const tree_lod *t, int level)
{
    return t->place->scale * t->profile->memory_s[level] * t->shed_memory;
}

/* The error with which a level's replay begins. It starts afresh, and so loses what force fields have done.
 */
static float restart_m(const level_lod *l)
{
    return maxf(l->waking_m, l->loss_m);
}

/* Of the levels demanded: as they are, or after the replays that are planned. */
static float transient_m(const tree_lod *t, bool after_replay)
{
    float sum_m2 = 0;
    for (int level = 0; level <= t->demand.cut; level++) {
        const level_lod *l = &t->levels[level];
        sum_m2 += squared(after_replay ? restart_m(l) * expf(-t->replay_s[level] / memory_s(t, level))
                                       : l->waking_m * l->transient);
    }
    return sqrtf(sum_m2);
}

/* The work is least when each level is left an error whose square is in proportion to what it costs. */
static void plan_replays(tree_lod *t, float aim_m)
{
    const float whole_cost = (float)plant_step_cost(t->model, t->demand.cut);
    float longest_s = 0;
    for (int level = t->demand.cut; level >= 0; level--) {
        const float cost =
            (float)plant_step_cost(t->model, level) - (float)plant_step_cost(t->model, level - 1);
        const float shrink =
            maxf(restart_m(&t->levels[level]) / (aim_m * sqrtf(maxf(cost / whole_cost, 0.02f))), 1);
        longest_s = t->replay_s[level] =
            clampf(memory_s(t, level) * logf(shrink), longest_s, WEATHER_HISTORY_S);
    }
}

/* The time in which a catch-up is eased into, or 0 if nobody would see it jump. */
static float ease_s(const tree_lod *t, const forecast *fc)
{
    if (t->requests.unseen == t->requests.all && t->requests.all > 0 && !t->held_whole)
        return 0;
    const float ticks =
        transient_m(t, false) / (TUNING.blend_jump_share * maxf(t->demand.allowed_m, LEAST_ALLOWED_M));
    return clampf(ticks / (float)fc->world->weather.rate_hz, TUNING.quickest_ease_s, TUNING.slowest_ease_s);
}

float tree_lod_plan_catch_up(tree_lod *t, const forecast *fc, float most_cost)
{
    const int cut = t->demand.cut;
    const float allowed_m = maxf(t->demand.allowed_m, LEAST_ALLOWED_M);
    if (!tree_lod_may_be_late(t) || t->pushed)
        return 0;
    const float late_m = transient_m(t, false), aim_m = TUNING.catch_up_share * allowed_m;
    if (late_m < 1.5f * aim_m)
        return 0;
    const float excess = tree_lod_error_m(t, (float)(cut + 1), t->demand.is_shaped) / allowed_m;
    if (excess < TUNING.late_error_share)
        return 0;

    plan_replays(t, aim_m);
    const step_plan plan = step_plan_of(t, fc);
    t->catch_up_cost = plant_catch_up_cost(t->model, &fc->world->weather, plan, t->replay_s);
    t->catch_up_cost += FIELD_SAMPLE_WORK * (float)t->fields_near * t->replay_s[0] *
                        (float)fc->world->weather.rate_hz / (float)plan.step_ticks;
    const float affordable = minf(most_cost / t->catch_up_cost, 1);
    t->catch_up_cost *= affordable;
    for (int level = 0; level <= cut; level++)
        t->replay_s[level] *= affordable;
    /* The history or the budget may be too short to do much better than the tree has already. */
    return transient_m(t, true) < 0.6f * late_m ? excess : 0.0f;
}

static void decay_transients(tree_lod *t, float dt_s, bool sound)
{
    const float easing = maxf(t->easing - dt_s / (t->ease_s + 1e-9f), 0);
    t->easing = t->catching_up ? 1.0f : easing;
    for (int level = 0; level < t->level_count; level++) {
        level_lod *l = &t->levels[level];
        if (level > t->demand.cut || !sound) {
            l->transient = 1;
            l->easing_m = 0;
        } else if (t->catching_up) {
            /* Only what was simulated eases, with what an earlier catch-up had yet to ease. */
            l->easing_m = l->transient < 1 && t->ease_s > 0
                              ? maxf(l->waking_m * l->transient, l->easing_m * easing)
                              : 0.0f;
            l->transient = expf(-t->replay_s[level] / memory_s(t, level));
        } else if (l->transient > 1e-4f) {
            l->transient /= 1 + dt_s / memory_s(t, level);
        }
    }
}

static void measure(tree_lod *t, const forecast *fc)
{
    for (int level = 0; level <= t->demand.cut; level++) {
        level_lod *l = &t->levels[level];
        if (l->transient > TUNING.most_transient_to_measure || l->extra_m > 0.3f * l->loss_m)
            continue;
        const float signal_m = signal_read(t->plant, &fc->world->weather, fc->policy.signal, level);
        l->window_m2 += signal_m * signal_m;
        l->samples++;
    }
}

/* Takes in a step that has just been made. */
static void note_step(tree_lod *t, const forecast *fc, const plant_move *move, const weather *w)
{
    const plant_span step = plant_last_step(t->plant);
    const float dt_s = (float)((double)(step.end_tick - step.start_tick) / w->rate_hz),
                scale = t->place->scale;
    t->stepped_tick = w->tick;
    t->joint_steps = move->joint_steps;
    const float last_share = t->step_share;
    t->step_share = calibration_step_share(&fc->calibrations[t->place->model], dt_s / scale,
                                           1 / ((float)w->rate_hz * scale));
    t->stepping_m = t->step_loss_m * t->lull * t->step_share;
    for (int level = 0; level <= t->demand.cut; level++) {
        const uint64_t replayed_ticks = t->catching_up ? (uint64_t)(t->replay_s[level] * w->rate_hz) : 0;
        if (t->catching_up || t->levels[level].transient >= 1)
            t->levels[level].woke_tick = w->tick > replayed_ticks ? w->tick - 1 - replayed_ticks : 0;
    }
    /* What longer time steps put into the sway stays there until it is forgotten. */
    level_lod *trunk = &t->levels[0];
    trunk->transient += t->step_loss_m * maxf(last_share - t->step_share, 0) / (trunk->waking_m + 1e-9f);
    trunk->transient = minf(trunk->transient, 1);
    decay_transients(t, dt_s, move->sound);
}

static void sample(tree_lod *t, const forecast *fc, uint32_t window_ticks)
{
    const weather *w = &fc->world->weather;
    if (w->tick < t->sample_tick)
        return;
    t->sample_tick = w->tick + (window_ticks < SAMPLE_EVERY_TICKS ? window_ticks : SAMPLE_EVERY_TICKS);
    measure(t, fc);
}

void tree_lod_fall_asleep(tree_lod *t)
{
    t->demand.cut = -1;
    t->wood_revision = 0;
    t->pushed = false;
    t->step_share = 0;
    plant_free(t->plant);
    t->plant = NULL;
    t->leaves = (plant_leaves){0};
    shape_weights_close(&t->encoders.weights);
    t->due_tick = UINT64_MAX;
    decay_transients(t, 0, true);
}

/* Returns the tick when it is next due. */
static uint64_t encode_wood(tree_lod *t, const forecast *fc, encoder_scratch *scratch)
{
    const float wind_m_s = fc->models[t->place->model].crown_speed_m_s * t->exposure;
    encoded_tree tree = {t->model,
                         fc->calibrations[t->place->model].shapes,
                         t->plant,
                         &fc->world->weather,
                         maxf(wind_m_s, LEAST_WIND_M_S),
                         .wind_gain_s = t->profile->wind_gain_s,
                         .has_jumped = t->catching_up && t->ease_s == 0};
    for (shape_tier tier = TIER_FIRST_SET; tier < SHAPE_TIERS; tier++)
        tree.missed_m[tier] = tree_lod_missed_m(t, tier);
    return tree_encoders_update(&t->encoders, &tree, scratch);
}

static uint64_t encode_leaves(tree_lod *t, const weather *w, bool are_watched, track_scratch *scratch)
{
    const encoded_leaves tree = {t->place->id,
                                 &t->model->skeleton,
                                 t->plant,
                                 w,
                                 TUNING.leaf_error_gain * t->demand.allowed_m /
                                     (t->place->scale * t->model->leaf_length_m),
                                 are_watched};
    if (t->leaf_encoders.due_tick <= w->tick)
        leaf_encoders_update(&t->leaf_encoders, &tree, scratch);
    return are_watched ? w->tick + 1 : t->leaf_encoders.due_tick;
}

static void publish(tree_lod *t, const plant_move *move, const forecast *fc, lod_scratch *scratch)
{
    const weather *w = &fc->world->weather;
    const bool shown = t->requests.poses > 0 || t->held_whole;
    const bool are_leaves_watched = shown || t->touch;
    if (!t->demand.limbs || are_leaves_watched || t->leaf_encoders.due_tick <= w->tick) {
        t->leaves = plant_step_leaves(t->plant, w, t->demand.limbs);
        scratch->work += (float)t->leaves.count / LEAVES_A_JOINT;
    }
    if (shown)
        plant_show(t->plant, w, w->tick);
    if (t->requests.poses > 0 && t->leaves.count)
        leaf_encoders_keep_plain(&t->leaf_encoders, &t->model->skeleton, t->leaves.hinges, w->tick);
    if (t->touch)
        tree_lod_finish_touch(t, move, w);
    const uint64_t wood_tick = encode_wood(t, fc, &scratch->encoder);
    const uint64_t leaves_tick =
        t->demand.limbs ? encode_leaves(t, w, are_leaves_watched, &scratch->encoder.track) : UINT64_MAX;
    t->due_tick = shown ? w->tick + 1 : plant_last_step(t->plant).end_tick + 1;
    t->due_tick = wood_tick < t->due_tick ? wood_tick : t->due_tick;
    t->due_tick = leaves_tick < t->due_tick ? leaves_tick : t->due_tick;
}

static plant_move next_move(tree_lod *t, const forecast *fc, const weather *w)
{
    find_rose(t, fc);
    t->plant = t->plant ? t->plant
                        : plant_new(t->model, t->place, (plant_site){fc->world->scene->terrain, t->rose}, w);
    plant_move move = {t->plant, .plan = step_plan_of(t, fc)};
    tree_lod_prepare_move(t, fc, w, &move);
    if (t->catching_up)
        move.ease_s = t->ease_s = ease_s(t, fc);
    return move;
}

void tree_lod_step_alone(tree_lod *t, const forecast *fc, const weather *w, plant_scratch *scratch)
{
    plant_move move = next_move(t, fc, w);
    plants_move(&move, 1, w, scratch);
    note_step(t, fc, &move, w);
    t->catching_up = false;
}

/* A bare trunk is little work and many small blocks, each of which would miss the cache in turn. */
static void fetch_together(tree_lod *const *lods, int count)
{
    for (int i = 0; i < count; i++)
        memory_fetch(lods[i], sizeof(tree_lod));
    for (int i = 0; i < count; i++) {
        plant_fetch(lods[i]->plant);
        __builtin_prefetch(lods[i]->encoders.wood.items);
    }
    for (int i = 0; i < count; i++)
        for (size_t k = 0; k < lods[i]->encoders.wood.count; k++)
            memory_fetch(lods[i]->encoders.wood.items[k], sizeof(wood_encoder));
}

void tree_lods_step(tree_lod *const *lods, int count, const forecast *fc, uint32_t window_ticks,
                    lod_scratch *scratch)
{
    const weather *w = &fc->world->weather;
    plant_move moves[PLANTS_AT_ONCE];
    tree_lod *awake[PLANTS_AT_ONCE];
    int awake_count = 0;
    fetch_together(lods, count);
    for (int i = 0; i < count; i++) {
        tree_lod *t = lods[i];
        if (t->requests.all == 0 && !t->held_whole) {
            tree_lod_fall_asleep(t);
            continue;
        }
        awake[awake_count] = t;
        moves[awake_count++] = next_move(t, fc, w);
    }
    plants_move(moves, awake_count, w, &scratch->plant);
    for (int i = 0; i < awake_count; i++) {
        tree_lod *t = awake[i];
        if (moves[i].joint_steps) {
            note_step(t, fc, &moves[i], w);
            sample(t, fc, window_ticks);
        } else {
            decay_transients(t, 0, true);
        }
        scratch->joint_steps += moves[i].joint_steps;
        scratch->work += t->catching_up         ? t->catch_up_cost
                         : moves[i].joint_steps ? tree_lod_step_work(t, t->demand.cut)
                                                : RELEVANCY_PASS_WORK;
        scratch->trees_reset += moves[i].joint_steps && !moves[i].sound;
        publish(t, &moves[i], fc, scratch);
        t->catching_up = false;
    }
}
