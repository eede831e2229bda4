/* Which tile of the map a place is in. */
#pragma once

#include <stdint.h>

#include "proto/base/vec.h"

#define SCENE_TILE_M 64.0f

typedef struct tile_key {
    int32_t x, z;
} tile_key;

static inline int32_t tile_coordinate(float position_m)
{
    const float tiles = position_m / SCENE_TILE_M;
    const int32_t truncated = (int32_t)tiles;
    return truncated - (tiles < (float)truncated);
}

static inline tile_key tile_at(vec3 position_m)
{
    return (tile_key){tile_coordinate(position_m.x), tile_coordinate(position_m.z)};
}

static inline uint64_t tile_id(tile_key key)
{
    return (uint64_t)(uint32_t)key.x << 32 | (uint32_t)key.z;
}

static inline vec3 tile_middle_m(tile_key key, float height_m)
{
    return (vec3){((float)key.x + 0.5f) * SCENE_TILE_M, height_m, ((float)key.z + 0.5f) * SCENE_TILE_M};
}

/* Over the ground, from a point to the nearest part of a tile. */
static inline float tile_distance_m(tile_key key, vec3 point_m)
{
    const float x_m = fabsf(point_m.x - ((float)key.x + 0.5f) * SCENE_TILE_M) - 0.5f * SCENE_TILE_M;
    const float z_m = fabsf(point_m.z - ((float)key.z + 0.5f) * SCENE_TILE_M) - 0.5f * SCENE_TILE_M;
    return vec3_length((vec3){maxf(x_m, 0), 0, maxf(z_m, 0)});
}
