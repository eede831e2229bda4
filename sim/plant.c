#include "sim/plant.h"

#include <string.h>

#include "proto/base/memory.h"
#include "sim/model/dynamics.h"
#include "sim/tree/foliage.h"

/* Pruned levels follow the wind with this lag, about as real branches do. */
#define LEAN_LAG_S 0.15f

/* What the air adds to the wood's damping ratio in a light wind. */
#define AIR_DAMPING_RATIO 0.03f

/* A replay takes long steps, up to these many to a sway, except over its last stretch. */
#define REPLAY_STEPS_A_SWAY 24.0f
#define REPLAY_LONGEST_STEP_S 0.14f
#define REPLAY_FINE_SHARE 0.3f

enum {
    WIND_AND_RECORD_COST = 24
};

struct plant {
    const tree_model *model;
    const placement *place;
    tree_state tree;
    point_row probes_m; /* in the world, but with height above the plant's foot */
    float profile[SKELETON_ZONES];
    vec3 winds_m_s[SKELETON_ZONES], lean_winds_m_s[SKELETON_ZONES]; /* in the model's frame */
    pose_source pose;
    LIST(vec3) bends;
    LIST(vec3) easing; /* what was drawn before a catch-up, less what it found */
    float easing_left;
    foliage *foliage;
};

void plant_scratch_free(plant_scratch *scratch)
{
    free(scratch->memory);
    *scratch = (plant_scratch){0};
}

/* Takes the moment's wind, and moves the leaning wind `share` of the way to it. */
static void feel_wind(plant *p, const wind_moment *moment, float share)
{
    point_row winds_m_s;
    wind_sample(p->tree.kernel, moment, &p->probes_m, &winds_m_s);
    const quat to_model = quat_inverse(p->place->rotation);
    for (int zone = 0; zone < SKELETON_ZONES; zone++) {
        p->winds_m_s[zone] =
            quat_rotate(to_model, vec3_scale(lanes_get(winds_m_s.xyz, zone), p->profile[zone]));
        const vec3 lean_m_s = vec3_mix(p->lean_winds_m_s[zone], p->winds_m_s[zone], share);
        /* A calm becomes exactly calm, rather than fading through denormals. */
        p->lean_winds_m_s[zone] = vec3_dot(lean_m_s, lean_m_s) > 1e-12f ? lean_m_s : VEC3_ZERO;
    }
}

plant *plant_new(const tree_model *model, const placement *place, const weather *w)
{
    plant *p = memory_new_aligned(1, sizeof *p);
    p->model = model;
    p->place = place;
    p->tree = tree_open(model, w->kernel, place->scale);
    for (int zone = 0; zone < SKELETON_ZONES; zone++) {
        const vec3 arm_m = quat_rotate(place->rotation, vec3_scale(model->zones[zone].probe_m, place->scale));
        lanes_put(p->probes_m.xyz, zone,
                  vec3_add(arm_m, (vec3){place->position_m.x, 0, place->position_m.z}));
        /* As the grid's exposure has it, so that a tree's mean lean is the same from either. */
        p->profile[zone] = model->skeleton.zone_exposure[zone] * place->exposure;
    }
    feel_wind(p, weather_moment(w, 0), 1);
    return p;
}

void plant_free(plant *p)
{
    if (!p)
        return;
    tree_close(&p->tree);
    foliage_free(p->foliage);
    free(p->bends.items);
    free(p->easing.items);
    free(p);
}

uint32_t plant_step_cost(const tree_model *model, int cut)
{
    return cut < 0 ? 0 : WIND_AND_RECORD_COST + LANES * (model->dynamics->lanes.row_end[cut] - GROUND_ROWS);
}

float plant_memory_s(const tree_model *model, float scale, int level)
{
    /* Finer wood rings faster, but it also shakes the wood below it, which remembers longer. */
    static const float shares[] = {1, 0.6f, 0.3f, 0.15f};
    /* In a tree of more levels than that, each is less different from the last. */
    const uint32_t levels = model->skeleton.level_count;
    const size_t rank =
        levels > COUNT_OF(shares) ? (size_t)level * (COUNT_OF(shares) - 1) / (levels - 1) : (size_t)level;
    const float ratio =
        minf(model->traits.damping_ratio * model->traits.damping_scale[0] + AIR_DAMPING_RATIO, 0.5f);
    return LEAN_LAG_S + shares[rank] * scale / (ratio * (float)(2 * PI) * model->frequency_hz);
}

static bool advance(plant *p, const wind_moment *moment, int cut, float dt_s, plant_scratch *scratch)
{
    tree_set_cut(&p->tree, cut, p->lean_winds_m_s);
    feel_wind(p, moment, dt_s / (dt_s + LEAN_LAG_S));
    if (cut < 0 || tree_step(&p->tree, p->winds_m_s, dt_s, scratch))
        return true;
    tree_set_cut(&p->tree, -1, p->lean_winds_m_s);
    tree_set_cut(&p->tree, cut, p->lean_winds_m_s);
    return false;
}

static void read_pose(plant *p)
{
    p->pose.detail = (float)(p->tree.cut + 1);
    p->bends.count = pose_streamed_joints(&p->model->skeleton, p->pose.detail);
    p->pose.bends = LIST_RESERVE(p->bends, p->bends.count);
    tree_read_bends(&p->tree, p->bends.items);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        p->pose.winds_m_s[zone] = quat_rotate(p->place->rotation, p->lean_winds_m_s[zone]);
}

