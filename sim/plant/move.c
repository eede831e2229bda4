/* A plant's steps, and the replays with which it catches up. */
#include <string.h>

#include "proto/base/random.h"
#include "sim/plant/state.h"

/* A replay's steps are a little longer than its plant's will be, up to this, except over the last share of
 * it, which is what the plant remembers best. */
#define REPLAY_LONGEST_STEP_S 0.27f
#define REPLAY_FINE_SHARE 0.35f

/* The share by which Newmark's method slows a sway, for each square radian of it in a step: half of the
 * springs' weight less a twelfth. That holds up to about the second of these. */
#define SLOWING_A_RAD2 0.108f
#define MOST_HASTENED_RAD2 1.5f

/* The steps of one move. Times count back from the end of the last. */
typedef struct replay {
    uint32_t ticks_left, fine_ticks, long_stride;
    uint32_t level_ticks[SKELETON_MAX_LEVELS];
    step_plan final, plan;
    uint32_t lead_ticks; /* how far the end is past the weather's last tick */
} replay;

static replay single_step(step_plan plan)
{
    return (replay){.ticks_left = plan.step_ticks,
                    .fine_ticks = plan.step_ticks,
                    .final = plan,
                    .plan.cut = plan.cut,
                    .lead_ticks = plan.step_ticks};
}

static uint32_t round_up(uint32_t ticks, uint32_t step_ticks)
{
    return (ticks + step_ticks - 1) / step_ticks * step_ticks;
}

static replay replay_of(const weather *w, step_plan plan, const float *replay_s)
{
    const uint32_t longer = plan.step_ticks + 1 + plan.step_ticks / 4;
    replay r = {.final = plan,
                .long_stride =
                    (float)longer > REPLAY_LONGEST_STEP_S * (float)w->rate_hz ? plan.step_ticks : longer};
    const float most_ticks = maxf((float)w->history_ticks - (float)r.long_stride, 1);
    for (int level = 0; level <= plan.cut; level++)
        r.level_ticks[level] = (uint32_t)clampf(replay_s[level] * (float)w->rate_hz, 1, most_ticks);
    const uint32_t fine_ticks = (uint32_t)(REPLAY_FINE_SHARE * (float)r.level_ticks[0]);
    r.ticks_left = r.fine_ticks = round_up(fine_ticks + 1, plan.step_ticks);
    if (r.level_ticks[0] > r.fine_ticks)
        r.ticks_left += round_up(r.level_ticks[0] - r.fine_ticks, r.long_stride);
    return r;
}

static bool replay_next(replay *r)
{
    r->ticks_left -= r->plan.step_ticks;
    r->plan.step_ticks = r->ticks_left > r->fine_ticks ? r->long_stride : r->final.step_ticks;
    while (r->plan.cut < r->final.cut && r->level_ticks[r->plan.cut + 1] + r->plan.step_ticks > r->ticks_left)
        r->plan.cut++;
    if (r->ticks_left == 0)
        r->plan.step_ticks = 0;
    return r->ticks_left > 0;
}

/* A step is driven by the wind one tick after it starts. */
static uint32_t replay_ticks_ago(const replay *r, const weather *w)
{
    const uint32_t ago = r->ticks_left - r->lead_ticks;
    return ago < w->history_ticks ? ago : w->history_ticks;
}

float plant_catch_up_cost(const tree_model *model, const weather *w, step_plan plan, const float *replay_s)
{
    float cost = 0;
    for (replay r = replay_of(w, plan, replay_s); replay_next(&r);)
        cost += (float)plant_step_cost(model, r.plan.cut);
    return cost;
}

/* Plants that wake together must not fall due together. */
static uint32_t staggered_ticks(const plant *p, const weather *w, uint32_t step_ticks)
{
    random_stream random = {p->place->id + w->tick};
    return 1 + (uint32_t)(random_next(&random) % step_ticks);
}

static replay begin_replay(const plant_move *move, const weather *w)
{
    plant *p = move->plant;
    if (p->cut > move->plan.cut)
        plant_set_cut(p, move->plan.cut);
    plant_show_bends(p, w, w->tick - 1);
    p->easing.count = move->ease_s > 0 ? p->bends.count : 0;
    p->ease_s = move->ease_s;
    memcpy(LIST_RESERVE(p->easing, p->easing.count), p->bends.items, p->easing.count * sizeof(vec3));

    replay r = replay_of(w, move->plan, move->replay_s);
    r.lead_ticks = staggered_ticks(p, w, move->plan.step_ticks);
    plant_set_cut(p, -1);
    /* The trunk starts at its lean in the mean wind, which is nearer its sway than any one gust's lean. */
    const wind_moment *first = weather_moment(w, replay_ticks_ago(&r, w));
    plant_feel_wind(p, first, NULL, 1);
    plant_feel_wind(p, &(wind_moment){.mean_m_s = first->mean_m_s}, NULL, 0.3f);
    return r;
}

