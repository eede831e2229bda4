#include "sim/plant/state.h"

#include <string.h>

/* Leaves feel their twigs' motion afresh this often. */
#define TWIGS_EVERY_S 0.1

enum {
    WIND_AND_RECORD_COST = 24
};

/* The wind in which it leans as it does in `wind_m_s` with that share of its drag. */
static vec3 lean_wind_m_s(const plant *p, float drag_share, vec3 wind_m_s)
{
    return vec3_scale(wind_m_s,
                      pose_wind_for_load_share(&p->model->skeleton.air, vec3_length(wind_m_s), drag_share));
}

void plant_scratch_free(plant_scratch *scratch)
{
    for (int kind = 0; kind < SOLVER_KINDS; kind++)
        memory_free(scratch->solvers[kind].memory);
    *scratch = (plant_scratch){0};
}

void plant_feel_wind(plant *p, const wind_moment *moment, const vec3 *fields_m_s, float share)
{
    point_row winds_m_s;
    wind_sample(p->kernel, moment, &p->probes_m, &winds_m_s);
    const quat to_model = quat_inverse(p->place->rotation);
    const float turned = wind_rose_share(p->rose, moment->mean_m_s);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        lanes_put(winds_m_s.xyz, zone, vec3_scale(lanes_get(winds_m_s.xyz, zone), turned * p->profile[zone]));
    for (int zone = 0; zone < SKELETON_ZONES && fields_m_s; zone++)
        lanes_put(winds_m_s.xyz, zone, vec3_add(lanes_get(winds_m_s.xyz, zone), fields_m_s[zone]));
    /* In a loop of its own, which the compiler vectorises. */
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        lanes_put(winds_m_s.xyz, zone, quat_rotate(to_model, lanes_get(winds_m_s.xyz, zone)));
    memcpy(p->earlier_lean_winds_m_s, p->lean_winds_m_s, sizeof p->lean_winds_m_s);
    const float drag = p->leaf_loss.drag;
    const float per_pace = 1 / p->leaf_loss.pace; /* the solver's time runs that much faster */
    for (int zone = 0; zone < SKELETON_ZONES; zone++) {
        const vec3 wind_m_s = lanes_get(winds_m_s.xyz, zone);
        p->winds_m_s[zone] = vec3_scale(wind_m_s, per_pace);
        const vec3 lean_m_s =
            vec3_mix(p->lean_winds_m_s[zone], drag < 1 ? lean_wind_m_s(p, drag, wind_m_s) : wind_m_s, share);
        /* A calm becomes exactly calm, rather than fading through denormals. */
        p->lean_winds_m_s[zone] = vec3_dot(lean_m_s, lean_m_s) > 1e-12f ? lean_m_s : VEC3_ZERO;
    }
}

plant *plant_new(const tree_model *model, const placement *place, plant_site site, const weather *w)
{
    plant *p = memory_new_aligned(1, sizeof *p + solver_of(model)->body_size);
    p->model = model;
    p->place = place;
    p->rose = site.rose;
    p->solver = solver_of(model);
    p->kernel = w->kernel;
    p->cut = -1;
    p->leaf_loss = LEAF_LOSS_NONE;
    p->solver->open(p->body, &(solver_site){model, place, site.ground, w->kernel});
    for (int zone = 0; zone < SKELETON_ZONES; zone++) {
        const vec3 arm_m = quat_rotate(place->rotation, vec3_scale(model->zones[zone].probe_m, place->scale));
        lanes_put(p->probes_m.xyz, zone,
                  vec3_add(arm_m, (vec3){place->position_m.x, 0, place->position_m.z}));
        /* As the grid's exposure has it, so that a tree's mean lean is the same from either. */
        p->profile[zone] = model->skeleton.zone_exposure[zone] * place->exposure;
    }
    p->step = (plant_span){w->tick - 2, w->tick - 1};
    plant_feel_wind(p, weather_moment(w, 0), NULL, 1);
    memcpy(p->earlier_lean_winds_m_s, p->lean_winds_m_s, sizeof p->lean_winds_m_s);
    return p;
}

