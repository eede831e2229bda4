#include "lod/view/choose.h"

#include "lod/view/picture.h"
#include "lod/view/replicate.h"
#include "lod/view/report.h"
#include "lod/view/weights.h"
#include "sim/cost/work.h"

#define NEAREST_LEAF_M 0.5f

/* A loosened pin of tolerance 0 gives way by this much for each unit of looseness. */
#define PIN_GIVE_M 0.002f

/* Far trees keep their choices through a change of looseness up to this. */
#define KEPT_LOOSENESS_SHARE 0.02f

/* A viewer tightens again only while it uses less than this share of its allowance. */
#define TIGHTEN_BELOW 0.8f

/* Likewise of the trees that it may have in view, of which one step of tightening can find twice as many. */
#define TIGHTEN_BELOW_TREES 0.5f

/* In one choice, looseness falls to no less than this share. */
#define MOST_TIGHTENING 0.7f

/* After its usual rounds of loosening, a viewer may be left this many times over its allowance. */
#define MOST_EXCESS 1.5f

/* A plain viewer is not sent its encoders, so they are made fine enough to stand for what it is sent. */
#define PLAIN_ERROR_SHARE 0.1f

enum {
    TREES_AHEAD = 6, /* whose memory is fetched early */
    LOOSEN_ROUNDS = 8
};

/* What is the same for every tree in one pass. */
typedef struct choice {
    relevancy *relevancy;
    const relevancy_context *context;
    float now_m_per_m, ahead_m_per_m; /* the tolerance for each metre of distance */
    float safety_factors[BANDS];
    float tolerance_px, margin, forced_reach_m, leaf_m_per_m;
    bool by_motion, holds_shown;
    uint64_t tick, awake_ticks;
} choice;

static choice choice_of(relevancy *rel, const relevancy_context *c)
{
    const predicted_camera *cam = &c->interest->predicted;
    const weather *w = &c->forecast->world->weather;
    const bool has_camera = c->interest->has_camera;
    const float now_m_per_m = has_camera ? relevancy_tolerance_m_per_m(rel, c, cam->focal_px) : 0.0f;
    const float ahead_m_per_m =
        has_camera ? relevancy_tolerance_m_per_m(rel, c, predicted_camera_focal_ahead_px(cam)) : 0.0f;
    choice ch = {
        rel,
        c,
        now_m_per_m,
        ahead_m_per_m,
        .tolerance_px = c->interest->predicted.camera.tolerance_px * rel->looseness,
        .margin = policy_margin(&c->forecast->policy),
        .forced_reach_m = relevancy_forced_reach_m(rel, c),
        .leaf_m_per_m = maxf(c->interest->options.leaf_tolerance * now_m_per_m, 1e-9f),
        .by_motion =
            c->interest->options.cut == WIRE_CUT_AUTOMATIC && policy_follows_motion(&c->forecast->policy),
        .holds_shown = rel->unheld_tick != w->tick,
        .tick = w->tick,
        /* Under the governor nothing is kept awake merely for having just woken. */
        .awake_ticks = rel->looseness > 1 ? 0 : (uint64_t)(TUNING.least_awake_s * w->rate_hz),
    };
    for (int band = 0; band < BANDS; band++)
        ch.safety_factors[band] = relevancy_safety_factor(rel, band, 0);
    return ch;
}

static float safety_factor_of(const choice *ch, const relevant_tree *relevant)
{
    return clampf(ch->safety_factors[relevant->band], relevant->least_safety_factor,
                  relevant->most_safety_factor);
}

/* The RMS error allowed by the camera, whose tolerance there is `tolerance_m`, and by any pin. */
static float allowed_error_m(const choice *ch, const relevant_tree *relevant, float tolerance_m)
{
    const relevancy *rel = ch->relevancy;
    const float camera_m = tolerance_m / safety_factor_of(ch, relevant);
    const float pin_m = rel->looseness < UNPINNING_LOOSENESS
                            ? relevant->pin_tolerance_m * rel->looseness + PIN_GIVE_M * (rel->looseness - 1)
                            : INFINITY;
    return minf(relevant->near_picture ? camera_m * relevant->slack : INFINITY,
                pin_m * (1 / (TUNING.most_safety_factor * (1 + TUNING.lone_tree_doubt))));
}

