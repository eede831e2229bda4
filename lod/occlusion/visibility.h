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

/* One tile's trees, to be looked up quickly. */
typedef struct tile_visibility {
    tile_key key;
    uint32_t first_tree;
    const share_code *codes[VISIBILITY_MAPS];
    int count;
    share_code least, most; /* of the scene's trees there */
} tile_visibility;

tile_visibility visibility_of_tile(const visibility *vis, tile_key key);

/* For one of the scene's trees in that tile. */
static inline share_code tile_visibility_code(const tile_visibility *in_tile, uint32_t tree)
{
    share_code code = in_tile->least;
    for (int i = 0; i < in_tile->count; i++)
        code = in_tile->codes[i][tree - in_tile->first_tree] > code
                   ? in_tile->codes[i][tree - in_tile->first_tree]
                   : code;
    return code;
}

/* For any tree. `last` is the last tile that was looked up, or has INT32_MAX for its key. */
share_code visibility_of_tree(const visibility *vis, uint32_t tree, tile_visibility *last);