void plant_free(plant *p)
{
    if (!p)
        return;
    p->solver->close(p->body);
    foliage_free(p->foliage);
    FREE_ALL(p->bends.items, p->easing.items, p);
}

void plant_fetch(const plant *p)
{
    if (p)
        memory_fetch(p, sizeof *p + 64);
}

uint32_t plant_step_cost(const tree_model *model, int cut)
{
    return cut < 0 ? 0 : WIND_AND_RECORD_COST + solver_of(model)->step_cost(model, cut);
}

float plant_memory_s(const tree_model *model, float scale, int level)
{
    return LEAN_LAG_S + scale * solver_of(model)->memory_s(model, level);
}

static float step_share(const plant *p, uint64_t tick)
{
    return (float)(tick - p->step.start_tick) / (float)(p->step.end_tick - p->step.start_tick);
}

static void ease(const plant *p, const weather *w, uint64_t tick, size_t first, size_t end, vec3 *bends)
{
    const float since_s = (float)((double)(int64_t)(tick - p->eased_tick) / w->rate_hz);
    const float share = minf(1 - since_s / (p->ease_s + 1e-9f), 1);
    for (size_t i = first; i < end && i < p->easing.count && share > 0; i++)
        bends[i] = vec3_add_scaled(bends[i], p->easing.items[i], share);
}

void plant_show_bends(plant *p, const weather *w, uint64_t tick)
{
    p->bends.count = pose_streamed_joints(&p->model->skeleton, (float)(p->cut + 1));
    LIST_RESERVE(p->bends, p->bends.count);
    p->solver->read_bends(p->body, step_share(p, tick), p->bends.items);
    ease(p, w, tick, 0, p->bends.count, p->bends.items);
}

/* The wind that pruned levels lean in, in the model's frame. */
static void lean_winds_at(const plant *p, uint64_t tick, vec3 winds_m_s[SKELETON_ZONES])
{
    const float back = 1 - step_share(p, tick);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        winds_m_s[zone] = vec3_mix(p->lean_winds_m_s[zone], p->earlier_lean_winds_m_s[zone], back);
}

void plant_show_winds(const plant *p, uint64_t tick, vec3 winds_m_s[SKELETON_ZONES])
{
    lean_winds_at(p, tick, winds_m_s);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        winds_m_s[zone] = quat_rotate(p->place->rotation, winds_m_s[zone]);
}

void plant_show(plant *p, const weather *w, uint64_t tick)
{
    plant_show_bends(p, w, tick);
    p->pose = (pose_source){.detail = (float)(p->cut + 1), .bends = p->bends.items};
    plant_show_winds(p, tick, p->pose.winds_m_s);
}

void plant_sever(plant *p, const uint64_t *severed)
{
    if (p->solver->sever)
        p->solver->sever(p->body, severed);
}

void plant_set_leaf_loss(plant *p, leaf_loss loss)
{
    /* One that has not begun starts from its lean in these. */
    for (int zone = 0; zone < SKELETON_ZONES && p->cut < 0 && loss.drag != p->leaf_loss.drag; zone++)
        p->earlier_lean_winds_m_s[zone] = p->lean_winds_m_s[zone] =
            lean_wind_m_s(p, loss.drag / p->leaf_loss.drag, p->lean_winds_m_s[zone]);
    p->leaf_loss = loss;
}

void plant_rewind(plant *p, const weather *w)
{
    if (p->step.end_tick - w->tick >= UINT32_MAX)
        return;
    p->solver->rewind(p->body, step_share(p, w->tick - 1));
    lean_winds_at(p, w->tick - 1, p->lean_winds_m_s);
    p->step = (plant_span){w->tick - 2, w->tick - 1};
}

bool plant_begin_contacts(plant *p, touch *t, const weather *w)
{
    plant_show(p, w, w->tick - 1);
    if (!p->solver->begin_contacts(t, &p->pose, w))
        return false;
    plant_rewind(p, w);
    return true;
}