static void ease_pose(plant *p)
{
    if (p->easing.count > p->bends.count)
        p->easing.count = p->bends.count;
    for (size_t i = 0; i < p->easing.count; i++)
        p->bends.items[i] = vec3_add_scaled(p->bends.items[i], p->easing.items[i], p->easing_left);
}

bool plant_step(plant *p, const weather *w, int cut, plant_scratch *scratch)
{
    const float dt_s = (float)(1 / w->rate_hz);
    const bool sound = advance(p, weather_moment(w, 0), cut, dt_s, scratch);
    read_pose(p);
    p->easing_left -= dt_s / PLANT_EASE_S;
    if (p->easing_left <= 0)
        p->easing.count = 0;
    ease_pose(p);
    return sound;
}

/* A replay, one step at a time. */
typedef struct replay {
    uint32_t ticks_left, fine_ticks, long_stride;
    uint32_t level_ticks[SKELETON_MAX_LEVELS];
    int final_cut, cut;
    uint32_t stride;
} replay;

static replay replay_of(const tree_model *model, float scale, const weather *w, int cut,
                        const float *replay_s)
{
    const float longest_s = minf(scale / (REPLAY_STEPS_A_SWAY * model->frequency_hz), REPLAY_LONGEST_STEP_S);
    replay r = {.final_cut = cut, .long_stride = (uint32_t)maxf(roundf(longest_s * (float)w->rate_hz), 1)};
    for (int level = 0; level <= cut; level++)
        r.level_ticks[level] =
            (uint32_t)clampf(replay_s[level] * (float)w->rate_hz, 1, (float)w->history_ticks);
    r.ticks_left = r.level_ticks[0];
    r.fine_ticks = cut > 0 ? (uint32_t)(REPLAY_FINE_SHARE * (float)r.level_ticks[1]) : 0;
    return r;
}

static bool replay_next(replay *r)
{
    r->ticks_left -= r->stride;
    r->stride = r->ticks_left > r->fine_ticks + r->long_stride ? r->long_stride : 1;
    while (r->cut < r->final_cut && r->level_ticks[r->cut + 1] + r->stride > r->ticks_left)
        r->cut++;
    return r->ticks_left > 0;
}

float plant_catch_up_cost(const tree_model *model, float scale, const weather *w, int cut,
                          const float *replay_s)
{
    float cost = 0;
    for (replay r = replay_of(model, scale, w, cut, replay_s); replay_next(&r);)
        cost += (float)plant_step_cost(model, r.cut);
    return cost;
}

uint64_t plant_catch_up(plant *p, const weather *w, int cut, const float *replay_s, plant_scratch *scratch)
{
    const skeleton *s = &p->model->skeleton;
    uint64_t joint_steps = 0;
    if (p->tree.cut >= 0) {
        plant_step(p, w, cut < p->tree.cut ? cut : p->tree.cut, scratch);
        joint_steps += p->easing.count = p->bends.count;
        memcpy(LIST_RESERVE(p->easing, p->easing.count), p->bends.items, p->easing.count * sizeof(vec3));
    }

    replay r = replay_of(p->model, p->place->scale, w, cut, replay_s);
    tree_set_cut(&p->tree, -1, p->lean_winds_m_s);
    /* The trunk starts at its lean in the mean wind, which is nearer its sway than any one gust's lean. */
    const wind_moment mean = {.mean_m_s = weather_moment(w, r.ticks_left)->mean_m_s};
    feel_wind(p, weather_moment(w, r.ticks_left), 1);
    feel_wind(p, &mean, 0.3f);
    while (replay_next(&r)) {
        advance(p, weather_moment(w, r.ticks_left - 1), r.cut, (float)(r.stride / w->rate_hz), scratch);
        joint_steps += s->level_end[r.cut];
    }

    read_pose(p);
    for (size_t i = 0; i < p->easing.count; i++)
        p->easing.items[i] = vec3_sub(p->easing.items[i], p->bends.items[i]);
    p->easing_left = 1;
    ease_pose(p);
    return joint_steps;
}

int plant_cut(const plant *p)
{
    return p->tree.cut;
}

const pose_source *plant_pose(const plant *p)
{
    return &p->pose;
}

tip_motion plant_level_loss(const plant *p, int level)
{
    return tree_level_loss(&p->tree, level, p->lean_winds_m_s);
}

tip_motion plant_level_movement(const plant *p, const weather *w, int level)
{
    return tree_level_movement(&p->tree, level, (float)(1 / w->rate_hz));
}

plant_leaves plant_step_leaves(plant *p, const weather *w, const bool *limbs_wanted)
{
    if (!limbs_wanted) {
        foliage_free(p->foliage);
        p->foliage = NULL;
        return (plant_leaves){0};
    }
    if (!p->foliage)
        p->foliage = foliage_new(p->model, p->tree.kernel, p->place->scale);
    pose_source wood = p->pose;
    memcpy(wood.winds_m_s, p->lean_winds_m_s, sizeof wood.winds_m_s);
    const foliage_report report =
        foliage_advance(p->foliage, &(foliage_step){&wood, p->winds_m_s, limbs_wanted, weather_time_s(w),
                                                    (float)(1 / w->rate_hz)});
    return (plant_leaves){report.leaves, report.flutter_rms_m, foliage_hinges(p->foliage)};
}

void plant_leaves_over_particles(const plant *p, const weather *w, uint32_t limb, leaf_hinge *out)
{
    foliage_over_particles(p->foliage, limb, p->lean_winds_m_s, weather_time_s(w), out);
}

float plant_expected_flutter_m(const tree_model *model, float scale, float speed_m_s)
{
    return scale * model->leaf_length_m * foliage_steady_flutter(&model->skeleton.air, speed_m_s);
}
