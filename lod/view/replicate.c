#include "lod/view/replicate.h"

static void mark_changed(relevancy *s, replicated_tree *shown)
{
    if (shown->changed)
        return;
    shown->changed = true;
    LIST_PUSH(s->changed, shown);
    if (replicated_tree_needs_request(shown))
        LIST_PUSH(s->requesting, shown);
}

void relevancy_blend(relevancy *s, const relevancy_context *c, bool is_abrupt)
{
    const float dt_s = (float)(1 / c->forecast->world->weather.rate_hz);
    size_t kept = 0;
    for (size_t i = 0; i < s->unsteady.count; i++) {
        replicated_tree *shown = s->unsteady.items[i];
        /* What was not in the last picture has nothing to pop from. */
        const bool unseen = !c->interest->has_camera ||
                            !predicted_camera_may_have_shown(&c->interest->predicted, shown->bounds);
        /* Nor has a tree that has just been struck, and its answer cannot wait. */
        const bool struck = shown->lod->hurried_until_tick >= c->forecast->world->weather.tick &&
                            (float)(shown->cut + 1) > shown->detail;
        replicated_tree_blend(shown, dt_s,
                              is_abrupt || struck || (unseen && (!shown->pinned || shown->detail == 0)),
                              is_abrupt || unseen);
        mark_changed(s, shown);
        if (!replicated_tree_is_steady(shown))
            s->unsteady.items[kept++] = shown;
    }
    s->unsteady.count = kept;
}

void relevancy_send_requests(relevancy *s, lod_table *list)
{
    for (size_t i = 0; i < s->requesting.count; i++)
        replicated_tree_request(s->requesting.items[i], list);
    s->requesting.count = 0;
}

static bool same_encoders(const replicated_tree *shown)
{
    for (int slot = 0; slot < SLOT_FIRST_LIMB && shown->drawn.wood[slot]; slot++)
        if (encoder_of(shown->drawn.wood[slot]) != shown->request.wood[slot])
            return false;
    return true;
}

void relevancy_draw(relevancy *s, const weather *w)
{
    for (size_t i = 0; i < s->changed.count; i++) {
        replicated_tree *shown = s->changed.items[i];
        shown->changed = false;
        if (shown->detail == shown->drawn.detail && !shown->limb_weights && !shown->drawn.limbs &&
            same_encoders(shown))
            continue;
        sent_history_note(&s->history, w->tick, shown->tree, &shown->drawn);
        replicated_tree_draw(shown);
        shown->revision = ++s->revisions;
        s->entries.items[shown->entry] = relevancy_entry_of(shown);
    }
    s->changed.count = 0;
    const uint64_t kept_ticks = track_history_ticks(w->rate_hz) - 1;
    sent_history_forget_before(&s->history, w->tick > kept_ticks ? w->tick - kept_ticks : 0);
}

void relevancy_drop_replicated(relevancy *s, replicated_tree *shown, uint64_t tick)
{
    if (shown->request.held) {
        sent_history_note(&s->history, tick, shown->tree, &shown->drawn);
        shown->drawn.limbs = NULL;
        LIST_PUSH(s->dropped, shown);
    } else {
        replicated_tree_free(shown);
    }
}

void relevancy_attach(relevancy *s, lod_table *list)
{
    for (size_t i = 0; i < s->fresh.count; i++) {
        relevant_tree *seen = &s->all.items[s->fresh.items[i]];
        seen->lod = lod_table_hold(list, seen->tree);
    }
    for (size_t i = 0; i < s->dropped.count; i++) {
        lod_request_release(&s->dropped.items[i]->request, s->dropped.items[i]->lod, list);
        replicated_tree_free(s->dropped.items[i]);
    }
    for (size_t i = 0; i < s->released.count; i++)
        lod_table_release(list, s->released.items[i]);
    s->fresh.count = s->dropped.count = s->released.count = 0;
}
