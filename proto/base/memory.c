#include "proto/base/memory.h"

#include <stdint.h>
#include <string.h>

void memory_fail(void)
{
    heap_abandon_work();
    memory_exit();
}

static size_t bytes_for(size_t count, size_t item_size)
{
    if (count > SIZE_MAX / 4 / item_size)
        memory_fail();
    return count ? count * item_size : 1;
}

void *memory_new(size_t count, size_t item_size)
{
    void *items = memory_try_zeroed(1, bytes_for(count, item_size));
    if (!items)
        memory_fail();
    return items;
}

void *memory_new_aligned(size_t count, size_t item_size)
{
    const size_t lines = bytes_for(count, item_size) / CACHE_LINE_BYTES + 1;
    void *items = memory_try_aligned(lines);
    if (!items)
        memory_fail();
    return memset(items, 0, lines * CACHE_LINE_BYTES);
}

void *memory_copy(const void *items, size_t count, size_t item_size)
{
    void *copy = memory_new(count, item_size);
    return count ? memcpy(copy, items, count * item_size) : copy;
}

void *memory_reserve(void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (items && count <= *capacity)
        return items;
    *capacity = count > 2 * *capacity ? count : 2 * *capacity;
    items = memory_try_resize(items, bytes_for(*capacity, item_size));
    if (!items)
        memory_fail();
    return items;
}

void id_map_set(id_map *map, uint64_t id, void *value)
{
    if (!id_map_put(map, id, value))
        memory_fail();
}

void *id_map_get_or_new(id_map *map, uint64_t id, size_t size)
{
    void *found = id_map_get(map, id);
    if (!found)
        id_map_set(map, id, found = memory_new(1, size));
    return found;
}

void memory_free_all(void *const *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memory_free(blocks[i]);
}
