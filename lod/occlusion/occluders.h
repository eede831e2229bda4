/* A scene's plants as things that block the view: each model is a few boxes of leaves and wood. */
#pragma once

#include "proto/base/id_map.h"
#include "sim/scene/scene.h"
#include "sim/scene/tile_key.h"

/* Part of a plant, as an upright box with the same spread. Areas are as seen from any one direction. */
typedef struct blob {
    vec3 centre_m;
    float half_width_m, half_height_m;
    float leaf_m2, wood_m2;
    uint32_t joint; /* at its middle; the blob is gone once this is severed */
} blob;

enum {
    BLOB_SPLITS = 5
};

/* Blob 0 is the trunk. Blob 1 is all the rest, and blobs 2n and 2n + 1 are the halves of blob n. */
typedef struct model_blobs {
    blob blobs[2 << BLOB_SPLITS];
    float radius_m; /* from its axis, within which nearly all of it is */
} model_blobs;

/* The heights between which a tile's trees are. */
typedef struct height_range {
    float low_m, high_m;
} height_range;

typedef struct occluders {
    model_blobs *models;
    id_map tile_heights;
} occluders;

occluders occluders_open(const scene *s, const parallel *workers);
void occluders_close(occluders *all);

/* NULL if the scene has no tree there. */
static inline const height_range *occluders_tile_heights(const occluders *all, tile_key key)
{
    return id_map_get(&all->tile_heights, tile_id(key));
}

static inline height_range tree_heights(const tree_model *model, const placement *place)
{
    const sphere bounds = sphere_placed(place, model->bounds);
    const bool is_upright = place->rotation.x == 0 && place->rotation.z == 0;
    return is_upright
               ? (height_range){place->position_m.y, place->position_m.y + place->scale * model->height_m}
               : (height_range){bounds.centre_m.y - bounds.radius_m, bounds.centre_m.y + bounds.radius_m};
}
