#include "sim/scene/tiles.h"

#include "proto/base/memory.h"

/* Overlapping stands are spaced tile by tile in the table's order, and stored edits know a tree by its place.
 * So this hash, the first capacity and the moments at which the table grows must never change. */
static uint64_t hash_of(int32_t x, int32_t z)
{
    const uint64_t key = (uint64_t)(uint32_t)z << 32 | (uint32_t)x;
    const uint64_t hash = (key ^ key >> 19) * 0x9e3779b97f4a7c15u;
    return hash >> 32 | hash << 32; /* Each step can be undone, so no two tiles share a hash. */
}

id_map *tiles_new(void)
{
    const id_map empty = {.slots = NEW(id_slot, 64), .capacity = 64, .ids_are_hashes = true};
    return memory_copy(&empty, 1, sizeof empty);
}

void tiles_free(id_map *tiles)
{
    if (tiles)
        id_map_free_with_values(tiles);
    free(tiles);
}

planted_tile *tiles_find(const id_map *tiles, int32_t x, int32_t z)
{
    return id_map_get(tiles, hash_of(x, z));
}

planted_tile *tiles_plan_tree(id_map *tiles, vec3 position_m)
{
    const int32_t x = tile_coordinate(position_m.x), z = tile_coordinate(position_m.z);
    planted_tile *t = tiles_find(tiles, x, z);
    if (!t)
        t = memory_copy(&(planted_tile){.x = x, .z = z}, 1, sizeof *t);
    id_map_set(tiles, hash_of(x, z), t); /* also for a known tile, since this may grow the table */
    t->planned++;
    return t;
}

static int by_place(const void *left, const void *right)
{
    const planted_tile *a = *(const planted_tile *const *)left, *b = *(const planted_tile *const *)right;
    return a->z != b->z ? a->z - b->z : a->x - b->x;
}

uint32_t tiles_lay_out(id_map *tiles)
{
    planted_tile **order = NEW(planted_tile *, tiles->count);
    size_t count = 0;
    for (size_t cursor = 0; count < tiles->count;)
        order[count++] = id_map_next(tiles, &cursor);
    qsort(order, count, sizeof(planted_tile *), by_place);
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++) {
        order[i]->trees.first = total;
        total += order[i]->planned;
    }
    free(order);
    return total;
}
