#include "sim/world/used_ids.h"

#include "proto/base/memory.h"

static id_block block_of(uint64_t id)
{
    return (id_block){id - id % 64, (uint64_t)1 << id % 64};
}

bool used_ids_has(const used_ids *ids, uint64_t id)
{
    const id_block *found = id_map_get(&ids->by_first_id, block_of(id).first_id);
    return found && found->bits & block_of(id).bits;
}

void used_ids_add(used_ids *ids, uint64_t id)
{
    used_ids_add_block(ids, block_of(id));
}

void used_ids_add_block(used_ids *ids, id_block block)
{
    id_block *slot = id_map_get(&ids->by_first_id, block.first_id);
    if (slot) {
        slot->bits |= block.bits;
        return;
    }
    ids->ring = ids->ring ? ids->ring : NEW(id_block, USED_ID_BLOCKS);
    slot = &ids->ring[ids->blocks_added % USED_ID_BLOCKS];
    if (ids->blocks_added++ >= USED_ID_BLOCKS)
        id_map_remove(&ids->by_first_id, slot->first_id);
    *slot = block;
    id_map_set(&ids->by_first_id, block.first_id, slot);
}

void used_ids_list(const used_ids *ids, buffer *out)
{
    for (uint64_t i = ids->blocks_added - ids->by_first_id.count; i < ids->blocks_added; i++)
        buffer_append(out, &ids->ring[i % USED_ID_BLOCKS], sizeof(id_block));
}

void used_ids_free(used_ids *ids)
{
    id_map_free(&ids->by_first_id);
    memory_free(ids->ring);
}
