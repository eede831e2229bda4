#include "lod/error/forecast.h"

#include "lod/error/tuning.h"
#include "proto/base/memory.h"
#include "sim/scene/shelter.h"

/* Models' figures are worked out again when the speed has changed by this share. */
#define SPEED_STEP 0.01f

/* The exposure at which a model's motion is compared with its motion in the open. */
#define LEE_EXPOSURE 0.4f
#define MOST_LEE 2.0f

static void note_largest(forecast *fc, const placement *tree)
{
    placement *largest = &fc->largest[tree->model];
    largest->scale = maxf(largest->scale, tree->scale);
    largest->exposure = maxf(largest->exposure, tree->exposure);
}

forecast forecast_open(const world *w, const policy *p, calibration *calibrations)
{
    const scene *s = w->scene;
    forecast fc = {
        .world = w,
        .policy = *p,
        .calibrations = calibrations,
        .models = NEW(model_forecast, s->model_count),
        .largest = NEW(placement, s->model_count),
    };
    for (uint32_t i = 0; i < s->tree_count; i++)
        note_largest(&fc, &s->trees[i]);
    for (uint32_t i = 0; i < s->model_count; i++) {
        fc.largest[i].model = i;
        forecast_admit(&fc, &fc.largest[i]);
    }
    forecast_forget(&fc);
    return fc;
}

void forecast_close(forecast *fc)
{
    calibrations_free(fc->calibrations, fc->world->scene->model_count);
    FREE_ALL(fc->models, fc->largest);
}

void forecast_admit(forecast *fc, const placement *tree)
{
    const tree_model *model = world_model(fc->world, tree);
    note_largest(fc, tree);
    fc->largest_reach_m = maxf(fc->largest_reach_m,
                               (vec3_length(model->bounds.centre_m) + model->bounds.radius_m) * tree->scale);
    fc->memory_s = maxf(fc->memory_s, plant_memory_s(model, tree->scale, 0));
    fc->now_m_s = -1; /* so that the next update works the models out again */
}

void forecast_forget(forecast *fc)
{
    fc->ringing_m_s = fc->ringing_turbulence = 0;
    fc->ringing_along = VEC3_ZERO;
    fc->now_m_s = fc->soon_m_s = -1;
    forecast_update(fc, 0);
}

float forecast_signal_gain(const forecast *fc, const level_profile *profile, int level)
{
    /* A level's own loss leaves out what pruning it does to the levels below; calibration saw both. */
    const float own_m = profile->signal_m[SIGNAL_LOSS_RMS][level];
    return fc->policy.signal != SIGNAL_MOVEMENT_RMS && own_m > 0 ? profile->loss_m[level] / own_m : 1.0f;
}

level_profile forecast_profile(const forecast *fc, uint32_t model, float speed_m_s)
{
    level_profile profile = calibration_at(&fc->calibrations[model], speed_m_s);
    /* Models are calibrated in the scene's turbulence, and sway in proportion to it. */
    const float gain =
        maxf(fc->turbulence / maxf(fc->world->scene->wind.turbulence, TUNING.least_turbulence), 1);
    profile.step_loss_m *= gain;
    for (int level = 0; level < SKELETON_MAX_LEVELS; level++) {
        profile.loss_m[level] *= gain;
        for (int signal = 0; signal < SIGNALS; signal++)
            profile.signal_m[signal][level] *= gain;
    }
    return profile;
}

float forecast_shed_damping(const forecast *fc, uint32_t model, leaf_loss loss)
{
    if (loss.drag == 1)
        return 1;
    const float wood_share =
        minf(fc->models[model].now.memory_s[0] / fc->calibrations[model].calm_memory_s[0], 1);
    return minf(mixf(loss.drag * loss.pace, loss.damping, wood_share), 1);
}

float forecast_shed_sway(const forecast *fc, uint32_t model, leaf_loss loss)
{
    if (loss.drag == 1)
        return 1;
    /* A tree in leaf is swept out of a strong wind, and a bare one is not. */
    const float swept = fc->models[model].lean_m /
                        (TUNING.sweeping_lean_share * fc->world->scene->models[model].model->height_m);
    return loss.drag * (1 + swept * (1 - loss.drag)) / sqrtf(forecast_shed_damping(fc, model, loss));
}

float forecast_lean_m(const forecast *fc, uint32_t index, float exposure)
{
    const tree_model *model = fc->world->scene->models[index].model;
    const float speed_m_s =
        exposure * fc->soon_m_s * wind_profile(&fc->world->weather.settings, model->drag_centre_m.y);
    return model->lean_s2_m * pose_load(&model->skeleton.air, (vec3){speed_m_s, 0, 0}).x;
}

static float lee_of(float sheltered_m, float open_m)
{
    /* Eddies pass a sheltered tree as fast as any other, so it resonates more than in a wind that slow. */
    const float share = sheltered_m / (open_m + 1e-12f) / cbrtf(LEE_EXPOSURE);
    return clampf((share / LEE_EXPOSURE - LEE_EXPOSURE) / (1 - LEE_EXPOSURE), 0, MOST_LEE);
}

static void find_lee(const forecast *fc, uint32_t index, const level_profile *open, model_forecast *out)
{
    const level_profile sheltered = forecast_profile(fc, index, LEE_EXPOSURE * fc->soon_m_s);
    float sheltered_m = 0, open_m = 0;
    for (uint32_t level = 0; level < fc->world->scene->models[index].model->skeleton.level_count; level++) {
        out->lee[level] = lee_of(sheltered.loss_m[level], open->loss_m[level]);
        sheltered_m += sheltered.loss_m[level];
        open_m += open->loss_m[level];
    }
    out->worst_lee = lee_of(sheltered_m, open_m);
}

