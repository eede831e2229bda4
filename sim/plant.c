#include "sim/plant.h"

#include <string.h>

#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "sim/model/dynamics.h"
#include "sim/tree/foliage.h"

/* Pruned levels follow the wind with this lag, about as real branches do. */
#define LEAN_LAG_S 0.15f

/* What the air adds to the wood's damping ratio in a light wind. */
#define AIR_DAMPING_RATIO 0.03f

/* A replay's steps are a little longer than its plant's will be, up to this, except over the last share of
 * it, which is what the plant remembers best. */
#define REPLAY_LONGEST_STEP_S 0.27f
#define REPLAY_FINE_SHARE 0.35f

/* Leaves feel their twigs' motion afresh this often. */
#define TWIGS_EVERY_S 0.1

enum {
    WIND_AND_RECORD_COST = 24
};

struct plant {
    point_row probes_m; /* in the world, but with height above the plant's foot */
    float profile[SKELETON_ZONES];
    const tree_model *model;
    const placement *place;
    tree_state tree;
    plant_span step;
    /* In the model's frame. */
    vec3 winds_m_s[SKELETON_ZONES], lean_winds_m_s[SKELETON_ZONES], earlier_lean_winds_m_s[SKELETON_ZONES];
    LIST(vec3) easing; /* what was drawn before a catch-up, less what it found */
    uint64_t eased_tick, twigs_tick;
    foliage *foliage;
    LIST(vec3) bends;
    pose_source pose;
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
        p->earlier_lean_winds_m_s[zone] = p->lean_winds_m_s[zone];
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
    p->step = (plant_span){w->tick - 2, w->tick - 1};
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
    const lane_layout *lanes = &model->dynamics->lanes;
    return cut < 0 ? 0
                   : WIND_AND_RECORD_COST +
                         (cut == 0 && lanes->trunk_rows ? 2 : LANES) * (lanes->row_end[cut] - GROUND_ROWS);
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

/* The steps of one move. Times count back from the end of the last. */
typedef struct replay {
    uint32_t ticks_left, fine_ticks, long_stride;
    uint32_t level_ticks[SKELETON_MAX_LEVELS];
    plant_gait final, gait;
    uint32_t lead_ticks; /* how far the end is past the weather's last tick */
} replay;

static replay single_step(plant_gait gait)
{
    return (replay){.ticks_left = gait.stride_ticks,
                    .fine_ticks = gait.stride_ticks,
                    .final = gait,
                    .gait.cut = gait.cut,
                    .lead_ticks = gait.stride_ticks};
}

static uint32_t round_up(uint32_t ticks, uint32_t stride)
{
    return (ticks + stride - 1) / stride * stride;
}

static replay replay_of(const weather *w, plant_gait gait, const float *replay_s)
{
    const uint32_t longer = gait.stride_ticks + 1 + gait.stride_ticks / 4;
    replay r = {.final = gait,
                .long_stride =
                    (float)longer > REPLAY_LONGEST_STEP_S * (float)w->rate_hz ? gait.stride_ticks : longer};
    const float most_ticks = maxf((float)w->history_ticks - (float)r.long_stride, 1);
    for (int level = 0; level <= gait.cut; level++)
        r.level_ticks[level] = (uint32_t)clampf(replay_s[level] * (float)w->rate_hz, 1, most_ticks);
    const uint32_t fine_ticks = (uint32_t)(REPLAY_FINE_SHARE * (float)r.level_ticks[0]);
    r.ticks_left = r.fine_ticks = round_up(fine_ticks + 1, gait.stride_ticks);
    if (r.level_ticks[0] > r.fine_ticks)
        r.ticks_left += round_up(r.level_ticks[0] - r.fine_ticks, r.long_stride);
    return r;
}

static bool replay_next(replay *r)
{
    r->ticks_left -= r->gait.stride_ticks;
    r->gait.stride_ticks = r->ticks_left > r->fine_ticks ? r->long_stride : r->final.stride_ticks;
    while (r->gait.cut < r->final.cut &&
           r->level_ticks[r->gait.cut + 1] + r->gait.stride_ticks > r->ticks_left)
        r->gait.cut++;
    if (r->ticks_left == 0)
        r->gait.stride_ticks = 0;
    return r->ticks_left > 0;
}

/* A step is driven by the wind one tick after it starts. */
static uint32_t replay_ticks_ago(const replay *r, const weather *w)
{
    const uint32_t ago = r->ticks_left - r->lead_ticks;
    return ago < w->history_ticks ? ago : w->history_ticks;
}

float plant_catch_up_cost(const tree_model *model, const weather *w, plant_gait gait, const float *replay_s)
{
    float cost = 0;
    for (replay r = replay_of(w, gait, replay_s); replay_next(&r);)
        cost += (float)plant_step_cost(model, r.gait.cut);
    return cost;
}

static float step_share(const plant *p, uint64_t tick)
{
    return (float)(tick - p->step.start_tick) / (float)(p->step.end_tick - p->step.start_tick);
}

static void ease(const plant *p, const weather *w, uint64_t tick, size_t first, size_t end, vec3 *bends)
{
    const float since_s = (float)((double)(int64_t)(tick - p->eased_tick) / w->rate_hz);
    const float share = minf(1 - since_s / PLANT_EASE_S, 1);
    for (size_t i = first; i < end && i < p->easing.count && share > 0; i++)
        bends[i] = vec3_add_scaled(bends[i], p->easing.items[i], share);
}

static void show_bends(plant *p, const weather *w, uint64_t tick)
{
    p->bends.count = pose_streamed_joints(&p->model->skeleton, (float)(p->tree.cut + 1));
    LIST_RESERVE(p->bends, p->bends.count);
    if (tick == p->step.end_tick)
        tree_read_bends(&p->tree, p->bends.items);
    else
        tree_mix_bends(&p->tree, step_share(p, tick), p->bends.items);
    ease(p, w, tick, 0, p->bends.count, p->bends.items);
}

/* The wind that pruned levels lean in, in the model's frame. */
static void lean_winds_at(const plant *p, uint64_t tick, vec3 winds_m_s[SKELETON_ZONES])
{
    const float back = 1 - step_share(p, tick);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        winds_m_s[zone] = vec3_mix(p->lean_winds_m_s[zone], p->earlier_lean_winds_m_s[zone], back);
}

void plant_show(plant *p, const weather *w)
{
    show_bends(p, w, w->tick);
    p->pose = (pose_source){.detail = (float)(p->tree.cut + 1), .bends = p->bends.items};
    lean_winds_at(p, w->tick, p->pose.winds_m_s);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        p->pose.winds_m_s[zone] = quat_rotate(p->place->rotation, p->pose.winds_m_s[zone]);
}

/* Plants that wake together must not fall due together. */
static uint32_t staggered_ticks(const plant *p, const weather *w, uint32_t stride_ticks)
{
    random_stream random = {p->place->id + w->tick};
    return 1 + (uint32_t)(random_next(&random) % stride_ticks);
}

static replay begin_replay(const plant_move *move, const weather *w)
{
    plant *p = move->plant;
    if (p->tree.cut > move->gait.cut)
        tree_set_cut(&p->tree, move->gait.cut, p->lean_winds_m_s);
    show_bends(p, w, w->tick - 1);
    p->easing.count = p->bends.count;
    memcpy(LIST_RESERVE(p->easing, p->easing.count), p->bends.items, p->easing.count * sizeof(vec3));

    replay r = replay_of(w, move->gait, move->replay_s);
    r.lead_ticks = staggered_ticks(p, w, move->gait.stride_ticks);
    tree_set_cut(&p->tree, -1, p->lean_winds_m_s);
    /* The trunk starts at its lean in the mean wind, which is nearer its sway than any one gust's lean. */
    const wind_moment *first = weather_moment(w, replay_ticks_ago(&r, w));
    feel_wind(p, first, 1);
    feel_wind(p, &(wind_moment){.mean_m_s = first->mean_m_s}, 0.3f);
    return r;
}

static void end_replay(plant *p, const weather *w)
{
    const size_t count = p->easing.count;
    p->easing.count = 0;
    if (count)
        show_bends(p, w, w->tick - 1);
    for (size_t i = 0; i < count; i++)
        p->easing.items[i] = vec3_sub(p->easing.items[i], p->bends.items[i]);
    p->easing.count = count;
    p->eased_tick = w->tick - 1;
}

static replay begin_move(const plant_move *move, const weather *w)
{
    plant *p = move->plant;
    if (move->replay_s)
        return begin_replay(move, w);
    const bool waking = p->tree.cut < 0;
    const uint32_t kept = pose_streamed_joints(&p->model->skeleton, (float)(move->gait.cut + 1));
    tree_set_cut(&p->tree, move->gait.cut, p->lean_winds_m_s);
    p->easing.count = p->easing.count < kept ? p->easing.count : kept;
    if (p->step.end_tick - w->tick < UINT32_MAX)
        return (replay){0};
    /* A step's rates are those of its middle, so a sudden change of stride would be a kick. */
    const uint32_t last = (uint32_t)(p->step.end_tick - p->step.start_tick), wanted = move->gait.stride_ticks;
    const uint32_t gentle = wanted > last       ? last + 1 + (wanted - last) / 4
                            : wanted > last / 2 ? wanted
                                                : last / 2;
    return single_step((plant_gait){move->gait.cut, waking ? staggered_ticks(p, w, wanted) : gentle});
}

static tree_move prepare_step(plant_move *move, const replay *r, const weather *w)
{
    plant *p = move->plant;
    const uint32_t stride = r->gait.stride_ticks;
    const float dt_s = (float)(stride / w->rate_hz);
    tree_set_cut(&p->tree, r->gait.cut, p->lean_winds_m_s);
    /* The wind is that of the step's start, which already lags its end. */
    feel_wind(p, weather_moment_over(w, replay_ticks_ago(r, w), stride),
              minf(dt_s / ((float)(1 / w->rate_hz) + LEAN_LAG_S), 1));
    p->step.start_tick = w->tick - 1 + r->lead_ticks - r->ticks_left;
    p->step.end_tick = p->step.start_tick + stride;
    move->joint_steps += pose_streamed_joints(&p->model->skeleton, (float)(r->gait.cut + 1));
    return (tree_move){&p->tree, p->winds_m_s, .dt_s = dt_s};
}

static void reset(plant_move *move)
{
    plant *p = move->plant;
    const int cut = p->tree.cut;
    tree_set_cut(&p->tree, -1, p->lean_winds_m_s);
    tree_set_cut(&p->tree, cut, p->lean_winds_m_s);
    move->sound = false;
}

void plants_move(plant_move *moves, int count, const weather *w, plant_scratch *scratch)
{
    replay replays[PLANTS_AT_ONCE];
    for (int i = 0; i < count; i++) {
        moves[i].sound = true;
        moves[i].joint_steps = 0;
        replays[i] = begin_move(&moves[i], w);
    }
    for (int stepping = count; stepping > 0;) {
        tree_move steps[PLANTS_AT_ONCE];
        plant_move *owners[PLANTS_AT_ONCE];
        stepping = 0;
        for (int i = 0; i < count; i++)
            if (replay_next(&replays[i])) {
                owners[stepping] = &moves[i];
                steps[stepping++] = prepare_step(&moves[i], &replays[i], w);
            }
        trees_step(steps, stepping, scratch);
        for (int i = 0; i < stepping; i++)
            if (!steps[i].sound)
                reset(owners[i]);
    }
    for (int i = 0; i < count; i++)
        if (moves[i].replay_s)
            end_replay(moves[i].plant, w);
}

bool plant_step(plant *p, const weather *w, int cut, plant_scratch *scratch)
{
    plant_move move = {p, .gait = {cut, 1}};
    /* One made at this tick or an earlier one takes its first step now, and so does one made to repeat a
     * tick. */
    p->step = (plant_span){w->tick - 2, w->tick - 1};
    plants_move(&move, 1, w, scratch);
    plant_show(p, w);
    return move.sound;
}

void plant_catch_up(plant *p, const weather *w, int cut, const float *replay_s, plant_scratch *scratch)
{
    plants_move(&(plant_move){p, {cut, 1}, .replay_s = replay_s}, 1, w, scratch);
    plant_show(p, w);
}

int plant_cut(const plant *p)
{
    return p->tree.cut;
}

plant_span plant_last_step(const plant *p)
{
    return p->step;
}

const pose_source *plant_pose(const plant *p)
{
    return &p->pose;
}

void plant_read_winds(const plant *p, bool earlier, vec3 winds_m_s[SKELETON_ZONES])
{
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        winds_m_s[zone] =
            quat_rotate(p->place->rotation, (earlier ? p->earlier_lean_winds_m_s : p->lean_winds_m_s)[zone]);
}

void plant_read_level(const plant *p, const weather *w, int level, bool earlier, vec3 *bends)
{
    const uint32_t *ends = p->model->skeleton.level_end;
    tree_read_level(&p->tree, level, earlier, earlier ? p->earlier_lean_winds_m_s : p->lean_winds_m_s, bends);
    if (p->easing.count)
        ease(p, w, earlier ? p->step.start_tick : p->step.end_tick, level ? ends[level - 1] : 0, ends[level],
             bends);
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
    const double twigs_age_s = (double)(w->tick - p->twigs_tick) / w->rate_hz;
    pose_source wood = {0};
    lean_winds_at(p, w->tick, wood.winds_m_s);
    if (!p->foliage || foliage_would_wake(p->foliage, limbs_wanted) ||
        twigs_age_s > TWIGS_EVERY_S - 0.5 / w->rate_hz) {
        p->foliage = p->foliage ? p->foliage : foliage_new(p->model, p->tree.kernel, p->place->scale);
        show_bends(p, w, w->tick);
        wood.detail = (float)(p->tree.cut + 1);
        wood.bends = p->bends.items;
        foliage_follow_twigs(p->foliage, limbs_wanted, &wood, p->winds_m_s, (float)twigs_age_s);
        p->twigs_tick = w->tick;
    }
    const foliage_report report =
        foliage_advance(p->foliage, &(foliage_step){wood.winds_m_s, limbs_wanted, weather_time_s(w),
                                                    (float)(1 / w->rate_hz)});
    return (plant_leaves){report.leaves, report.flutter_rms_m, foliage_hinges(p->foliage)};
}

void plant_leaves_over_particles(const plant *p, const weather *w, uint32_t limb, leaf_hinge *out)
{
    vec3 winds_m_s[SKELETON_ZONES];
    lean_winds_at(p, w->tick, winds_m_s);
    foliage_over_particles(p->foliage, limb, winds_m_s, weather_time_s(w), out);
}

float plant_expected_flutter_m(const tree_model *model, float scale, float speed_m_s)
{
    return scale * model->leaf_length_m * foliage_steady_flutter(&model->skeleton.air, speed_m_s);
}
