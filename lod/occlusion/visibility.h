/* How much of each tree shows to one viewer: the most from where its eye is, and from where it is heading. */
#pragma once

#include "lod/camera/interest.h"
#include "lod/occlusion/occlusion_cache.h"

enum {
    VISIBILITY_MAPS = 3
};

/* With no maps, as when it is zeroed, all of every tree shows. It is good until the cache's next tick. */
typedef struct visibility {
    const occlusion_cache *cache;
    const occlusion_map *maps[VISIBILITY_MAPS];
    bool is_builder[VISIBILITY_MAPS]; /* each is being built for this viewer's sake */
    int map_count;
} visibility;

/* What is to be built, if the cache lacks it. */
typedef enum visibility_effort {
    VISIBILITY_NOTHING,
    VISIBILITY_HERE,
    VISIBILITY_AHEAD_TOO,
} visibility_effort;

/* One viewer at a time. Returns false if the viewer needs a map that cannot be had in this tick. */
bool visibility_find(visibility *vis, occlusion_cache *cache, const interest *in, uint32_t unknown_kinds,
                     visibility_effort effort);

/* Once they have been built: the work of the maps that this viewer had built. */
float visibility_work(const visibility *vis);

/* How much of a tree shows. */
typedef struct tree_visibility {
    float share, sr;           /* the most from any of the maps, and the solid angle of that much */
    float share_here, sr_here; /* from where the eye is */
    float size_sr;             /* of the whole tree */
} tree_visibility;

/* One tile's trees, to be looked up quickly. */
typedef struct tile_visibility {
    tile_key key;
    uint32_t first_tree;
    const sighting *sightings[VISIBILITY_MAPS]; /* or NULL, where one of `far` stands for all */
    sighting far[VISIBILITY_MAPS];
    float most_share; /* of the scene's trees there */
} tile_visibility;

tile_visibility visibility_of_tile(const visibility *vis, tile_key key);

/* Lists those of `count` trees of the tile, from `first` on, of which anything shows. Returns how many. */
uint32_t visibility_list_shown(const visibility *vis, const tile_visibility *in_tile, uint32_t first,
                               uint32_t count, uint32_t *trees);

/* For one of the scene's trees in that tile. It is quick, and may overstate what shows of a far tree. */
static inline tree_visibility visibility_in_tile(const visibility *vis, const tile_visibility *in_tile,
                                                 uint32_t tree)
{
    sighting here = SIGHTING_WHOLE, most = {vis->map_count ? 0 : UINT8_MAX, 0};
    for (int i = vis->map_count; i-- > 0;) {
        here = in_tile->sightings[i] ? in_tile->sightings[i][tree - in_tile->first_tree] : in_tile->far[i];
        most = here.share > most.share ? here : most;
    }
    if (most.share == 0 || vis->map_count == 0)
        return (tree_visibility){sighting_share(most), .share_here = sighting_share(most)};
    return (tree_visibility){sighting_share(most), sighting_shown_sr(most), sighting_share(here),
                             sighting_shown_sr(here), sighting_size_sr(most)};
}

/* For any tree. `last` is the last tile that was looked up, or has INT32_MAX for its key. */
tree_visibility visibility_of_tree(const visibility *vis, uint32_t tree, tile_visibility *last);
