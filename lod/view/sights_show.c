/* From the choices of a viewer's sights to the claims and the list that its frames are made from. */
#include "lod/view/sights.h"

static void mark_changed(sights *s, showing *shown)
{
    if (shown->changed)
        return;
    shown->changed = true;
    LIST_PUSH(s->changed, shown);
    if (showing_needs_claim(shown))
        LIST_PUSH(s->claiming, shown);
}

void sights_blend(sights *s, const sight_context *c, bool is_abrupt)
{
    const float dt_s = (float)(1 / c->outlook->world->weather.rate_hz);
    size_t kept = 0;
    for (size_t i = 0; i < s->unsteady.count; i++) {
        showing *shown = s->unsteady.items[i];
        /* What was not in the last picture has nothing to pop from. */
        const bool unseen =
            !c->interest->has_camera || !lens_may_have_shown(&c->interest->lens, shown->bounds);
        /* Nor has a tree that has just been struck, and its answer cannot wait. */
        const bool struck = shown->watch->hurried_until_tick >= c->outlook->world->weather.tick &&
                            (float)(shown->cut + 1) > shown->detail;
        showing_blend(shown, dt_s, is_abrupt || struck || (unseen && (!shown->pinned || shown->detail == 0)),
                      is_abrupt || unseen);
        mark_changed(s, shown);
        if (!showing_is_steady(shown))
            s->unsteady.items[kept++] = shown;
    }
    s->unsteady.count = kept;
}

void sights_claim(sights *s, watchlist *list)
{
    for (size_t i = 0; i < s->claiming.count; i++)
        showing_claim(s->claiming.items[i], list);
    s->claiming.count = 0;
}

static bool same_feeds(const showing *shown)
{
    for (int slot = 0; slot < SLOT_FIRST_LIMB && shown->drawn.wood[slot]; slot++)
        if (feed_of(shown->drawn.wood[slot]) != shown->claim.wood[slot])
            return false;
    return true;
}

void sights_draw(sights *s, const weather *w)
{
    for (size_t i = 0; i < s->changed.count; i++) {
        showing *shown = s->changed.items[i];
        shown->changed = false;
        if (shown->detail == shown->drawn.detail && !shown->limb_weights && !shown->drawn.limbs &&
            same_feeds(shown))
            continue;
        recall_note(&s->recall, w->tick, shown->tree, &shown->drawn);
        showing_draw(shown);
        shown->revision = ++s->revisions;
        s->entries.items[shown->entry] = sights_entry_of(shown);
    }
    s->changed.count = 0;
    const uint64_t kept_ticks = feed_kept_ticks(w->rate_hz) - 1;
    recall_forget_before(&s->recall, w->tick > kept_ticks ? w->tick - kept_ticks : 0);
}

void sights_drop_showing(sights *s, showing *shown, uint64_t tick)
{
    if (shown->claim.held) {
        recall_note(&s->recall, tick, shown->tree, &shown->drawn);
        shown->drawn.limbs = NULL;
        LIST_PUSH(s->dropped, shown);
    } else {
        showing_free(shown);
    }
}

void sights_attach(sights *s, watchlist *list)
{
    for (size_t i = 0; i < s->fresh.count; i++) {
        sight *seen = &s->all.items[s->fresh.items[i]];
        seen->watch = watchlist_hold(list, seen->tree);
    }
    for (size_t i = 0; i < s->dropped.count; i++) {
        claim_release(&s->dropped.items[i]->claim, s->dropped.items[i]->watch, list);
        showing_free(s->dropped.items[i]);
    }
    for (size_t i = 0; i < s->released.count; i++)
        watchlist_release(list, s->released.items[i]);
    s->fresh.count = s->dropped.count = s->released.count = 0;
}

const sight *sights_find(const sights *s, uint32_t tree)
{
    size_t low = 0;
    for (size_t high = s->all.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (s->all.items[middle].tree < tree)
            low = middle + 1;
        else
            high = middle;
    }
    return low < s->all.count && s->all.items[low].tree == tree ? &s->all.items[low] : NULL;
}