static float worst_m(const forecast *fc, uint32_t index, float gust)
{
    const tree_model *model = fc->world->scene->models[index].model;
    float need_m = 0;
    for (uint32_t level = 0; level < model->skeleton.level_count; level++)
        need_m += fc->models[index].need_m[level];
    const float bare_sway =
        fc->has_shed ? forecast_shed_sway(fc, index, tree_model_leaf_loss(model, 1)) : 1.0f;
    /* In a wind that has turned, all of a tree's lean may be wrong. */
    const float lean_m = fc->turned_exposure > 0 ? fc->models[index].lean_m * gust * gust : 0.0f;
    return need_m * calibration_gust_factor(&fc->calibrations[index], gust) * maxf(bare_sway, 1) + lean_m;
}

static void update_model(forecast *fc, uint32_t index)
{
    const tree_model *model = fc->world->scene->models[index].model;
    const wind_settings *blowing = &fc->world->weather.settings;
    const float strongest_gust = 1 + TUNING.strongest_gust * fc->turbulence;
    model_forecast *out = &fc->models[index];
    const level_profile soon = forecast_profile(fc, index, fc->soon_m_s);
    *out = (model_forecast){
        .now = forecast_profile(fc, index, fc->now_m_s),
        .step_loss_m = soon.step_loss_m,
        .crown_speed_m_s = fc->now_m_s * wind_profile(blowing, model->drag_centre_m.y),
        .lean_m = forecast_lean_m(fc, index, 1),
    };
    find_lee(fc, index, &soon, out);
    for (uint32_t level = 0; level < model->skeleton.level_count; level++)
        out->need_m[level] =
            soon.signal_m[fc->policy.signal][level] * forecast_signal_gain(fc, &soon, (int)level);
    out->worst_m = worst_m(fc, index, strongest_gust);
    const placement *largest = &fc->largest[index];
    out->flutter_m = plant_expected_flutter_m(
        model, 1, out->crown_speed_m_s * strongest_gust * maxf(largest->exposure, fc->turned_exposure));
    fc->largest_flutter_m = maxf(fc->largest_flutter_m, out->flutter_m * maxf(largest->scale, 1));
    fc->largest_worst_m = maxf(fc->largest_worst_m, forecast_worst_m(fc, largest));
}

/* Returns `turned_exposure`. */
static float follow_direction(forecast *fc, float window_s)
{
    const weather *w = &fc->world->weather;
    const scene *s = fc->world->scene;
    if (!s->wind.has_shelter)
        return 0;
    const vec3 now_m_s = weather_moment(w, 0)->mean_m_s;
    fc->soon_along = wind_mean_at(w->wind, weather_time_s(w) + window_s + FORECAST_AHEAD_S);
    fc->ringing_along =
        vec3_length(fc->ringing_along) > 0
            ? vec3_mix(fc->ringing_along, now_m_s, minf(1 / ((float)w->rate_hz * fc->memory_s), 1))
            : now_m_s;
    if (!shelter_has_turned(s, fc->ringing_along) && !shelter_has_turned(s, fc->soon_along))
        return 0;
    float most = 1;
    for (uint32_t i = 0; i < s->model_count; i++)
        most = maxf(most, fc->largest[i].exposure);
    return most;
}

static bool differs(float a, float b)
{
    return fabsf(a - b) > SPEED_STEP * minf(a, b);
}

void forecast_update(forecast *fc, float window_s)
{
    const weather *w = &fc->world->weather;
    /* Motion goes with the speed squared, so the speed that stands for it fades half as fast. */
    const float faded_m_s = fc->ringing_m_s * expf(-0.5f / ((float)w->rate_hz * fc->memory_s));
    fc->ringing_m_s =
        maxf(wind_speed_at(w->wind, weather_time_s(w) + window_s), faded_m_s > 0.01f ? faded_m_s : 0.0f);
    const float soon_m_s =
        maxf(fc->ringing_m_s, wind_speed_at(w->wind, weather_time_s(w) + window_s + FORECAST_AHEAD_S));
    const float faded = fc->ringing_turbulence * expf(-1 / ((float)w->rate_hz * fc->memory_s));
    fc->ringing_turbulence =
        maxf(wind_turbulence_at(w->wind, weather_time_s(w) + window_s + FORECAST_AHEAD_S),
             maxf(w->settings.turbulence, faded > 0.01f ? faded : 0.0f));
    const float turned_exposure = follow_direction(fc, window_s);
    if (turned_exposure == fc->turned_exposure && !differs(fc->ringing_m_s, fc->now_m_s) &&
        !differs(soon_m_s, fc->soon_m_s) && !differs(fc->ringing_turbulence, fc->turbulence) &&
        fc->has_shed == world_has_shed(fc->world))
        return;
    fc->turned_exposure = turned_exposure;
    fc->has_shed = world_has_shed(fc->world);
    fc->turbulence = fc->ringing_turbulence;
    fc->now_m_s = fc->ringing_m_s;
    fc->soon_m_s = soon_m_s;
    fc->largest_worst_m = fc->largest_flutter_m = 0;
    for (uint32_t i = 0; i < fc->world->scene->model_count; i++)
        update_model(fc, i);
}
