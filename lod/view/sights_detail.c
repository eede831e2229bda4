/* The cut and the leaves of each tree in sight, and the blends between them. */
#include <string.h>

#include "lod/view/precision.h"
#include "lod/view/sights.h"

/* A level is pruned, or leaves turn to particles, only this far inside the tolerance that woke them. */
#define HYSTERESIS 0.8f
#define LEAST_AWAKE_S 1.0f

/* A blend adds at most this share of the allowed error to the error's change in a tick, unless it would then
 * take longer than the slowest. */
#define BLEND_JUMP_SHARE 0.15f
#define QUICKEST_BLEND_S 0.25f
#define SLOWEST_BLENDS_S 1.2f
#define LEAF_BLEND_S 0.4f

#define LEAF_COST 0.5f /* in joints */
#define NEAREST_LEAF_M 0.5f

/* A loosened pin of tolerance 0 gives way by this much for each unit of looseness. */
#define PIN_GIVE_M 0.002f

/* A viewer tightens again only while it uses less than this share of its allowance. */
#define TIGHTEN_BELOW 0.8f

/* Of the 5% of a band that may be over the tolerance, cuts are chosen to use the first, and a band grows less
 * wary only if it would then use under the second. */
#define PLANNED_SHARE_OVER 0.04f
#define RELAXED_SHARE_OVER 0.025f

enum {
    LOOSEN_ROUNDS = 8,
    WARINESS_STEPS = 5
};

float sights_wariness(const sights *s, int band, int steps)
{
    /* Among the branches, a few near tips can make most of a tree's error, which no one distance foretells.
     */
    if (band == 0)
        return SIGHTS_MOST_WARINESS;
    return mixf(1, SIGHTS_MOST_WARINESS, minf((float)(s->band_wariness[band] + steps) / WARINESS_STEPS, 1));
}

/* The RMS error allowed by the camera, at this distance and scale, and by any pin. */
static float allowed_error_m(const sights *s, const sight *seen, float distance_m, float tolerance_m_per_m)
{
    const float pin_m = seen->pin_tolerance_m * s->looseness + PIN_GIVE_M * (s->looseness - 1);
    const float camera_m = distance_m * tolerance_m_per_m / sights_wariness(s, seen->band, 0);
    return minf(seen->near_picture ? camera_m : INFINITY, pin_m / SIGHTS_MOST_WARINESS);
}

/* The share of a band that would be over the tolerance if it were `steps` warier. */
static float share_over_at(const sights *s, const sight_context *c, int band, int steps)
{
    const float need_m_per_m = sights_tolerance_m_per_m(s, c, lens_focal_ahead_px(&c->interest->lens)) /
                               policy_margin(&c->outlook->policy);
    const float wariness = sights_wariness(s, band, steps);
    float over = 0;
    for (const sight *seen = s->all.items; seen && seen < s->all.items + s->all.count; seen++) {
        if (seen->band != band || !seen->near_picture)
            continue;
        const float limit_m = seen->distance_ahead_m * need_m_per_m;
        const int cut = watch_cut_for(seen->watch, limit_m / wariness);
        over += contract_share_over(watch_pruned_need_m(seen->watch, cut), limit_m);
    }
    return over / maxf((float)s->band_trees[band], 1);
}

/* In a forest most of a band is well inside the tolerance, so the rest may come near it. A lone tree, or a
 * row at one distance, may not. */
static void choose_wariness(sights *s, const sight_context *c)
{
    for (int band = 1; band < BANDS && c->interest->has_camera; band++) {
        int *step = &s->band_wariness[band];
        if (*step > 0 && share_over_at(s, c, band, -1) < RELAXED_SHARE_OVER)
            --*step;
        else
            while (*step < WARINESS_STEPS && share_over_at(s, c, band, 0) > PLANNED_SHARE_OVER)
                ++*step;
    }
}

static bool is_forced(const sights *s, const sight_context *c, const sight *seen)
{
    return seen->near_picture && seen->distance_m < sights_forced_reach_m(s, c);
}

static int steady_cut(const sight_context *c, const sight *seen, float allowed_m)
{
    const weather *w = &c->outlook->world->weather;
    const watch *t = seen->watch;
    int cut = watch_cut_for(t, allowed_m);
    if (cut < 0 && c->grid_penalty > 1)
        cut = watch_cut_for(t, allowed_m / c->grid_penalty) < 0 ? -1 : 0;
    if (cut >= seen->cut)
        return cut;
    if ((double)(w->tick - seen->cut_tick) < LEAST_AWAKE_S * w->rate_hz)
        return seen->cut;
    const int lowest = watch_cut_for(t, HYSTERESIS * allowed_m / c->grid_penalty);
    return lowest < seen->cut ? lowest : seen->cut;
}

