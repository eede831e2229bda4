#include "proto/base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    CACHE_LINE_BYTES = 64
};

static _Noreturn void out_of_memory(size_t count, size_t item_size)
{
    fprintf(stderr, "out of memory for %zu items of %zu bytes; use a smaller scene or a larger machine\n",
            count, item_size);
    abort();
}

static size_t bytes_for(size_t count, size_t item_size)
{
    if (count > SIZE_MAX / 4 / item_size)
        out_of_memory(count, item_size);
    return count ? count * item_size : 1;
}

void *memory_new(size_t count, size_t item_size)
{
    void *items = calloc(1, bytes_for(count, item_size));
    if (!items)
        out_of_memory(count, item_size);
    return items;
}

void *memory_new_aligned(size_t count, size_t item_size)
{
    const size_t bytes = (bytes_for(count, item_size) / CACHE_LINE_BYTES + 1) * CACHE_LINE_BYTES;
    void *items = aligned_alloc(CACHE_LINE_BYTES, bytes);
    if (!items)
        out_of_memory(count, item_size);
    return memset(items, 0, bytes);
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
    items = realloc(items, bytes_for(*capacity, item_size));
    if (!items)
        out_of_memory(*capacity, item_size);
    return items;
}

void id_map_set(id_map *map, uint64_t id, void *value)
{
    if (!id_map_put(map, id, value))
        out_of_memory(map->count + 1, sizeof(id_slot));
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
        free(blocks[i]);
}