static void end_replay(plant *p, const weather *w)
{
    const size_t count = p->easing.count;
    p->easing.count = 0;
    if (count)
        plant_show_bends(p, w, w->tick - 1);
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
    const bool waking = p->cut < 0;
    const uint32_t kept = pose_streamed_joints(&p->model->skeleton, (float)(move->plan.cut + 1));
    plant_set_cut(p, move->plan.cut);
    p->easing.count = p->easing.count < kept ? p->easing.count : kept;
    if (p->step.end_tick - w->tick < UINT32_MAX)
        return (replay){0};
    /* A step's rates are those of its middle, so a sudden change in their length would be a kick. */
    const uint32_t last = (uint32_t)(p->step.end_tick - p->step.start_tick), wanted = move->plan.step_ticks;
    const uint32_t gentle = wanted > last       ? last + 1 + (wanted - last) / 4
                            : wanted > last / 2 ? wanted
                                                : last / 2;
    return single_step((step_plan){move->plan.cut, waking ? staggered_ticks(p, w, wanted) : gentle});
}

/* A long step slows a tree's sway, which then falls out of step with the gusts that drive it. Running the
 * step a little fast gives back the frequency that steps of one tick have. */
static float haste(const plant *p, const weather *w, uint32_t step_ticks)
{
    const float tick_rad =
        (float)(2 * PI / w->rate_hz) * p->model->frequency_hz * p->leaf_loss.pace / p->place->scale;
    const float extra_rad2 = tick_rad * tick_rad * (float)(step_ticks * step_ticks - 1);
    return p->solver->is_steady ? 1 + SLOWING_A_RAD2 * minf(extra_rad2, MOST_HASTENED_RAD2) : 1.0f;
}

static solver_move prepare_step(plant_move *move, const replay *r, const weather *w)
{
    plant *p = move->plant;
    const uint32_t step_ticks = r->plan.step_ticks;
    const float dt_s = (float)(step_ticks / w->rate_hz);
    plant_set_cut(p, r->plan.cut);
    vec3 fields_m_s[SKELETON_ZONES];
    for (int zone = 0; zone < SKELETON_ZONES && w->fields.count; zone++)
        fields_m_s[zone] = weather_fields_m_s(
            w, vec3_add_scaled(lanes_get(p->probes_m.xyz, zone), VEC3_UP, p->place->position_m.y),
            replay_ticks_ago(r, w), step_ticks);
    /* The wind is that of the step's start, which already lags its end. */
    plant_feel_wind(p, weather_moment_over(w, replay_ticks_ago(r, w), step_ticks),
                    w->fields.count ? fields_m_s : NULL,
                    minf(dt_s / ((float)(1 / w->rate_hz) + LEAN_LAG_S), 1));
    p->step.start_tick = w->tick - 1 + r->lead_ticks - r->ticks_left;
    p->step.end_tick = p->step.start_tick + step_ticks;
    move->joint_steps += pose_streamed_joints(&p->model->skeleton, (float)(r->plan.cut + 1));
    /* Contacts are solved for the model's own masses. */
    const float pace = move->touch ? 1.0f : p->leaf_loss.pace;
    return (solver_move){p->body, p->winds_m_s, move->touch, &p->leaf_loss,
                         .dt_s = dt_s * pace * haste(p, w, step_ticks)};
}

static void reset(plant_move *move)
{
    plant *p = move->plant;
    const int cut = p->cut;
    plant_set_cut(p, -1);
    plant_set_cut(p, cut);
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
        solver_move steps[PLANTS_AT_ONCE];
        plant_move *owners[PLANTS_AT_ONCE];
        stepping = 0;
        for (int i = 0; i < count; i++)
            if (replay_next(&replays[i])) {
                owners[stepping] = &moves[i];
                steps[stepping++] = prepare_step(&moves[i], &replays[i], w);
            }
        if (stepping > 0) {
            const solver *shared = owners[0]->plant->solver;
            shared->step(steps, stepping, &scratch->solvers[shared->kind]);
        }
        for (int i = 0; i < stepping; i++)
            if (!steps[i].sound)
                reset(owners[i]);
    }
    for (int i = 0; i < count; i++)
        if (moves[i].replay_s)
            end_replay(moves[i].plant, w);
}
