#include "sim/debris/rest_grid.h"

#include "proto/base/memory.h"
#include "sim/scene/tile_key.h"

static const float cell_widths_m[REST_GRID_LEVELS] = {8, 16, 32, 128};

static int level_of(sphere bounds)
{
    int level = 0;
    while (level + 1 < REST_GRID_LEVELS && 2 * bounds.radius_m > cell_widths_m[level])
        level++;
    return level;
}

static int32_t cell_of(float position_m, int level)
{
    return (int32_t)floorf(clampf(position_m / cell_widths_m[level], -1e8f, 1e8f));
}

static uint64_t key_of(sphere bounds, int level)
{
    return tile_id((tile_key){cell_of(bounds.centre_m.x, level), cell_of(bounds.centre_m.z, level)});
}

void rest_grid_add(rest_grid *grid, rest_link *link, sphere bounds)
{
    const int level = level_of(bounds);
    const uint64_t key = key_of(bounds, level);
    *link = (rest_link){.next = id_map_get(&grid->cells[level], key)};
    if (link->next)
        link->next->previous = link;
    id_map_set(&grid->cells[level], key, link);
    grid->widest_m[level] = maxf(grid->widest_m[level], bounds.radius_m);
}

void rest_grid_remove(rest_grid *grid, rest_link *link, sphere bounds)
{
    const int level = level_of(bounds);
    if (link->next)
        link->next->previous = link->previous;
    if (link->previous)
        link->previous->next = link->next;
    else if (!link->next)
        id_map_remove(&grid->cells[level], key_of(bounds, level));
    else
        id_map_set(&grid->cells[level], key_of(bounds, level), link->next);
}

static void visit_cell(rest_link *link, rest_visit *visit, void *context)
{
    for (; link; link = link->next)
        visit(context, link);
}

void rest_grid_visit(const rest_grid *grid, aabb within, rest_visit *visit, void *context)
{
    for (int level = 0; level < REST_GRID_LEVELS; level++) {
        const id_map *cells = &grid->cells[level];
        const float margin_m = grid->widest_m[level];
        const int32_t west = cell_of(within.low_m.x - margin_m, level);
        const int32_t east = cell_of(within.high_m.x + margin_m, level);
        const int32_t north = cell_of(within.low_m.z - margin_m, level);
        const int32_t south = cell_of(within.high_m.z + margin_m, level);
        if ((double)(east - west + 1) * (south - north + 1) > (double)cells->count) {
            size_t cursor = 0;
            for (rest_link *first; cells->count && (first = id_map_next(cells, &cursor));)
                visit_cell(first, visit, context);
            continue;
        }
        for (int32_t z = north; z <= south; z++)
            for (int32_t x = west; x <= east; x++)
                visit_cell(id_map_get(cells, tile_id((tile_key){x, z})), visit, context);
    }
}

void rest_grid_free(rest_grid *grid)
{
    for (int level = 0; level < REST_GRID_LEVELS; level++)
        id_map_free(&grid->cells[level]);
}
