/* What one viewer has asked to see. */
#pragma once

#include "lod/view/lens.h"
#include "proto/base/memory.h"
#include "sim/world/scene.h"

#define INTEREST_MAX_PIN_RADIUS_M 500.0f

typedef struct pinned_tree {
    uint32_t tree;
    float tolerance_m;
} pinned_tree;

typedef struct interest {
    bool has_camera;
    lens lens;
    view_options options;
    LIST(pinned_tree) pinned; /* in order of tree, each once */
    uint32_t most_pinned;
} interest;

typedef struct tile_key {
    int32_t x, z;
} tile_key;

static inline tile_key tile_at(vec3 position_m)
{
    return (tile_key){(int32_t)floorf(position_m.x / SCENE_TILE_M),
                      (int32_t)floorf(position_m.z / SCENE_TILE_M)};
}

/* Over the ground, from a point to the nearest part of a tile. */
float tile_distance_m(tile_key key, vec3 point_m);

/* Replaces the pinned trees, or fails and changes nothing. `reach_m` is the furthest that any tree extends
 * from its foot. */
bool interest_pin(interest *in, const scene *s, float reach_m, const pin *pins, size_t count, error *err);
