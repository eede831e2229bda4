#include "lod/detail/calibration.h"

#include "proto/base/memory.h"

/* Half the default rate halves the cost, and the error lies well below 7 Hz. */
#define TRIAL_RATE_HZ 15.0
#define TRIAL_HISTORY_S 6.0f

/* The short trial sees too few of the trunk's sways to know their size. The long one, of the cheap levels
 * alone, corrects it. */
enum {
    SHORT_TICKS = 150,
    LONG_TICKS = 1200,
    LONG_CUT = 1,
    SAMPLE_EVERY_TICKS = 7
};

/* Even a steady wind has to change, which sets trees swinging. */
#define LEAST_TURBULENCE 0.12f

#define LEAST_MOTION_M 1e-9f

typedef struct sums {
    double error_m2[SKELETON_MAX_LEVELS]; /* with this level and all above it pruned */
    double signal_m2[SIGNALS][SKELETON_MAX_LEVELS];
    double samples;
} sums;

typedef struct trial {
    const world *world;
    const tree_model *model;
    placement place;
    weather weather;
    int levels;
    plant *plants[SKELETON_MAX_LEVELS]; /* one at each cut */
    plant_scratch scratch;
    vec3 *bends, *whole_tips_m;
    transform *joints;
} trial;

float signal_read(const plant *p, const weather *w, level_signal signal, int level)
{
    if (signal == SIGNAL_MOVEMENT_RMS)
        return plant_level_movement(p, w, level).rms_m;
    const tip_motion loss = plant_level_loss(p, level);
    return signal == SIGNAL_LOSS_RMS ? loss.rms_m : signal == SIGNAL_LOSS_MEAN ? loss.mean_m : loss.peak_m;
}

static vec3 grid_wind(const trial *t)
{
    float winds_m_s[2 * 4];
    wind_grid grid = {.cell_m = GRID_CELL_M, .columns = 2, .rows = 2, .winds_m_s = winds_m_s};
    world_fill_grid(&t->weather, (uint32_t)lround(WORLD_GRID_LEAD_S * TRIAL_RATE_HZ),
                    t->world->crown_height_m, &grid);
    return wind_grid_sample(&grid, t->place.position_m);
}

/* The mean square distance of the tips from the whole tree's, which `whole` sets instead. */
static double tip_error_m2(trial *t, const pose_source *pose, bool whole)
{
    const skeleton *s = &t->model->skeleton;
    vec3 winds_m_s[SKELETON_ZONES];
    pose_resolve(s, &t->place, pose, pose->detail > 0 ? VEC3_ZERO : grid_wind(t), winds_m_s, t->bends);
    pose_joints(s, &t->place, t->bends, t->joints);
    double sum_m2 = 0;
    for (uint32_t i = 0; i < t->model->tip_count; i++) {
        const uint32_t joint = t->model->tips[i];
        const vec3 tip_m = pose_point(s, &t->place, t->joints, joint, s->joints[joint].tip_m);
        if (whole)
            t->whole_tips_m[i] = tip_m;
        const vec3 gap_m = vec3_sub(tip_m, t->whole_tips_m[i]);
        sum_m2 += vec3_dot(gap_m, gap_m);
    }
    return sum_m2 / t->model->tip_count;
}

static void add_errors(trial *t, sums *sum)
{
    tip_error_m2(t, plant_pose(t->plants[t->levels - 1]), true);
    sum->error_m2[0] += tip_error_m2(t, &(pose_source){0}, false);
    for (int level = 1; level < t->levels; level++)
        sum->error_m2[level] += tip_error_m2(t, plant_pose(t->plants[level - 1]), false);
}

static void add_signals(const trial *t, const plant *p, sums *sum)
{
    for (int level = 0; level <= plant_cut(p); level++) {
        const tip_motion loss = plant_level_loss(p, level);
        const float movement_m = plant_level_movement(p, &t->world->weather, level).rms_m;
        const float signals_m[SIGNALS] = {loss.rms_m, loss.mean_m, loss.peak_m, movement_m};
        for (int signal = 0; signal < SIGNALS; signal++)
            sum->signal_m2[signal][level] += (double)signals_m[signal] * signals_m[signal];
    }
    sum->samples++;
}

static void start_plants(trial *t)
{
    const float replay_s[SKELETON_MAX_LEVELS] = {
        TRIAL_HISTORY_S, TRIAL_HISTORY_S, 1.5f, 0.7f, 0.5f, 0.5f, 0.5f, 0.5f};
    for (int cut = 0; cut < t->levels; cut++) {
        t->plants[cut] = plant_new(t->model, &t->place, &t->weather);
        plant_catch_up(t->plants[cut], &t->weather, cut, replay_s, &t->scratch);
    }
}

static level_profile summarise(const trial *t, const sums *whole, const sums *cheap_short,
                               const sums *cheap_long)
{
    level_profile profile = {0};
    const int cheap_levels = t->levels > LONG_CUT ? LONG_CUT + 1 : t->levels;
    float above_m = 0, correction = 1;
    float corrections[SKELETON_MAX_LEVELS];
    for (int level = 0; level < t->levels; level++) {
        const double short_m2 = cheap_short->signal_m2[SIGNAL_LOSS_RMS][level] / cheap_short->samples;
        const double long_m2 = cheap_long->signal_m2[SIGNAL_LOSS_RMS][level] / cheap_long->samples;
        /* Finer levels share in the luck of the limbs that carry them, but less and less. */
        correction =
            level < cheap_levels && short_m2 > 0 ? (float)sqrt(long_m2 / short_m2) : sqrtf(correction);
        corrections[level] = correction;
    }
    for (int level = t->levels; level-- > 0;) {
        for (int signal = 0; signal < SIGNALS; signal++)
            profile.signal_m[signal][level] =
                corrections[level] * (float)sqrt(whole->signal_m2[signal][level] / whole->samples);
        const float error_m = corrections[level] * (float)sqrt(whole->error_m2[level] / whole->samples);
        /* Errors can cancel, but no level is taken to be free. */
        profile.loss_m[level] = maxf(error_m - above_m, 0.1f * profile.signal_m[SIGNAL_LOSS_RMS][level]);
        above_m += profile.loss_m[level];
    }
    return profile;
}

