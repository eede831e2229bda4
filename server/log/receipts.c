#include "server/log/receipts.h"

#include "proto/base/memory.h"

const receipt *receipts_find(const receipts *all, uint64_t id)
{
    return id_map_get(&all->by_id, id);
}

void receipts_add(receipts *all, receipt added)
{
    if (added.id == 0 || receipts_find(all, added.id))
        return;
    all->ring = all->ring ? all->ring : NEW(receipt, RECEIPTS_KEPT);
    receipt *slot = &all->ring[all->count % RECEIPTS_KEPT];
    if (all->count++ >= RECEIPTS_KEPT)
        id_map_remove(&all->by_id, slot->id);
    *slot = added;
    if (!id_map_put(&all->by_id, added.id, slot))
        abort();
}

void receipts_list(const receipts *all, buffer *out)
{
    for (uint64_t i = all->count - all->by_id.count; i < all->count; i++)
        buffer_append(out, &all->ring[i % RECEIPTS_KEPT], sizeof(receipt));
}

void receipts_free(receipts *all)
{
    id_map_free(&all->by_id);
    free(all->ring);
    *all = (receipts){0};
}
