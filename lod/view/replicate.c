#include "lod/view/replicate.h"

#include "lod/view/picture.h"

static void mark_changed(relevancy *rel, replicated_tree *sent)
{
    if (sent->changed)
        return;
    sent->changed = true;
    LIST_PUSH(rel->changed, sent);
    if (replicated_tree_needs_request(sent))
        LIST_PUSH(rel->requesting, sent);
}

void relevancy_blend(relevancy *rel, const relevancy_context *c, bool is_abrupt)
{
    const float dt_s = (float)(1 / c->forecast->world->weather.rate_hz);
    size_t kept = 0;
    for (size_t i = 0; i < rel->unsteady.count; i++) {
        replicated_tree *sent = rel->unsteady.items[i];
        /* What was not in the last picture has nothing to pop from. */
        const bool unseen = !c->interest->has_camera || sent->is_hidden ||
                            !picture_may_have_shown(c, sent->lod->place, sent->bounds);
        /* Nor has a tree that has just been struck, and its answer cannot wait. */
        const bool struck = sent->lod->hurried_until_tick >= c->forecast->world->weather.tick &&
                            (float)(sent->cut + 1) > sent->detail;
        replicated_tree_blend(sent, dt_s,
                              is_abrupt || struck || (unseen && (!sent->pinned || sent->detail == 0)),
                              is_abrupt || unseen);
        sent->terms.unseen = unseen && !sent->pinned && replicated_tree_is_late(sent);
        mark_changed(rel, sent);
        if (!replicated_tree_is_steady(sent) || sent->terms.unseen)
            rel->unsteady.items[kept++] = sent;
    }
    rel->unsteady.count = kept;
}

void relevancy_send_requests(relevancy *rel, lod_table *table)
{
    for (size_t i = 0; i < rel->requesting.count; i++)
        replicated_tree_request(rel->requesting.items[i], table);
    rel->requesting.count = 0;
}

void relevancy_draw(relevancy *rel, const weather *w)
{
    for (size_t i = 0; i < rel->changed.count; i++) {
        replicated_tree *sent = rel->changed.items[i];
        sent->changed = false;
        if (sent->detail == sent->drawn.detail && !sent->limb_weights && !sent->drawn.limbs &&
            !replicated_tree_has_new_track(sent, w->tick))
            continue;
        sent_history_note(&rel->history, w->tick, sent->tree, sent->drawn);
        replicated_tree_draw(sent, w->tick);
        sent->revision = ++rel->revisions;
        rel->entries.items[sent->entry] = relevancy_entry_of(sent);
    }
    rel->changed.count = 0;
    const uint64_t kept_ticks = track_history_ticks(w->rate_hz) - 1;
    sent_history_forget_before(&rel->history, w->tick > kept_ticks ? w->tick - kept_ticks : 0);
}

void relevancy_drop_replicated(relevancy *rel, replicated_tree *sent, uint64_t tick)
{
    if (sent->request.held) {
        sent_history_note(&rel->history, tick, sent->tree, sent->drawn);
        sent->drawn.limbs = NULL;
        LIST_PUSH(rel->dropped, sent);
    } else {
        replicated_tree_free(sent);
    }
}

void relevancy_attach(relevancy *rel, lod_table *table)
{
    for (size_t i = 0; i < rel->fresh.count; i++) {
        relevant_tree *relevant = &rel->all.items[rel->fresh.items[i]];
        relevant->lod = lod_table_hold(table, relevant->tree);
    }
    for (size_t i = 0; i < rel->dropped.count; i++) {
        lod_request_release(&rel->dropped.items[i]->request, rel->dropped.items[i]->lod, table);
        replicated_tree_free(rel->dropped.items[i]);
    }
    for (size_t i = 0; i < rel->released.count; i++)
        lod_table_release(table, rel->released.items[i]);
    rel->fresh.count = rel->dropped.count = rel->released.count = 0;
}
