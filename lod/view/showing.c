#include "lod/view/showing.h"

/* A blend adds at most this share of the allowed error to the error's change in a tick, unless it would then
 * take longer than the slowest. */
#define BLEND_JUMP_SHARE 0.15f
#define QUICKEST_BLEND_S 0.25f
#define SLOWEST_BLENDS_S 1.2f
#define LEAF_BLEND_S 0.4f

static void drop_limbs(showing *s)
{
    free(s->limbs_wanted);
    free(s->limb_weights);
    s->limbs_wanted = NULL;
    s->limb_weights = NULL;
}

void showing_free(showing *s)
{
    drop_limbs(s);
    free((void *)s->drawn.limbs);
    free(s);
}

bool showing_is_steady(const showing *s)
{
    for (uint32_t i = 0; s->limb_weights && i < s->watch->model->skeleton.limb_count; i++)
        if (s->limb_weights[i] != (float)s->limbs_wanted[i])
            return false;
    return s->detail == (float)(s->cut + 1);
}

static void blend_wood(showing *s, float dt_s)
{
    const float goal = (float)(s->cut + 1);
    const bool rising = goal > s->detail;
    const int level = rising ? (int)s->detail : (int)ceilf(s->detail) - 1;
    const float gentle = BLEND_JUMP_SHARE * s->allowed_m / maxf(s->watch->levels[level].loss_m, 1e-9f);
    const float step = clampf(gentle, dt_s * maxf(goal, 1) / SLOWEST_BLENDS_S, dt_s / QUICKEST_BLEND_S);
    s->detail = rising ? minf(s->detail + step, goal) : maxf(s->detail - step, goal);
}

static void blend_limbs(showing *s, float step)
{
    bool any = false;
    for (uint32_t i = 0; i < s->watch->model->skeleton.limb_count; i++) {
        const float weight = clampf(s->limb_weights[i] + (s->limbs_wanted[i] ? step : -step), 0, 1);
        s->limbs_changed |= (weight > 0) != (s->limb_weights[i] > 0);
        s->limb_weights[i] = weight;
        any |= weight > 0;
    }
    if (!any)
        drop_limbs(s);
}

void showing_blend(showing *s, float dt_s, bool wood_at_once, bool leaves_at_once)
{
    if (wood_at_once)
        s->detail = (float)(s->cut + 1);
    else if (s->detail != (float)(s->cut + 1))
        blend_wood(s, dt_s);
    if (s->limb_weights)
        blend_limbs(s, leaves_at_once ? 1.0f : dt_s / LEAF_BLEND_S);
}

bool showing_needs_claim(showing *s)
{
    if (!showing_is_streamed(s))
        return s->claim.held;
    const int drawn = (int)ceilf(s->detail) - 1;
    s->terms.cut = drawn > s->cut ? drawn : s->cut;
    return s->limbs_changed || !claim_has_terms(&s->claim, &s->terms);
}

void showing_claim(showing *s, watchlist *list)
{
    s->limbs_changed = false;
    if (showing_is_streamed(s))
        claim_set(&s->claim, s->watch, &s->terms, s->limb_weights, list);
    else
        claim_release(&s->claim, s->watch, list);
}

void showing_draw(showing *s)
{
    s->drawn = (packed_tree){.id = s->drawn.id, .detail = s->detail};
    for (int slot = 0; slot < SLOT_FIRST_LIMB && (float)(slot - SLOT_FIRST_LEVEL) < s->detail; slot++)
        s->drawn.wood[slot] = s->claim.wood[slot] ? &s->claim.wood[slot]->broadcast : NULL;
    if (!s->limb_weights)
        return;
    const uint32_t count = s->watch->model->skeleton.limb_count;
    packed_limb *limbs = NEW(packed_limb, count);
    for (uint32_t i = 0; i < count; i++)
        if (s->limb_weights[i] > 0)
            limbs[s->drawn.limb_count++] =
                (packed_limb){i, s->limb_weights[i], &s->claim.limbs[i]->broadcast};
    s->drawn.limbs = limbs;
}
