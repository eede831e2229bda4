#include "proto/base/id_map.h"

#include <string.h>

#include "proto/base/heap.h"
#include "proto/base/random.h"

static size_t home_of(const id_map *map, uint64_t id)
{
    return (size_t)(map->ids_are_hashes ? id : random_next(&(random_stream){id})) & (map->capacity - 1);
}

/* The slot that holds `id`, or the free one where it would go. */
static id_slot *find(const id_map *map, uint64_t id)
{
    size_t at = home_of(map, id);
    while (map->slots[at].value && map->slots[at].id != id)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static bool grow(id_map *map)
{
    id_map larger = *map;
    larger.capacity = map->capacity ? 2 * map->capacity : 16;
    larger.slots = memory_try_zeroed(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *find(&larger, map->slots[i].id) = map->slots[i];
    memory_free(map->slots);
    *map = larger;
    return true;
}

void *id_map_get(const id_map *map, uint64_t id)
{
    return map->count ? find(map, id)->value : NULL;
}

bool id_map_put(id_map *map, uint64_t id, void *value)
{
    if (2 * (map->count + 1) > map->capacity && !grow(map))
        return false;
    id_slot *slot = find(map, id);
    map->count += !slot->value;
    *slot = (id_slot){id, value};
    return true;
}

void *id_map_remove(id_map *map, uint64_t id)
{
    void *value = id_map_get(map, id);
    if (!value)
        return NULL;
    /* Later slots of the run move up into the gap, so that no tombstone is needed. */
    const size_t mask = map->capacity - 1;
    size_t gap = (size_t)(find(map, id) - map->slots);
    for (size_t at = (gap + 1) & mask; map->slots[at].value; at = (at + 1) & mask)
        if (((at - home_of(map, map->slots[at].id)) & mask) >= ((at - gap) & mask)) {
            map->slots[gap] = map->slots[at];
            gap = at;
        }
    map->slots[gap].value = NULL;
    map->count--;
    return value;
}

void *id_map_next(const id_map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->slots[(*cursor)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void id_map_clear(id_map *map)
{
    if (map->count)
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void id_map_free(id_map *map)
{
    memory_free(map->slots);
    *map = (id_map){0};
}

void id_map_free_with_values(id_map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        memory_free(map->slots[i].value);
    id_map_free(map);
}