static int wanted_cut(const sights *s, const sight_context *c, const sight *seen, float ahead_m_per_m)
{
    const policy *p = &c->outlook->policy;
    const int forced = c->interest->options.cut, top = seen->watch->level_count - 1;
    if (forced == WIRE_CUT_AUTOMATIC && policy_watches_motion(p)) {
        const int cut = steady_cut(
            c, seen, allowed_error_m(s, seen, seen->distance_ahead_m, ahead_m_per_m) / policy_margin(p));
        /* A pinned tree may be outside the viewer's wind grids, so it always has its trunk. */
        return cut < 0 && !isinf(seen->pin_tolerance_m) ? 0 : cut;
    }
    int cut = forced != WIRE_CUT_AUTOMATIC ? forced : policy_cut_at(p, seen->distance_m);
    if (!is_forced(s, c, seen) && isinf(seen->pin_tolerance_m))
        cut = -1;
    return cut < top ? cut : top;
}

/* The distance within which a tree's leaves are articulated. */
static float leaf_reach_m(const sights *s, const sight_context *c, const sight *seen)
{
    const interest *in = c->interest;
    if (!seen->near_picture || in->options.leaves > LEAVES_ARTICULATED)
        return 0;
    if (in->options.leaves == LEAVES_ARTICULATED)
        return sights_forced_reach_m(s, c);
    const float allowed_m_per_m =
        in->options.leaf_tolerance * sights_tolerance_m_per_m(s, c, in->lens.focal_px);
    return seen->watch->leaf_rms_m / maxf(allowed_m_per_m, 1e-9f);
}

/* Returns how many leaves it wants. With `commit`, marks their limbs. */
static uint32_t choose_limbs(const sights *s, const sight_context *c, sight *seen, bool commit)
{
    const float reach_m = leaf_reach_m(s, c, seen);
    const vec3 eye_m = c->interest->lens.camera.eye_m;
    if (!seen->limbs &&
        reach_m <= maxf(vec3_distance(eye_m, seen->bounds.centre_m) - seen->bounds.radius_m, NEAREST_LEAF_M))
        return 0;
    const tree_model *model = seen->watch->model;
    const frustum picture = frustum_of(&c->interest->lens.camera);
    uint32_t leaves = 0;
    for (uint32_t i = 0; i < model->skeleton.limb_count; i++) {
        const sphere limb = sphere_placed(seen->watch->place, model->limb_spreads[i]);
        const float distance_m = maxf(spread_distance_m(limb, eye_m), NEAREST_LEAF_M);
        const bool was_wanted = seen->limbs && seen->limbs[i].wanted;
        const bool wanted =
            distance_m * (was_wanted ? HYSTERESIS : 1.0f) < reach_m &&
            (c->interest->options.leaves == LEAVES_ARTICULATED ||
             frustum_touches(&picture, (sphere){limb.centre_m, limb.radius_m * (was_wanted ? 2.0f : 1.5f)}));
        leaves += wanted ? model->skeleton.limbs[i].leaf_count : 0;
        if (commit && wanted && !seen->limbs)
            seen->limbs = NEW(limb_sight, model->skeleton.limb_count);
        if (commit && seen->limbs)
            seen->limbs[i].wanted = wanted;
    }
    return leaves;
}

/* Returns the cost of what the trees want at this looseness. With `commit`, gives it to them. */
static float weigh_wants(sights *s, const sight_context *c, bool commit)
{
    const lens *l = &c->interest->lens;
    const bool has_camera = c->interest->has_camera;
    const float ahead_m_per_m = has_camera ? sights_tolerance_m_per_m(s, c, lens_focal_ahead_px(l)) : 0.0f;
    const float now_m_per_m = has_camera ? sights_tolerance_m_per_m(s, c, l->focal_px) : 0.0f;
    float cost = 0;
    s->active.count = 0;
    for (sight *seen = s->all.items; seen && seen < s->all.items + s->all.count; seen++) {
        const int cut = wanted_cut(s, c, seen, ahead_m_per_m);
        cost += (float)plant_step_cost(seen->watch->model, cut) +
                LEAF_COST * (float)choose_limbs(s, c, seen, commit);
        if (!commit)
            continue;
        if (cut > seen->cut && s->looseness == 1)
            seen->cut_tick = c->outlook->world->weather.tick;
        seen->cut = cut;
        seen->allowed_m =
            allowed_error_m(s, seen, seen->distance_m, now_m_per_m) * policy_error_share(&c->outlook->policy);
        /* A tree that is blending out keeps what it has. */
        if (s->packed && (cut >= 0 || seen->limbs) && (float)(cut + 1) >= seen->detail) {
            seen->precision = precision_for(seen->watch, c->outlook, cut, seen->allowed_m,
                                            seen->has_precision ? &seen->precision : NULL);
            seen->has_precision = true;
        }
        if (cut >= 0 || sight_is_streamed(seen))
            LIST_PUSH(s->active, seen);
    }
    return cost;
}

