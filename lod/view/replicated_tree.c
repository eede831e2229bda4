#include "lod/view/replicated_tree.h"
#include "lod/error/tuning.h"

static void drop_limbs(replicated_tree *s)
{
    free(s->limbs_wanted);
    free(s->limb_weights);
    s->limbs_wanted = NULL;
    s->limb_weights = NULL;
}

void replicated_tree_free(replicated_tree *s)
{
    drop_limbs(s);
    free((void *)s->drawn.limbs);
    free(s);
}

bool replicated_tree_is_steady(const replicated_tree *s)
{
    for (uint32_t i = 0; s->limb_weights && i < s->lod->model->skeleton.limb_count; i++)
        if (s->limb_weights[i] != (float)s->limbs_wanted[i])
            return false;
    return s->detail == (float)(s->cut + 1);
}

static void blend_wood(replicated_tree *s, float dt_s)
{
    const float goal = (float)(s->cut + 1);
    const bool rising = goal > s->detail;
    const int level = rising ? (int)s->detail : (int)ceilf(s->detail) - 1;
    const float gentle = TUNING.blend_jump_share * s->allowed_m / maxf(s->lod->levels[level].loss_m, 1e-9f);
    const float step =
        clampf(gentle, dt_s * maxf(goal, 1) / TUNING.slowest_blends_s, dt_s / TUNING.quickest_blend_s);
    s->detail = rising ? minf(s->detail + step, goal) : maxf(s->detail - step, goal);
}

static void blend_limbs(replicated_tree *s, float step)
{
    bool any = false;
    for (uint32_t i = 0; i < s->lod->model->skeleton.limb_count; i++) {
        const float weight = clampf(s->limb_weights[i] + (s->limbs_wanted[i] ? step : -step), 0, 1);
        s->limbs_changed |= (weight > 0) != (s->limb_weights[i] > 0);
        s->limb_weights[i] = weight;
        any |= weight > 0;
    }
    if (!any)
        drop_limbs(s);
}

void replicated_tree_blend(replicated_tree *s, float dt_s, bool wood_at_once, bool leaves_at_once)
{
    if (wood_at_once)
        s->detail = (float)(s->cut + 1);
    else if (s->detail != (float)(s->cut + 1))
        blend_wood(s, dt_s);
    if (s->limb_weights)
        blend_limbs(s, leaves_at_once ? 1.0f : dt_s / TUNING.leaf_blend_s);
}

bool replicated_tree_needs_request(replicated_tree *s)
{
    if (!replicated_tree_is_streamed(s))
        return s->request.held;
    const int drawn = (int)ceilf(s->detail) - 1;
    s->terms.cut = drawn > s->cut ? drawn : s->cut;
    return s->limbs_changed || !lod_request_has_terms(&s->request, &s->terms);
}

void replicated_tree_request(replicated_tree *s, lod_table *list)
{
    s->limbs_changed = false;
    if (replicated_tree_is_streamed(s))
        lod_request_set(&s->request, s->lod, &s->terms, s->limb_weights, list);
    else
        lod_request_release(&s->request, s->lod, list);
}

void replicated_tree_draw(replicated_tree *s)
{
    s->drawn = (packed_tree){.id = s->drawn.id, .detail = s->detail};
    for (int slot = 0; slot < SLOT_FIRST_LIMB && (float)(slot - SLOT_FIRST_LEVEL) < s->detail; slot++)
        s->drawn.wood[slot] = s->request.wood[slot] ? &s->request.wood[slot]->broadcast : NULL;
    if (!s->limb_weights)
        return;
    const uint32_t count = s->lod->model->skeleton.limb_count;
    packed_limb *limbs = NEW(packed_limb, count);
    for (uint32_t i = 0; i < count; i++)
        if (s->limb_weights[i] > 0)
            limbs[s->drawn.limb_count++] =
                (packed_limb){i, s->limb_weights[i], &s->request.limbs[i]->broadcast};
    s->drawn.limbs = limbs;
}