/* The highest tier of shapes that the tree may be sent in. */
static shape_tier top_tier(const relevancy *rel, const relevancy_context *c, const tree_lod *t)
{
    if (rel->plain || !t->suits_shapes || c->interest->options.cut != WIRE_CUT_AUTOMATIC)
        return TIER_NONE;
    const uint32_t sets = c->assets->models[t->place->model].extras;
    return sets ? (shape_tier)(TIER_TRUNK + sets) : TIER_NONE;
}

static void fetch_ahead(const relevancy *rel, const relevant_tree *relevant)
{
    if (relevant + TREES_AHEAD >= rel->all.items + rel->all.count || relevant[TREES_AHEAD].choice_stands)
        return;
    for (size_t at = 0; at < offsetof(tree_lod, levels[4]); at += 64)
        __builtin_prefetch((const char *)relevant[TREES_AHEAD].lod + at);
    for (size_t at = offsetof(replicated_tree, lod);
         at < offsetof(replicated_tree, request.limbs) && relevant[TREES_AHEAD].replicated; at += 64)
        __builtin_prefetch((const char *)relevant[TREES_AHEAD].replicated + at);
}

/* How much of each band would be over the tolerance if it were a step less cautious, and as it is. */
static void foresee_bands(const relevancy *rel, const relevancy_context *c, contract_weight over[BANDS][2])
{
    const float need_m_per_m =
        relevancy_tolerance_m_per_m(rel, c, predicted_camera_focal_ahead_px(&c->interest->predicted)) /
        policy_margin(&c->forecast->policy);
    float calm[BANDS][2];
    for (int i = 0; i < 2 * BANDS; i++) {
        calm[i / 2][i % 2] = 1 / relevancy_safety_factor(rel, i / 2, i % 2 - 1);
        over[i / 2][i % 2] = (contract_weight){0};
    }
    LIST_EACH(const relevant_tree, relevant, rel->all) {
        fetch_ahead(rel, relevant);
        const float limit_m = relevant->distance_ahead_m * relevant->slack * need_m_per_m;
        for (int i = 0; i < 2 && relevant->near_picture && !relevant->choice_stands; i++)
            contract_weight_add(
                &over[relevant->band][i], relevant->weight,
                contract_share_over(tree_lod_need_within_m(relevant->lod, limit_m * calm[relevant->band][i],
                                                           top_tier(rel, c, relevant->lod) != TIER_NONE),
                                    limit_m));
    }
}

/* Whether that is within these shares of a band. One of few trees must be further within them. */
static bool is_within(const relevancy *rel, int band, contract_weight over, float of_pairs, float of_pixels)
{
    const float trees = maxf(rel->band_weights[band].pairs, 1);
    return over.pairs / trees <= of_pairs * (1 - 1 / trees) &&
           over.pixels <= of_pixels * relevancy_band_pixels(rel, band);
}

/* In a forest most of a band is well inside the tolerance, so the rest may come near it. A lone tree, or a
 * row at one distance, may not. */
static void choose_safety_factors(relevancy *rel, const relevancy_context *c)
{
    for (bool first = true, has_raised = true; has_raised; first = false) {
        contract_weight over[BANDS][2];
        foresee_bands(rel, c, over);
        rel->work += RELEVANCY_PASS_WORK * (float)rel->all.count;
        has_raised = false;
        for (int band = 1; band < (rel->keeps_far ? FIRST_FAR_BAND : BANDS); band++) {
            int *step = &rel->band_safety_steps[band];
            const bool too_many =
                relevancy_safety_factor(rel, band, 1) > relevancy_safety_factor(rel, band, 0) &&
                !is_within(rel, band, over[band][1], TUNING.planned_share_over, TUNING.planned_pixels_over);
            *step += too_many - (first && !too_many && *step > 0 &&
                                 is_within(rel, band, over[band][0], TUNING.relaxed_share_over,
                                           TUNING.relaxed_pixels_over));
            has_raised |= too_many;
        }
    }
}

