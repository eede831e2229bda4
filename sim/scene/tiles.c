#include "sim/scene/tiles.h"

#include "proto/base/memory.h"

static tile *slot_for(const tile_index *index, int32_t x, int32_t z)
{
    const uint64_t key = (uint64_t)(uint32_t)z << 32 | (uint32_t)x;
    size_t at = (size_t)((key ^ key >> 19) * 0x9e3779b97f4a7c15u >> 32);
    for (;; at++) {
        tile *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->planned || (slot->x == x && slot->z == z))
            return slot;
    }
}

tile *tiles_find(const tile_index *index, int32_t x, int32_t z)
{
    tile *slot = index->capacity ? slot_for(index, x, z) : NULL;
    return slot && slot->planned ? slot : NULL;
}

static void grow(tile_index *index)
{
    const tile_index old = *index;
    index->capacity = old.capacity ? 2 * old.capacity : 64;
    index->slots = NEW(tile, index->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].planned)
            *slot_for(index, old.slots[i].x, old.slots[i].z) = old.slots[i];
    free(old.slots);
}

tile *tiles_plan_tree(tile_index *index, int32_t x, int32_t z)
{
    if (2 * (index->count + 1) > index->capacity)
        grow(index);
    tile *slot = slot_for(index, x, z);
    index->count += !slot->planned++;
    slot->x = x;
    slot->z = z;
    return slot;
}

static int by_place(const void *left, const void *right)
{
    const tile *a = *(const tile *const *)left, *b = *(const tile *const *)right;
    return a->z != b->z ? a->z - b->z : a->x - b->x;
}

uint32_t tiles_lay_out(tile_index *index)
{
    tile **order = NEW(tile *, index->count);
    size_t count = 0;
    for (size_t i = 0; i < index->capacity; i++)
        if (index->slots[i].planned)
            order[count++] = &index->slots[i];
    qsort(order, count, sizeof(tile *), by_place);
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++) {
        order[i]->trees.first = total;
        total += order[i]->planned;
    }
    free(order);
    return total;
}
