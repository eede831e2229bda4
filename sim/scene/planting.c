#include "sim/scene/planting.h"

#include "proto/base/memory.h"
#include "sim/scene/tiles.h"

uint64_t id_source_next(id_source *ids)
{
    for (; ids->taken_count && *ids->taken == ids->next; ids->taken_count--) {
        ids->taken++;
        ids->next++;
    }
    return ids->next++;
}

static void plan_tiles(id_map *tiles, const planting *plan)
{
    for (size_t i = 0; i < plan->tree_count; i++)
        tiles_plan_tree(tiles, plan->trees[i].position_m);
    for (size_t i = 0; i < plan->stand_count; i++) {
        scatter_cursor cursor = scatter_begin(&plan->stands[i]);
        for (scatter_spot spot; scatter_next(&cursor, &spot);)
            tiles_plan_tree(tiles, (vec3){spot.x_m, 0, spot.z_m});
    }
}

static void plant(scene *s, const placement *tree)
{
    planted_tile *home =
        tiles_find(s->tiles, tile_coordinate(tree->position_m.x), tile_coordinate(tree->position_m.z));
    s->trees[home->trees.first + home->trees.count++] = *tree;
}

static void plant_stand(scene *s, const scatter *stand, id_source ids)
{
    size_t at = 0;
    for (planted_tile *t; (t = id_map_next(s->tiles, &at));)
        t->earlier = t->trees.count;
    scatter_cursor cursor = scatter_begin(stand);
    for (scatter_spot spot; scatter_next(&cursor, &spot);) {
        placement tree = scatter_tree(stand, &spot);
        tree.id = id_source_next(&ids);
        tree.position_m.y = scene_ground_m(s, spot.x_m, spot.z_m);
        plant(s, &tree);
    }
    scene_make_room(s, stand);
}

static void find_box(scene *s)
{
    s->low_m = s->high_m = s->trees[0].position_m;
    for (uint32_t i = 1; i < s->tree_count; i++) {
        s->low_m = vec3_min(s->low_m, s->trees[i].position_m);
        s->high_m = vec3_max(s->high_m, s->trees[i].position_m);
    }
}

void scene_plant(scene *s, const planting *plan)
{
    s->tiles = tiles_new();
    plan_tiles(s->tiles, plan);
    s->tree_count = tiles_lay_out(s->tiles);
    s->trees = NEW(placement, s->tree_count);
    for (size_t i = 0; i < plan->tree_count; i++)
        plant(s, &plan->trees[i]);
    for (size_t i = 0; i < plan->stand_count; i++)
        plant_stand(s, &plan->stands[i], plan->ids[i]);
    if (s->tree_count)
        find_box(s);
    scene_index_ids(s);
}