static int steady_cut(const choice *ch, const relevant_tree *relevant, float allowed_m)
{
    const float penalty = ch->context->grid_penalty;
    const tree_lod *t = relevant->lod;
    const bool is_shaped = top_tier(ch->relevancy, ch->context, t) != TIER_NONE;
    int cut = tree_lod_cut_for(t, allowed_m, is_shaped);
    if (cut < 0 && penalty > 1)
        cut = tree_lod_cut_for(t, allowed_m / penalty, is_shaped) < 0 ? -1 : 0;
    if (cut >= relevant->cut)
        return cut;
    if (ch->tick - relevant->replicated->cut_tick < ch->awake_ticks)
        return relevant->cut;
    const int lowest = tree_lod_cut_for(t, TUNING.hysteresis * allowed_m / penalty, is_shaped);
    return lowest < relevant->cut ? lowest : relevant->cut;
}

static int wanted_cut(const choice *ch, const relevant_tree *relevant)
{
    const bool pinned = !isinf(relevant->pin_tolerance_m) && ch->relevancy->looseness < UNPINNING_LOOSENESS;
    const bool is_forced =
        !ch->by_motion && relevant->near_picture && relevant->distance_m < ch->forced_reach_m;
    /* A loosened pin gives way whatever cut is forced. */
    if (ch->by_motion || (pinned && !is_forced && ch->relevancy->looseness > 1)) {
        const float camera_m = relevant->distance_ahead_m * ch->ahead_m_per_m;
        const int cut = steady_cut(ch, relevant, allowed_error_m(ch, relevant, camera_m) / ch->margin);
        /* A pinned tree may be outside the viewer's wind grids, so it has its trunk. */
        return cut < 0 && pinned ? 0 : cut;
    }
    if (!pinned && !is_forced)
        return -1;
    const int forced = ch->context->interest->options.cut, top = relevant->lod->level_count - 1;
    const int cut = forced != WIRE_CUT_AUTOMATIC
                        ? forced
                        : policy_cut_at(&ch->context->forecast->policy, relevant->distance_m);
    return cut < top ? cut : top;
}

/* The distance within which a tree's leaves are articulated, or 0 if none of them is that near. */
static float leaf_reach_m(const choice *ch, const relevant_tree *relevant)
{
    const interest *in = ch->context->interest;
    if (!relevant->near_picture || in->options.leaves > LEAVES_ARTICULATED)
        return 0;
    const float reach_m = in->options.leaves == LEAVES_ARTICULATED
                              ? ch->forced_reach_m
                              : relevant->lod->leaf_rms_m / (ch->leaf_m_per_m * relevant->slack);
    const float furthest_m = reach_m / TUNING.hysteresis + relevant->bounds.radius_m;
    const vec3 to_m = vec3_sub(relevant->bounds.centre_m, in->predicted.camera.eye_m);
    return vec3_dot(to_m, to_m) < furthest_m * furthest_m ? reach_m : 0.0f;
}

static replicated_tree *replicated_of(relevant_tree *relevant)
{
    if (!relevant->replicated) {
        relevant->replicated = NEW(replicated_tree, 1);
        *relevant->replicated = (replicated_tree){.drawn.id = relevant->lod->place->id,
                                                  .lod = relevant->lod,
                                                  .tree = relevant->tree,
                                                  .bounds = relevant->bounds,
                                                  .cut = -1};
    }
    return relevant->replicated;
}

