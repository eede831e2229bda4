/* The occlusion maps in use. Eyes are snapped to a grid, so viewers in one place share a map, and a walker
 * needs a new one only every few steps. */
#pragma once

#include "lod/occlusion/occlusion_map.h"

typedef struct cached_map cached_map;

typedef struct occlusion_cache {
    const world *world;
    occluders occluders;
    id_map by_viewpoint;
    LIST(cached_map *) all, pending;
    uint32_t builds_left; /* in this tick */
    uint64_t builds;      /* since the start */
} occlusion_cache;

/* Borrows `w`. */
occlusion_cache occlusion_cache_open(const world *w, const parallel *workers);
void occlusion_cache_close(occlusion_cache *cache);
void occlusion_cache_clear(occlusion_cache *cache);

/* Begins a tick, in which up to `most_builds` maps may be built. Those that nobody has wanted lately go. */
void occlusion_cache_begin_tick(occlusion_cache *cache, uint32_t most_builds);

/* This tree has been planted, broken, stripped or removed. Returns the work that it took. */
float occlusion_cache_note_change(occlusion_cache *cache, uint32_t tree);

/* The viewpoint that stands for all that are near this one, in a cell this wide. */
viewpoint occlusion_snap(const scene *s, viewpoint exact, float cell_m);

/* NULL if there is none and none may be built. A new map is empty until occlusion_cache_build(), and one that
 * is out of date is built again only if `may_build`. Sets `*is_built` if this call has it built. */
const occlusion_map *occlusion_cache_want(occlusion_cache *cache, viewpoint snapped, bool may_build,
                                          bool *is_built);

/* Builds those that have been wanted in this tick. */
void occlusion_cache_build(occlusion_cache *cache, const parallel *workers);
