#include "sim/scene/subset.h"

#include "proto/base/memory.h"
#include "sim/scene/tiles.h"

scene scene_subset(const scene *whole, const uint32_t *trees, uint32_t count)
{
    scene s = *whole;
    s.tree_count = count;
    s.trees = NEW(placement, count);
    s.tiles = tiles_new();
    s.ids = NULL;
    for (uint32_t i = 0; i < count; i++) {
        s.trees[i] = whole->trees[trees[i]];
        tiles_plan_trees(s.tiles, tile_at(s.trees[i].position_m), 1)->trees.count++;
    }
    tiles_lay_out(s.tiles);
    return s;
}

void scene_subset_free(scene *s)
{
    tiles_free(s->tiles);
    memory_free(s->trees);
}