static void want_limb(relevant_tree *relevant, uint32_t limb, bool wanted)
{
    if (wanted && !replicated_of(relevant)->limbs_wanted) {
        relevant->replicated->limbs_wanted = NEW(bool, relevant->lod->model->skeleton.limb_count);
        relevant->replicated->limb_weights = NEW(float, relevant->lod->model->skeleton.limb_count);
    }
    if (relevant->replicated && relevant->replicated->limbs_wanted)
        relevant->replicated->limbs_wanted[limb] = wanted;
}

/* Returns how many leaves it wants. With `commit`, marks their limbs. */
static uint32_t choose_limbs(const choice *ch, relevant_tree *relevant, bool commit)
{
    const float reach_m = leaf_reach_m(ch, relevant);
    const bool *had = relevant->replicated ? relevant->replicated->limbs_wanted : NULL;
    if (!had && reach_m <= NEAREST_LEAF_M)
        return 0;
    const interest *in = ch->context->interest;
    const tree_model *model = relevant->lod->model;
    uint32_t leaves = 0;
    for (uint32_t i = 0; i < model->skeleton.limb_count; i++) {
        const sphere limb = sphere_placed(relevant->lod->place, model->limb_spreads[i]);
        const float distance_m = maxf(spread_distance_m(limb, in->predicted.camera.eye_m), NEAREST_LEAF_M);
        const bool was_wanted = had && had[i];
        const bool wanted =
            distance_m * (was_wanted ? TUNING.hysteresis : 1.0f) < reach_m &&
            (in->options.leaves == LEAVES_ARTICULATED ||
             frustum_touches(&in->predicted.picture,
                             (sphere){limb.centre_m, limb.radius_m * (was_wanted ? 2.0f : 1.5f)}));
        leaves += wanted ? model->skeleton.limbs[i].leaf_count : 0;
        if (wanted && !was_wanted)
            ch->relevancy->waking_work += WAKE_WORK_A_LEAF * (float)model->skeleton.limbs[i].leaf_count;
        if (commit)
            want_limb(relevant, i, wanted);
    }
    return leaves;
}

/* Time steps and spans are chosen before they are seen, so they go by where the camera is heading. */
static float allowed_now_m(const choice *ch, const relevant_tree *relevant)
{
    const float camera_m =
        mixf(relevant->distance_m * ch->now_m_per_m, relevant->distance_ahead_m * ch->ahead_m_per_m, 0.7f);
    return allowed_error_m(ch, relevant, camera_m) * policy_error_share(&ch->context->forecast->policy);
}

static float packed_share(const choice *ch, const replicated_tree *sent)
{
    const float gale =
        (ch->context->forecast->soon_m_s - TUNING.gale_m_s) / (TUNING.whipping_m_s - TUNING.gale_m_s);
    if (sent->top_tier != TIER_NONE)
        return sent->cut > 0 ? mixf(TUNING.packed_crown_share, TUNING.packed_gale_share, clampf(gale, 0, 1))
                             : TUNING.packed_wood_share;
    const uint32_t step_ticks = tree_lod_step_ticks_for(sent->lod, ch->context->forecast,
                                                        (lod_choice){sent->cut, false, sent->allowed_m});
    return TUNING.packed_wood_share * (step_ticks < 3 ? TUNING.packed_hurried_share : 1.0f);
}

static void set_terms(const choice *ch, const relevant_tree *relevant, replicated_tree *sent)
{
    lod_terms *terms = &sent->terms;
    const int rank = error_rank_of(sent->allowed_m);
    /* A request that is a rank finer than it need be is left alone. */
    terms->rank = sent->request.held && terms->rank == rank - 1 ? terms->rank : rank;
    terms->shown = ch->relevancy->plain;
    terms->direct = ch->relevancy->direct;
    sent->top_tier = top_tier(ch->relevancy, ch->context, sent->lod);
    /* Packing is always as strict as in a cautious band. */
    const float strictness = minf(safety_factor_of(ch, relevant) / TUNING.most_safety_factor, 1) *
                             (ch->relevancy->plain ? PLAIN_ERROR_SHARE : 1.0f);
    sent->packing_m = sent->allowed_m * strictness * packed_share(ch, sent);
}

