#include "lod/stream/sent_history.h"

void sent_history_close(sent_history *r)
{
    sent_history_forget_before(r, UINT64_MAX);
    free(r->changes.items);
    *r = (sent_history){0};
}

void sent_history_note(sent_history *r, uint64_t tick, uint32_t tree, const packed_tree *before)
{
    recalled_change change = {tick, tree, .before = *before};
    for (int slot = 0; slot < SLOT_FIRST_LIMB && before->wood[slot]; slot++) {
        const track *t = &before->wood[slot]->track;
        if (t->start_tick + 1 < tick && t->end_tick >= tick)
            change.held_ticks[slot] = (uint8_t)(t->end_tick - tick + 1);
    }
    LIST_PUSH(r->changes, change);
}

void sent_history_forget_before(sent_history *r, uint64_t tick)
{
    for (; r->first < r->changes.count && r->changes.items[r->first].tick < tick; r->first++)
        free((void *)r->changes.items[r->first].before.limbs);
    if (r->first <= r->changes.count / 2)
        return;
    r->changes.count -= r->first;
    memmove(r->changes.items, r->changes.items + r->first, r->changes.count * sizeof(recalled_change));
    r->first = 0;
}

void sent_history_tree(const sent_history *r, uint32_t tree, uint64_t tick, packed_tree *drawn)
{
    for (size_t i = r->changes.count; i-- > r->first;) {
        const recalled_change *change = &r->changes.items[i];
        if (change->tree != tree)
            continue;
        if (change->tick > tick)
            *drawn = change->before;
        for (int slot = 0; slot < SLOT_FIRST_LIMB && change->tick <= tick; slot++)
            if (drawn->wood[slot] && tick - change->tick < change->held_ticks[slot])
                drawn->wood[slot] = change->before.wood[slot];
    }
}
