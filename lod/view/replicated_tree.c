#include "lod/view/replicated_tree.h"

#include "lod/detail/precision.h"
#include "lod/error/tuning.h"

static void drop_limbs(replicated_tree *sent)
{
    FREE_ALL(sent->limbs_wanted, sent->limb_weights);
    sent->limbs_wanted = NULL;
    sent->limb_weights = NULL;
}

void replicated_tree_free(replicated_tree *sent)
{
    drop_limbs(sent);
    FREE_ALL((void *)sent->drawn.limbs, sent);
}

bool replicated_tree_is_steady(const replicated_tree *sent)
{
    for (uint32_t i = 0; sent->limb_weights && i < sent->lod->model->skeleton.limb_count; i++)
        if (sent->limb_weights[i] != (float)sent->limbs_wanted[i])
            return false;
    return sent->detail == (float)(sent->cut + 1);
}

void replicated_tree_skip_blend(replicated_tree *sent)
{
    if (sent->top_tier != TIER_NONE && sent->detail >= 2)
        sent->detail = maxf((float)(sent->cut + 1), 2);
}

static void blend_wood(replicated_tree *sent, float dt_s)
{
    const float goal = (float)(sent->cut + 1);
    const bool rising = goal > sent->detail;
    const int level = rising ? (int)sent->detail : (int)ceilf(sent->detail) - 1;
    const bool is_crown = level > 0 && sent->top_tier != TIER_NONE;
    const float loss_m = is_crown ? sent->lod->crown_loss_m : sent->lod->levels[level].loss_m;
    const float blends = clampf(goal, 1, sent->top_tier != TIER_NONE ? 2 : INFINITY);
    /* A jump would catch the eye however little of the tree shows, so slack does not hasten it. */
    const float gentle = TUNING.blend_jump_share * sent->allowed_m / (sent->slack * maxf(loss_m, 1e-9f));
    const float step =
        clampf(gentle, dt_s * blends / TUNING.slowest_blends_s, dt_s / TUNING.quickest_blend_s);
    sent->detail = rising ? minf(sent->detail + step, goal) : maxf(sent->detail - step, goal);
    replicated_tree_skip_blend(sent);
}

static void blend_limbs(replicated_tree *sent, float step)
{
    bool any = false;
    for (uint32_t i = 0; i < sent->lod->model->skeleton.limb_count; i++) {
        const float weight = clampf(sent->limb_weights[i] + (sent->limbs_wanted[i] ? step : -step), 0, 1);
        sent->limbs_changed |= (weight > 0) != (sent->limb_weights[i] > 0);
        sent->limb_weights[i] = weight;
        any |= weight > 0;
    }
    if (!any)
        drop_limbs(sent);
}

void replicated_tree_blend(replicated_tree *sent, float dt_s, bool wood_at_once, bool leaves_at_once)
{
    sent->has_switched = wood_at_once && sent->detail != (float)(sent->cut + 1);
    if (wood_at_once)
        sent->detail = (float)(sent->cut + 1);
    else if (sent->detail != (float)(sent->cut + 1))
        blend_wood(sent, dt_s);
    if (sent->limb_weights)
        blend_limbs(sent, leaves_at_once ? 1.0f : dt_s / TUNING.leaf_blend_s);
}

bool replicated_tree_needs_request(replicated_tree *sent)
{
    if (!replicated_tree_is_streamed(sent))
        return sent->request.held;
    const int drawn = (int)ceilf(sent->detail) - 1;
    sent->terms.cut = drawn > sent->cut ? drawn : sent->cut;
    const wood_wish wish = {sent->terms.cut, sent->top_tier, sent->packing_m};
    sent->terms.format = precision_for(sent->lod, wish, &sent->request);
    return sent->limbs_changed || !lod_request_has_terms(&sent->request, &sent->terms);
}

void replicated_tree_request(replicated_tree *sent, lod_table *table)
{
    sent->limbs_changed = false;
    if (replicated_tree_is_streamed(sent))
        lod_request_set(&sent->request, sent->lod, &sent->terms, sent->limb_weights, table);
    else
        lod_request_release(&sent->request, sent->lod, table);
}

bool replicated_tree_has_new_track(const replicated_tree *sent, uint64_t tick)
{
    /* A client eases every key of one track, and would still be easing this one as the tree came into view.
     */
    const broadcast *wood = lod_request_wood(&sent->request);
    return wood != sent->drawn.wood || (wood && sent->terms.unseen && encoder_of(wood)->restart_tick == tick);
}

void replicated_tree_draw(replicated_tree *sent, uint64_t tick)
{
    if (replicated_tree_has_new_track(sent, tick)) {
        sent->drawn.eases = sent->drawn.wood && !sent->has_switched && !sent->terms.unseen;
        sent->drawn.wood = lod_request_wood(&sent->request);
        sent->drawn.first_tick = tick;
    }
    sent->drawn.detail = sent->detail;
    sent->drawn.limb_count = 0;
    sent->drawn.limbs = NULL;
    if (!sent->limb_weights)
        return;
    const uint32_t count = sent->lod->model->skeleton.limb_count;
    compact_limb *limbs = NEW(compact_limb, count);
    for (uint32_t i = 0; i < count; i++)
        if (sent->limb_weights[i] > 0)
            limbs[sent->drawn.limb_count++] =
                (compact_limb){i, sent->limb_weights[i], &sent->request.limbs[i]->broadcast};
    sent->drawn.limbs = limbs;
}