static void list_entry(relevancy *rel, replicated_tree *sent)
{
    sent->entry = (uint32_t)rel->entries.count;
    LIST_PUSH(rel->entries, relevancy_entry_of(sent));
}

static void give_cut(const choice *ch, relevant_tree *relevant, int cut, float allowed_m)
{
    relevancy *rel = ch->relevancy;
    replicated_tree *sent = replicated_of(relevant);
    sent->cut_tick = cut > sent->cut ? ch->tick : sent->cut_tick;
    sent->cut = cut;
    relevant->cut = (int8_t)cut;
    sent->allowed_m = allowed_m;
    sent->slack = relevant->slack;
    sent->is_hidden = relevant->is_hidden;
    sent->pinned = !isinf(relevant->pin_tolerance_m);
    if (cut < 0 && !replicated_tree_is_streamed(sent)) {
        relevancy_drop_replicated(rel, sent, ch->tick);
        relevant->replicated = NULL;
        return;
    }
    /* A tree that is blending out keeps what it has. */
    if ((float)(cut + 1) >= sent->detail || (cut > 0 && sent->top_tier != TIER_NONE))
        set_terms(ch, relevant, sent);
    replicated_tree_skip_blend(sent);
    if (!replicated_tree_is_steady(sent) || replicated_tree_needs_request(sent) ||
        sent->detail != sent->drawn.detail || sent->terms.unseen)
        LIST_PUSH(rel->unsteady, sent);
    list_entry(rel, sent);
}

/* Most trees will be as they are until the next choice, so their part in the report is summed at once. */
static void note_error(const choice *ch, relevant_tree *relevant)
{
    relevancy *rel = ch->relevancy;
    const replicated_tree *sent = relevant->replicated;
    if (sent && (sent->detail != (float)(sent->cut + 1) ||
                 (sent->cut >= 0 && replicated_tree_error_m(sent) > 1.2f * sent->allowed_m))) {
        LIST_PUSH(rel->converging, (uint32_t)(relevant - rel->all.items));
        return;
    }
    relevant->error_px = relevancy_error_px(relevant, ch->context);
    contract_weight_add(&rel->steady_over[relevant->band], relevant->weight,
                        contract_share_over(relevant->error_px, ch->tolerance_px));
    relevant->choice_stands = relevant->band >= FIRST_FAR_BAND && relevant->error_px > 0 &&
                              isinf(relevant->pin_tolerance_m) &&
                              !(sent && (sent->limb_weights || sent->terms.unseen));
}

static void keep_choice(const choice *ch, const relevant_tree *relevant)
{
    relevancy *rel = ch->relevancy;
    if (relevant + TREES_AHEAD < rel->all.items + rel->all.count && relevant[TREES_AHEAD].replicated) {
        __builtin_prefetch(&relevant[TREES_AHEAD].replicated->entry);
        __builtin_prefetch(&relevant[TREES_AHEAD].replicated->request.held);
    }
    contract_weight_add(&rel->steady_over[relevant->band], relevant->weight,
                        contract_share_over(relevant->error_px, ch->tolerance_px));
    if (relevant->replicated)
        list_entry(rel, relevant->replicated);
}