void plant_end_contacts(plant *p, touch *t, const weather *w)
{
    if (!p->solver->end_contacts)
        return;
    plant_show(p, w, w->tick);
    p->solver->end_contacts(t, &p->pose, w);
}

int plant_cut(const plant *p)
{
    return p->cut;
}

float plant_scale(const plant *p)
{
    return p->place->scale;
}

plant_span plant_last_step(const plant *p)
{
    return p->step;
}

const pose_source *plant_pose(const plant *p)
{
    return &p->pose;
}

const vec3 *plant_lean_winds(const plant *p, bool earlier)
{
    return earlier ? p->earlier_lean_winds_m_s : p->lean_winds_m_s;
}

void plant_read_level_over(const plant *p, int level, const vec3 winds_m_s[SKELETON_ZONES], vec3 *bends)
{
    p->solver->read_level(p->body, level, false, winds_m_s, bends);
}

void plant_read_level(const plant *p, const weather *w, int level, bool earlier, vec3 *bends)
{
    const uint32_t *ends = p->model->skeleton.level_end;
    p->solver->read_level(p->body, level, earlier, plant_lean_winds(p, earlier), bends);
    if (p->easing.count)
        ease(p, w, earlier ? p->step.start_tick : p->step.end_tick, level ? ends[level - 1] : 0, ends[level],
             bends);
}

tip_motion plant_level_loss(const plant *p, int level)
{
    return p->solver->level_loss(p->body, level, p->lean_winds_m_s);
}

tip_motion plant_level_movement(const plant *p, const weather *w, int level)
{
    return p->solver->level_movement(p->body, level, (float)(1 / w->rate_hz));
}

plant_leaves plant_step_leaves(plant *p, const weather *w, const bool *limbs_wanted)
{
    if (!limbs_wanted) {
        foliage_free(p->foliage);
        p->foliage = NULL;
        return (plant_leaves){0};
    }
    const double twigs_age_s = (double)(w->tick - p->twigs_tick) / w->rate_hz;
    const bool is_new = !p->foliage;
    pose_source wood = {0};
    lean_winds_at(p, w->tick, wood.winds_m_s);
    if (is_new || foliage_would_wake(p->foliage, limbs_wanted) ||
        twigs_age_s > TWIGS_EVERY_S - 0.5 / w->rate_hz) {
        p->foliage = p->foliage ? p->foliage : foliage_new(p->model, p->kernel, p->place->scale);
        plant_show_bends(p, w, w->tick);
        wood.detail = (float)(p->cut + 1);
        wood.bends = p->bends.items;
        foliage_follow_twigs(p->foliage, limbs_wanted, &wood, p->winds_m_s, (float)twigs_age_s);
        p->twigs_tick = w->tick;
    }
    const float dt_s = (float)((double)(is_new ? 1 : w->tick - p->leaves_tick) / w->rate_hz);
    p->leaves_tick = w->tick;
    const foliage_report report =
        foliage_advance(p->foliage, &(foliage_step){wood.winds_m_s, limbs_wanted, weather_time_s(w), dt_s});
    return (plant_leaves){report.leaves, report.flutter_rms_m, foliage_hinges(p->foliage)};
}

void plant_push_leaves(plant *p, const leaf_push *pushes, size_t count)
{
    for (size_t i = 0; i < count && p->foliage; i++)
        foliage_push(p->foliage, pushes[i]);
}

void plant_leaves_over_particles(const plant *p, const weather *w, uint32_t limb, leaf_flutter *out)
{
    vec3 winds_m_s[SKELETON_ZONES];
    lean_winds_at(p, w->tick, winds_m_s);
    foliage_over_particles(p->foliage, limb, winds_m_s, weather_time_s(w), out);
}

float plant_expected_flutter_m(const tree_model *model, float scale, float speed_m_s)
{
    return scale * model->leaf_length_m * foliage_steady_flutter(&model->skeleton.air, speed_m_s);
}
