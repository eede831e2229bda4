/* Squares of the map, four tiles each way. Daemons tell each other of inputs and viewers by these, since a
 * walking viewer would cross single tiles too often. */
#pragma once

#include "sim/scene/tile_key.h"

#define REGION_M (4 * SCENE_TILE_M)

/* Beyond any scene, and within a tile's coordinate. */
#define REGION_FURTHEST_M 1e7f

static inline tile_key region_at(vec3 position_m)
{
    const float share = SCENE_TILE_M / REGION_M;
    return (tile_key){tile_coordinate(share * clampf(position_m.x, -REGION_FURTHEST_M, REGION_FURTHEST_M)),
                      tile_coordinate(share * clampf(position_m.z, -REGION_FURTHEST_M, REGION_FURTHEST_M))};
}

/* A set of regions whose size never changes. The map wraps every 8 km, so it may hold more than was added. */
typedef struct region_set {
    uint32_t rows[32];
} region_set;

static inline void region_set_add(region_set *set, tile_key region)
{
    set->rows[(uint32_t)region.z % 32] |= 1u << (uint32_t)region.x % 32;
}

static inline bool region_set_has(const region_set *set, tile_key region)
{
    return set->rows[(uint32_t)region.z % 32] >> (uint32_t)region.x % 32 & 1;
}

static inline uint32_t region_set_count(const region_set *set)
{
    uint32_t count = 0;
    for (int row = 0; row < 32; row++)
        count += (uint32_t)__builtin_popcount(set->rows[row]);
    return count;
}