/* In each frame. A compact tree's bits go by how far it moves beyond its allowed error. */
static float estimate_bytes(const choice *ch, const tree_lod *t, lod_choice chosen, uint32_t leaves)
{
    /* One that is blending out would otherwise have its viewer loosened without end. */
    if (chosen.cut < 0 && leaves == 0)
        return 0;
    const uint32_t joints = chosen.cut < 0 ? 0 : t->model->skeleton.level_end[chosen.cut];
    const float plain_bytes = (float)((SKELETON_ZONES + joints) * sizeof(vec3));
    if (ch->relevancy->plain)
        return plain_bytes + (float)(leaves * sizeof(leaf_flutter));
    const float ratio = t->levels[0].summed_need_m / (chosen.allowed_m + 1e-9f);
    const float gain = ch->tick <= t->hurried_until_tick ? TUNING.hurried_bytes_gain : 1.0f;
    return minf(TUNING.least_tree_bytes + TUNING.moving_tree_bytes * gain * ratio * ratio, plain_bytes) +
           TUNING.leaf_bytes * (float)leaves;
}

/* A tree that a fast turn has already shown will be gone before a blend could end, so one would only add a
 * jump. */
static bool is_held(const choice *ch, const relevant_tree *relevant)
{
    return ch->holds_shown && ch->by_motion && isinf(relevant->pin_tolerance_m) && !relevant->is_hidden &&
           tree_lod_disturbance_m(relevant->lod) == 0 &&
           picture_may_have_shown(ch->context, relevant->lod->place, relevant->bounds);
}

static void choose_for(const choice *ch, relevant_tree *relevant, bool commit)
{
    const bool held = is_held(ch, relevant);
    const int cut = held ? relevant->cut : wanted_cut(ch, relevant);
    const uint32_t leaves = choose_limbs(ch, relevant, commit);
    relevant->cost = relevant->bytes = 0;
    relevant->choice_stands = false;
    if (cut >= 0 || leaves || relevant->replicated) {
        const float allowed_m =
            held && relevant->replicated ? relevant->replicated->allowed_m : allowed_now_m(ch, relevant);
        const lod_choice chosen = {cut, top_tier(ch->relevancy, ch->context, relevant->lod) != TIER_NONE,
                                   allowed_m};
        relevant->cost = tree_lod_work_a_tick(relevant->lod, ch->context->forecast, chosen) +
                         (float)leaves / LEAVES_A_JOINT;
        relevant->bytes = estimate_bytes(ch, relevant->lod, chosen, leaves);
        ch->relevancy->lacks_shapes |= cut > 0 && relevant->lod->suits_shapes &&
                                       ch->context->assets->models[relevant->lod->place->model].extras == 0;
        if (commit && tree_lod_disturbance_m(relevant->lod) > 0)
            ch->relevancy->disturbed_cost += relevant->cost;
        if (cut > relevant->lod->demand.cut)
            ch->relevancy->waking_work += tree_lod_waking_work(relevant->lod, ch->context->forecast, cut);
        if (commit)
            give_cut(ch, relevant, cut, allowed_m);
    }
    if (commit)
        note_error(ch, relevant);
    relevant->choice_stands &= !held;
}

/* Sums what the trees want at this looseness. With `commit`, gives it to them. */
static void weigh_wants(relevancy *rel, const relevancy_context *c, bool commit)
{
    const choice ch = choice_of(rel, c);
    const bool may_keep = fabsf(rel->looseness - rel->far_looseness) <= KEPT_LOOSENESS_SHARE * rel->looseness;
    rel->cost = 0;
    rel->lacks_shapes = false;
    rel->bytes = EMPTY_FRAME_BYTES;
    rel->work += RELEVANCY_PASS_WORK * (float)rel->all.count;
    rel->disturbed_cost = rel->waking_work = 0;
    LIST_EACH(relevant_tree, relevant, rel->all) {
        if (!relevant->choice_stands || !may_keep)
            choose_for(&ch, relevant, commit);
        else if (commit)
            keep_choice(&ch, relevant);
        rel->cost += relevant->cost;
        rel->bytes += relevant->bytes;
    }
    if (commit && !(may_keep && rel->keeps_far))
        rel->far_looseness = rel->looseness;
    rel->is_link_limited = rel->bytes / c->byte_allowance > rel->cost / c->allowance;
}

static float used_share(const relevancy *rel, const relevancy_context *c)
{
    return maxf(rel->cost / c->allowance, rel->bytes / c->byte_allowance);
}

