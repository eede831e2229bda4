/* How much of each tree shows from one place, in every direction. Trees are laid into a panorama from near to
 * far, and each first reads how much of it the nearer trees and the ground have left clear. */
#pragma once

#include "lod/occlusion/occluders.h"
#include "lod/occlusion/panorama.h"
#include "sim/world/world.h"

/* How one tree looks from a viewpoint, in two bytes. A zeroed one is hidden. */
typedef struct sighting {
    uint8_t share; /* of it that shows, with most of its steps near 0 */
    uint8_t size;  /* the solid angle that it would cover with nothing in front, in tenths of an octave */
} sighting;

#define SIGHTING_WHOLE ((sighting){UINT8_MAX, 0})

static inline float sighting_share(sighting s)
{
    return (float)(s.share * s.share) * (1.0f / (UINT8_MAX * UINT8_MAX));
}

static inline float sighting_size_sr(sighting s)
{
    /* A scan asks this of every tree that shows, and exp2f() took a tenth of its time. */
    static const float tenths[10] = {1,          0.9330330f, 0.8705506f, 0.8122524f, 0.7578583f,
                                     0.7071068f, 0.6597540f, 0.6155722f, 0.5743492f, 0.5358867f};
    const unsigned steps = UINT8_MAX - s.size;
    return tenths[steps % 10] * 0x1p-30f * (float)(1 << (30 - steps / 10));
}

static inline float sighting_shown_sr(sighting s)
{
    return sighting_share(s) * sighting_size_sr(s);
}

/* All that a map depends on, besides the trees. */
typedef struct viewpoint {
    vec3 eye_m;
    float blur_m; /* the eye may be about this far from there, over the ground */
    float low_row,
        high_row; /* of the panorama: what is not between them is outside the picture, and does not show */
    float leaf_opacity, autumn_share;
    uint32_t unknown_kinds; /* of plant, which the viewer does not draw */
} viewpoint;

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
