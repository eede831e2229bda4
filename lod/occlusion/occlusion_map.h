/* How much of each tree shows from one place, in every direction. Plants and the ground are laid into a
 * panorama from near to far, and each part of a plant first reads how much of it is still clear. */
#pragma once

#include "lod/occlusion/occluders.h"
#include "lod/occlusion/sighting.h"
#include "sim/world/world.h"

typedef struct occlusion_tile {
    uint32_t first; /* of its trees' sightings */
    uint8_t most;   /* the largest of their shares */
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
    LIST(sighting) sightings;
    id_map planted;  /* the sightings of planted trees */
    panorama beyond; /* what is left clear at `range_m` */
    float work;      /* that building it took */
} occlusion_map;

/* It may be built again. Any thread may build one while the world stands still. */
void occlusion_map_build(occlusion_map *map, const world *w, const occluders *all);
void occlusion_map_close(occlusion_map *map);

/* The scene's trees in a tile, in order. `most` has the largest of their shares, and stands for each if the
 * result is NULL. */
const sighting *occlusion_map_tile(const occlusion_map *map, const world *w, const occluders *all,
                                   tile_key key, sighting *most);

/* For one of the trees that such a `most` stands for. */
sighting occlusion_map_refine(const occlusion_map *map, const world *w, const occluders *all, uint32_t tree,
                              sighting of_tile);

sighting occlusion_map_planted(const occlusion_map *map, const world *w, const occluders *all, uint32_t tree);
