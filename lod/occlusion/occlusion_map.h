/* How much of each tree shows from one place, in every direction. Trees are laid into a panorama from near to
 * far, and each first reads how much of it the nearer trees and the ground have left clear. */
#pragma once

#include "lod/occlusion/occluders.h"
#include "lod/occlusion/panorama.h"
#include "sim/world/world.h"

/* A share from 0 to 1 in a byte, with most of its steps near 0. */
typedef uint8_t share_code;

static inline float share_of_code(share_code code)
{
    return (float)(code * code) * (1.0f / (UINT8_MAX * UINT8_MAX));
}

/* All that a map depends on, besides the trees. */
typedef struct viewpoint {
    vec3 eye_m;
    float blur_m; /* the eye may be about this far from there, over the ground */
    float leaf_opacity, autumn_share;
    uint32_t unknown_kinds; /* of plant, which the viewer does not draw */
} viewpoint;

typedef struct occlusion_tile {
    uint32_t first; /* of its trees' codes */
    share_code most;
} occlusion_tile;

enum {
    OCCLUSION_TILES_ACROSS = 9
};

/* Zero it and set `from`. */
typedef struct occlusion_map {
    viewpoint from;
    float range_m; /* trees beyond this hide nothing, and are judged a tile at a time */
    tile_key first_tile;
    occlusion_tile tiles[OCCLUSION_TILES_ACROSS][OCCLUSION_TILES_ACROSS];
    LIST(share_code) codes;
    id_map planted;        /* the codes of planted trees */
    float *silhouettes_m2; /* of each model, from the side */
    panorama beyond;       /* what is left clear at `range_m` */
    float work;            /* that building it took */
} occlusion_map;

/* It may be built again. Any thread may build one while the world stands still. */
void occlusion_map_build(occlusion_map *map, const world *w, const occluders *all);
void occlusion_map_close(occlusion_map *map);

/* The codes of the scene's trees in a tile, in order, or NULL if each has `*most`. */
const share_code *occlusion_map_tile(const occlusion_map *map, const world *w, const occluders *all,
                                     tile_key key, share_code *most);

share_code occlusion_map_planted(const occlusion_map *map, const world *w, uint32_t tree);