static level_profile run_trial(trial *t)
{
    const int cheap_cut = t->levels > LONG_CUT ? LONG_CUT : t->levels - 1;
    sums whole = {0}, cheap_short = {0}, cheap_long = {0};
    start_plants(t);
    for (int tick = 1; tick <= LONG_TICKS; tick++) {
        weather_advance(&t->weather);
        for (int cut = 0; cut < t->levels; cut++)
            if (tick <= SHORT_TICKS || cut == cheap_cut)
                plant_step(t->plants[cut], &t->weather, cut, &t->scratch);
        if (tick % SAMPLE_EVERY_TICKS)
            continue;
        add_signals(t, t->plants[cheap_cut], &cheap_long);
        if (tick > SHORT_TICKS)
            continue;
        cheap_short = cheap_long;
        add_signals(t, t->plants[t->levels - 1], &whole);
        add_errors(t, &whole);
    }
    return summarise(t, &whole, &cheap_short, &cheap_long);
}

typedef struct trials {
    const world *world;
    calibration *results;
} trials;

static void trial_job(void *context, size_t item, int worker)
{
    (void)worker;
    /* At the crown. Between them and beyond, motion follows a power of the speed. */
    static const float crown_speeds_m_s[CALIBRATION_SPEEDS] = {2.5f, 6.5f, 17};
    const trials *all = context;
    const scene *s = all->world->scene;
    const size_t index = item / CALIBRATION_SPEEDS, speed = item % CALIBRATION_SPEEDS;
    const tree_model *model = s->models[index].model;

    wind_settings blowing = s->wind;
    blowing.speed_m_s = crown_speeds_m_s[speed] / maxf(wind_profile(&blowing, model->drag_centre_m.y), 0.1f);
    blowing.turbulence = maxf(blowing.turbulence, LEAST_TURBULENCE);
    trial t = {
        .world = all->world,
        .model = model,
        .place = {.position_m = {0.35f * GRID_CELL_M, 0, 0.35f * GRID_CELL_M},
                  .rotation = quat_about(VEC3_UP, 2.1f * (float)speed),
                  .scale = 1,
                  .exposure = 1},
        .weather = weather_open(&blowing, s->seed, TRIAL_RATE_HZ, 0, TRIAL_HISTORY_S),
        .levels = (int)model->skeleton.level_count,
        .bends = NEW(vec3, model->skeleton.joint_count),
        .whole_tips_m = NEW(vec3, model->tip_count),
        .joints = NEW(transform, model->skeleton.joint_count),
    };
    all->results[index].speeds_m_s[speed] = blowing.speed_m_s;
    all->results[index].profiles[speed] = run_trial(&t);

    for (int cut = 0; cut < t.levels; cut++)
        plant_free(t.plants[cut]);
    plant_scratch_free(&t.scratch);
    weather_close(&t.weather);
    free(t.joints);
    free(t.whole_tips_m);
    free(t.bends);
}

calibration *calibrate_models(const world *w, const parallel *workers)
{
    trials all = {w, NEW(calibration, w->scene->model_count)};
    parallel_for(workers, (size_t)w->scene->model_count * CALIBRATION_SPEEDS, trial_job, &all);
    return all.results;
}

/* The power law through two points, `along` of the way from the first to the second. */
static float follow_power(float low, float high, float along, float speed_ratio)
{
    if (low < LEAST_MOTION_M)
        return 0;
    /* Toward a calm, motion falls at least as the speed and at most as its cube; in a gale it never falls. */
    const float growth =
        along < 0 ? clampf(high / low, speed_ratio, powf(speed_ratio, 3)) : maxf(high / low, 1);
    return low * powf(growth, along);
}

level_profile calibration_at(const calibration *c, float speed_m_s)
{
    level_profile profile = {0};
    if (speed_m_s <= 0)
        return profile;
    int from = 0;
    while (from + 2 < CALIBRATION_SPEEDS && speed_m_s > c->speeds_m_s[from + 1])
        from++;
    const level_profile *low = &c->profiles[from], *high = low + 1;
    const float ratio = c->speeds_m_s[from + 1] / c->speeds_m_s[from];
    const float along = logf(speed_m_s / c->speeds_m_s[from]) / logf(ratio);
    for (int level = 0; level < SKELETON_MAX_LEVELS; level++) {
        profile.loss_m[level] = follow_power(low->loss_m[level], high->loss_m[level], along, ratio);
        for (int signal = 0; signal < SIGNALS; signal++)
            profile.signal_m[signal][level] =
                follow_power(low->signal_m[signal][level], high->signal_m[signal][level], along, ratio);
    }
    return profile;
}

float calibration_gust_factor(float gust)
{
    /* The load's swings go with the local speed, but a tree in a lull is still ringing from the last gust. */
    return maxf(gust, 0.8f);
}

float calibration_tree_factor(const placement *tree)
{
    /* A larger copy also sways more slowly, where the wind has more energy. */
    const float size = tree->scale > 1 ? tree->scale * sqrtf(sqrtf(tree->scale)) : tree->scale;
    return size * tree->exposure * tree->exposure;
}
