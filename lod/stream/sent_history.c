#include "lod/stream/sent_history.h"

void sent_history_close(sent_history *r)
{
    sent_history_forget_before(r, UINT64_MAX);
    memory_free(r->changes.items);
    *r = (sent_history){0};
}

void sent_history_forget_before(sent_history *r, uint64_t tick)
{
    for (; r->first < r->changes.count && r->changes.items[r->first].tick < tick; r->first++)
        memory_free((void *)r->changes.items[r->first].before.limbs);
    if (r->first <= r->changes.count / 2)
        return;
    r->changes.count -= r->first;
    memmove(r->changes.items, r->changes.items + r->first, r->changes.count * sizeof(recalled_change));
    r->first = 0;
}

void sent_history_tree(const sent_history *r, uint32_t tree, uint64_t tick, compact_tree *sent)
{
    for (size_t i = r->changes.count; i-- > r->first && r->changes.items[i].tick > tick;)
        if (r->changes.items[i].tree == tree)
            *sent = r->changes.items[i].before;
}