static void choose_slack(relevancy *rel, const relevancy_context *c)
{
    const choice ch = choice_of(rel, c);
    LIST_EACH(relevant_tree, relevant, rel->all) {
        if (relevant->choice_stands || relevant->shown.share >= weights_full_detail_share(relevant->shown))
            continue;
        const float tolerance_m = relevant->distance_ahead_m * ch.ahead_m_per_m,
                    allowed_m = tolerance_m / ch.safety_factors[relevant->band];
        relevant->lean_over = contract_share_over(relevant->lod->levels[0].summed_need_m, tolerance_m);
        const bool is_shaped = top_tier(rel, c, relevant->lod) != TIER_NONE;
        const int cut = tree_lod_cut_for(relevant->lod, allowed_m / ch.margin, is_shaped);
        relevant->full_work =
            tree_lod_work_a_tick(relevant->lod, c->forecast, (lod_choice){cut, is_shaped, allowed_m});
    }
    weights_give_slack(rel);
    rel->work += RELEVANCY_PASS_WORK * (float)rel->all.count;
}

void relevancy_choose(relevancy *rel, const relevancy_context *c, bool steady)
{
    /* Cost and bytes fall about as the square of the tolerance. Tightening goes slower than that, so as not
     * to hunt.
     */
    const float used = used_share(rel, c);
    /* A link shows what a choice costs only some frames later, so frequent scans tighten no faster. */
    const weather *w = &c->forecast->world->weather;
    const float scans = (float)((double)(w->tick - rel->chosen_tick) / w->rate_hz) / TUNING.scan_every_s;
    const float least_share = rel->is_link_limited ? powf(MOST_TIGHTENING, minf(scans, 1)) : MOST_TIGHTENING;
    rel->chosen_tick = w->tick;
    if (!c->interest->predicted.is_sweeping || !steady || rel->looseness > 1 ||
        (double)(w->tick - rel->unheld_tick) > TUNING.longest_hold_s * w->rate_hz)
        rel->unheld_tick = w->tick;
    if (rel->looseness > 1 && used < TIGHTEN_BELOW &&
        (float)rel->all.count < TIGHTEN_BELOW_TREES * c->most_relevant) {
        rel->looseness = maxf(rel->looseness * maxf(powf(used / TIGHTEN_BELOW, 0.25f), least_share), 1);
        steady = false;
    }
    if (c->visibility->map_count > 0)
        choose_slack(rel, c);
    if (c->interest->has_camera && policy_follows_motion(&c->forecast->policy))
        choose_safety_factors(rel, c);
    const bool surely_fits =
        isinf(minf(c->allowance, c->byte_allowance)) || (steady && !rel->has_fields && used < 0.5f);
    float step = 1, last_excess = INFINITY;
    for (int round = 0; !surely_fits && (round < LOOSEN_ROUNDS || last_excess > MOST_EXCESS); round++) {
        weigh_wants(rel, c, false);
        const float excess = maxf(used_share(rel, c), rel->waking_work / c->new_work);
        if (excess <= 1 || rel->looseness >= relevancy_most_looseness(c->interest))
            break;
        /* Trees that are whole cost no less until the tolerance is much looser, so the steps grow until they
         * do. */
        const bool is_flat = excess > maxf(0.98f * last_excess, 1.1f);
        step = maxf(maxf(sqrtf(excess), 1.04f), is_flat ? step * step : 1);
        rel->looseness = minf(rel->looseness * step, relevancy_most_looseness(c->interest));
        last_excess = excess;
    }
    weigh_wants(rel, c, true);
    rel->work += 0.5f * rel->waking_work;
}

void relevancy_forget_choices(relevancy *rel)
{
    relevancy_empty_lists(rel);
    rel->keeps_far = false;
    for (size_t i = 0; i < rel->all.count; i++)
        rel->all.items[i].choice_stands = false;
}