void sights_choose(sights *s, const sight_context *c)
{
    /* Cost falls about as the square of the tolerance. Tightening goes slower than that, so as not to hunt.
     */
    if (s->looseness > 1 && s->cost < TIGHTEN_BELOW * c->allowance)
        s->looseness =
            maxf(s->looseness * maxf(powf(s->cost / (TIGHTEN_BELOW * c->allowance), 0.15f), 0.85f), 1);
    if (policy_watches_motion(&c->outlook->policy))
        choose_wariness(s, c);
    for (int round = 0; round < LOOSEN_ROUNDS && !isinf(c->allowance); round++) {
        const float excess = weigh_wants(s, c, false) / c->allowance;
        if (excess <= 1)
            break;
        /* Under the governor nothing is kept awake merely for having just woken. */
        for (size_t i = 0; i < s->all.count; i++)
            s->all.items[i].cut_tick = 0;
        s->looseness = minf(s->looseness * maxf(sqrtf(excess), 1.04f), SIGHTS_MOST_LOOSENESS);
    }
    s->cost = weigh_wants(s, c, true);
}

static void blend_wood(sight *seen, float dt_s)
{
    const float goal = (float)(seen->cut + 1);
    const bool rising = goal > seen->detail;
    const int level = rising ? (int)seen->detail : (int)ceilf(seen->detail) - 1;
    const float swing_m = seen->watch->levels[level].loss_m;
    const float gentle = BLEND_JUMP_SHARE * seen->allowed_m / maxf(swing_m, 1e-9f);
    const float step = clampf(gentle, dt_s * maxf(goal, 1) / SLOWEST_BLENDS_S, dt_s / QUICKEST_BLEND_S);
    seen->detail = rising ? minf(seen->detail + step, goal) : maxf(seen->detail - step, goal);
}

static void blend_limbs(sight *seen, float step)
{
    bool any = false;
    for (uint32_t i = 0; i < seen->watch->model->skeleton.limb_count; i++) {
        limb_sight *limb = &seen->limbs[i];
        limb->weight = clampf(limb->weight + (limb->wanted ? step : -step), 0, 1);
        any |= limb->weight > 0;
    }
    if (any)
        return;
    free(seen->limbs);
    seen->limbs = NULL;
}

void sights_blend(sights *s, const sight_context *c)
{
    const lens *l = &c->interest->lens;
    const float dt_s = (float)(1 / c->outlook->world->weather.rate_hz);
    for (size_t index = 0; index < s->active.count; index++) {
        sight *seen = s->active.items[index];
        if (seen->detail == (float)(seen->cut + 1) && !seen->limbs)
            continue;
        /* What was not in the last picture has nothing to pop from. */
        const bool unseen = !c->interest->has_camera || !lens_may_have_shown(l, seen->bounds);
        if (unseen && (isinf(seen->pin_tolerance_m) || seen->detail == 0))
            seen->detail = (float)(seen->cut + 1);
        else if (seen->detail != (float)(seen->cut + 1))
            blend_wood(seen, dt_s);
        if (seen->limbs)
            blend_limbs(seen, unseen ? 1.0f : dt_s / LEAF_BLEND_S);
    }
}

static void demand_limbs(const sight *seen)
{
    watch *t = seen->watch;
    const uint32_t count = t->model->skeleton.limb_count;
    if (!t->limbs_wanted)
        t->limbs_wanted = NEW(bool, count);
    if (!t->demand.leaves)
        memset(t->limbs_wanted, 0, count * sizeof(bool));
    t->demand.leaves = true;
    for (uint32_t i = 0; i < count; i++)
        t->limbs_wanted[i] |= seen->limbs[i].weight > 0;
}

void sights_demand(const sights *s)
{
    for (size_t index = 0; index < s->active.count; index++) {
        const sight *seen = s->active.items[index];
        if (s->packed && sight_is_streamed(seen))
            tree_feeds_want(&seen->watch->feeds, seen->precision, (int)ceilf(seen->detail), seen->limbs);
        if (seen->limbs)
            demand_limbs(seen);
        if (seen->detail == 0)
            continue;
        demand *d = &seen->watch->demand;
        const int drawn = (int)ceilf(seen->detail) - 1, cut = drawn > seen->cut ? drawn : seen->cut;
        d->cut = cut > d->cut ? cut : d->cut;
        d->allowed_m = minf(d->allowed_m, seen->allowed_m);
    }
}
