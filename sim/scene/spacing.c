/* A stand's own trees keep apart by construction. This keeps them off other stands' and placed trees. */
#include "sim/scene/planting.h"
#include "sim/scene/tiles.h"

enum {
    TILE_CELLS = (int)SCENE_TILE_M, /* of a square metre */
    FARTHEST_MOVE = 6,
};

/* Which of a tile's cells are within a cell of a trunk. */
typedef struct ground_map {
    float west_m, north_m;
    bool taken[TILE_CELLS][TILE_CELLS];
} ground_map;

static bool in_tile(int column, int row)
{
    return column >= 0 && column < TILE_CELLS && row >= 0 && row < TILE_CELLS;
}

static int cell_of(float position_m, float edge_m)
{
    return (int)(floorf(position_m) - edge_m);
}

static void mark(ground_map *map, vec3 at_m)
{
    const int column = cell_of(at_m.x, map->west_m), row = cell_of(at_m.z, map->north_m);
    for (int r = row - 1; r <= row + 1; r++)
        for (int c = column - 1; c <= column + 1; c++)
            if (in_tile(c, r))
                map->taken[r][c] = true;
}

/* Marks the earlier trees in and around `home`, or with `newcomers` the stand's. Returns how many. */
static size_t mark_around(const scene *s, const planted_tile *home, bool newcomers, ground_map *map)
{
    size_t marked = 0;
    for (int i = 0; i < 9; i++) {
        const planted_tile *t = tiles_find(s->tiles, home->x + i % 3 - 1, home->z + i / 3 - 1);
        if (!t)
            continue;
        const uint32_t end = newcomers ? t->trees.count : t->earlier;
        for (uint32_t k = newcomers ? t->earlier : 0; k < end; k++, marked++)
            mark(map, s->trees[t->trees.first + k].position_m);
    }
    return marked;
}

/* To the nearest free cell of the same tile. Where there is none, the tree stays. */
static void move_aside(const scene *s, const scatter *stand, ground_map *map, placement *tree)
{
    const int column = cell_of(tree->position_m.x, map->west_m),
              row = cell_of(tree->position_m.z, map->north_m);
    int nearest = 2 * FARTHEST_MOVE * FARTHEST_MOVE + 1;
    for (int r = row - FARTHEST_MOVE; r <= row + FARTHEST_MOVE; r++)
        for (int c = column - FARTHEST_MOVE; c <= column + FARTHEST_MOVE; c++) {
            const int distance = (r - row) * (r - row) + (c - column) * (c - column);
            const float x_m = map->west_m + (float)c + 0.5f, z_m = map->north_m + (float)r + 0.5f;
            if (distance < nearest && in_tile(c, r) && !map->taken[r][c] && scatter_covers(stand, x_m, z_m)) {
                nearest = distance;
                tree->position_m = (vec3){x_m, scene_ground_m(s, x_m, z_m), z_m};
            }
        }
    mark(map, tree->position_m);
}

static void make_room_in(scene *s, const scatter *stand, const planted_tile *home)
{
    ground_map earlier = {.west_m = (float)home->x * SCENE_TILE_M, .north_m = (float)home->z * SCENE_TILE_M};
    if (!mark_around(s, home, false, &earlier))
        return;
    ground_map all = earlier;
    mark_around(s, home, true, &all);
    for (uint32_t k = home->earlier; k < home->trees.count; k++) {
        placement *tree = &s->trees[home->trees.first + k];
        if (earlier.taken[cell_of(tree->position_m.z, all.north_m)][cell_of(tree->position_m.x, all.west_m)])
            move_aside(s, stand, &all, tree);
    }
}

void scene_make_room(scene *s, const scatter *stand)
{
    size_t cursor = 0;
    for (const planted_tile *t; (t = id_map_next(s->tiles, &cursor));)
        if (t->trees.count > t->earlier)
            make_room_in(s, stand, t);
}
