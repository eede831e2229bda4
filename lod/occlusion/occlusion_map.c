#include "lod/occlusion/occlusion_map.h"

#include <string.h>

#include "lod/error/tuning.h"
#include "lod/occlusion/blob_queue.h"
#include "proto/wire/messages.h"
#include "sim/cost/work.h"

/* The range is halved while its tiles have more trees than this. */
#define MOST_RANGE_M (SCENE_TILE_M * 0.5f * (OCCLUSION_TILES_ACROSS - 1))
#define MOST_TREES 20000

/* Trees are sorted by where their crowns begin, to the nearest metre. After every so many, columns that have
 * gone dark are noted. */
enum {
    DISTANCE_BINS = (int)MOST_RANGE_M,
    BINS_A_RING = 16,
};

enum {
    PLANTS_FETCHED_AHEAD = 4
};

/* Where this much of a far tile shows, its trees are not worth telling apart. */
#define MOSTLY_CLEAR 0.5f

/* The ground is sampled from this distance on, each time this much further out. */
#define FIRST_GROUND_M 6.0f
#define GROUND_STEP 1.15f

/* The eye may be this many times its blur above the viewpoint, and so see further over a rise. */
#define EYE_RISE_BLURS 0.4f

/* A blob's near side may be this far in front of its middle, and so in front of the ground that is there. */
#define BLOB_DEPTH_M 3.0f

typedef struct near_plant {
    uint32_t tree;
    uint16_t sighting;       /* its place in the map's */
    uint8_t bin;             /* of distance */
    uint8_t column, top_row; /* of the panorama */
} near_plant;

_Static_assert(MOST_TREES <= UINT16_MAX && DISTANCE_BINS <= UINT8_MAX + 1, "they must fit a near_plant");
_Static_assert((int)DISTANCE_BINS <= (int)BLOB_QUEUE_M, "the queue must reach as far as a map");

typedef struct building {
    occlusion_map *map;
    const world *world;
    const occluders *occluders;
    LIST(near_plant) found;
    uint32_t bin_ends[DISTANCE_BINS + 1];
    float ground_m; /* the distance of the ground's next samples */
    blob_queue queue;
} building;

/* The ground hides what is below its horizon so far. */
static void lay_in_ground(building *b)
{
    const scene *s = b->world->scene;
    const viewpoint *from = &b->map->from;
    float heights_m[PANORAMA_COLUMNS + 1];
    const quat turn = quat_about(VEC3_UP, -2 * (float)PI / PANORAMA_COLUMNS);
    vec3 out_m = {b->ground_m, 0, 0};
    for (int edge = 0; edge <= PANORAMA_COLUMNS; edge++, out_m = quat_rotate(turn, out_m))
        heights_m[edge] = scene_ground_m(s, from->eye_m.x + out_m.x, from->eye_m.z + out_m.z);
    for (int column = 0; column < PANORAMA_COLUMNS; column++) {
        const float up_m =
            minf(heights_m[column], heights_m[column + 1]) - from->eye_m.y - EYE_RISE_BLURS * from->blur_m;
        panorama_block_below(&b->map->beyond, column, panorama_row(up_m, b->ground_m));
    }
    b->map->work += 0.5f * SHAPE_TEST_WORK * PANORAMA_COLUMNS;
}

/* The queued blobs and the ground, in order. */
static void lay_in_to(building *b, int to_m)
{
    for (; b->ground_m + BLOB_DEPTH_M < (float)to_m; b->ground_m *= GROUND_STEP) {
        blob_queue_lay_in(&b->queue, (int)(b->ground_m + BLOB_DEPTH_M));
        lay_in_ground(b);
    }
    blob_queue_lay_in(&b->queue, to_m);
}

static patch patch_of_tile(const occlusion_map *map, const world *w, tile_key key, height_range heights)
{
    return patch_of_cylinder(vec3_sub(tile_middle_m(key, heights.low_m), map->from.eye_m),
                             0.71f * SCENE_TILE_M + 0.3f * w->changes.reach_m,
                             heights.high_m - heights.low_m);
}

static patch patch_of_tree(const occlusion_map *map, const world *w, const occluders *all, uint32_t tree)
{
    const placement *place = world_tree(w, tree);
    const height_range heights = tree_heights(world_model(w, place), place);
    const vec3 foot_m = {place->position_m.x, heights.low_m, place->position_m.z};
    return patch_of_cylinder(vec3_sub(foot_m, map->from.eye_m),
                             place->scale * all->models[place->model].radius_m,
                             heights.high_m - heights.low_m);
}

static tile_key key_at(const occlusion_map *map, int row, int column)
{
    return (tile_key){map->first_tile.x + column, map->first_tile.z + row};
}

static size_t count_trees_within(const occlusion_map *map, const world *w, float range_m)
{
    size_t count = 0;
    for (int i = 0; i < OCCLUSION_TILES_ACROSS * OCCLUSION_TILES_ACROSS; i++) {
        const tile_key key = key_at(map, i / OCCLUSION_TILES_ACROSS, i % OCCLUSION_TILES_ACROSS);
        const tile_changes *changed = changes_in(&w->changes, key);
        if (tile_distance_m(key, map->from.eye_m) < range_m)
            count += scene_tile(w->scene, key.x, key.z).count + (changed ? changed->planted.count : 0);
    }
    return count;
}

/* Gives it the next sighting, and returns whether it is in range. */
static inline bool find_plant(building *b, uint32_t tree, const placement *place)
{
    occlusion_map *map = b->map;
    const vec3 foot_m = vec3_sub(place->position_m, map->from.eye_m);
    const float distance_m = length_over_ground_m(foot_m);
    const size_t index = map->sightings.count++;
    map->sightings.items[index] = distance_m < map->range_m ? (sighting){0} : SIGHTING_WHOLE;
    if (!(distance_m < map->range_m))
        return false;
    const float top_m = tree_heights(world_model(b->world, place), place).high_m - map->from.eye_m.y;
    const uint8_t bin =
        (uint8_t)maxf(distance_m - place->scale * b->occluders->models[place->model].radius_m, 0);
    b->found.items[b->found.count++] =
        (near_plant){tree, (uint16_t)index, bin,
                     (uint8_t)((unsigned)panorama_column(foot_m.x, foot_m.z) % PANORAMA_COLUMNS),
                     (uint8_t)panorama_row(top_m, distance_m)};
    b->bin_ends[bin + 1]++;
    return true;
}

static void find_plants(building *b)
{
    occlusion_map *map = b->map;
    size_t count;
    for (map->range_m = MOST_RANGE_M; (count = count_trees_within(map, b->world, map->range_m)) > MOST_TREES;)
        map->range_m = map->range_m > 1 ? 0.5f * map->range_m : 0.0f;
    LIST_RESERVE(map->sightings, count + 1);
    LIST_RESERVE(b->found, count + 1);
    for (int i = 0; i < OCCLUSION_TILES_ACROSS * OCCLUSION_TILES_ACROSS; i++) {
        const tile_key key = key_at(map, i / OCCLUSION_TILES_ACROSS, i % OCCLUSION_TILES_ACROSS);
        const tree_span span = scene_tile(b->world->scene, key.x, key.z);
        const tile_changes *changed = changes_in(&b->world->changes, key);
        map->tiles[i / OCCLUSION_TILES_ACROSS][i % OCCLUSION_TILES_ACROSS].first =
            (uint32_t)map->sightings.count;
        if (!(tile_distance_m(key, map->from.eye_m) < map->range_m))
            continue;
        for (uint32_t tree = span.first; tree < span.first + span.count; tree++)
            find_plant(b, tree, &b->world->scene->trees[tree]);
        for (size_t k = 0; changed && k < changed->planted.count; k++)
            if (find_plant(b, changed->planted_trees.items[k], &changed->planted.items[k]))
                id_map_set(&map->planted, changed->planted_trees.items[k],
                           &map->sightings.items[map->sightings.count - 1]);
    }
    map->work += 2 * BOUNDS_TEST_WORK * (float)count;
}

/* The caller frees the result. */
static near_plant *sort_by_distance(building *b)
{
    near_plant *sorted = NEW(near_plant, b->found.count);
    for (int bin = 0; bin < DISTANCE_BINS; bin++)
        b->bin_ends[bin + 1] += b->bin_ends[bin];
    LIST_EACH(const near_plant, plant, b->found)
        sorted[b->bin_ends[plant->bin]++] = *plant;
    return sorted;
}

/* The lowest row that is still clear, in each column or in those beside it. In a wood it soon rises above the
 * trees, which are then known to be hidden at little cost. */
static void find_horizon(const panorama *p, float spread_columns, uint8_t rows[PANORAMA_COLUMNS])
{
    uint8_t own[2 * PANORAMA_COLUMNS]; /* twice round, so that no run of columns wraps */
    for (int column = 0; column < PANORAMA_COLUMNS; column++)
        own[column] = own[column + PANORAMA_COLUMNS] =
            (uint8_t)panorama_lowest_clear_row(p, column, TUNING.least_shown_share);
    const int spread = (int)minf(spread_columns + 1, 0.5f * PANORAMA_COLUMNS);
    memset(rows, PANORAMA_ROWS, PANORAMA_COLUMNS);
    for (int offset = -spread; offset <= spread; offset++) {
        const uint8_t *beside = own + (offset + PANORAMA_COLUMNS) % PANORAMA_COLUMNS;
        for (int column = 0; column < PANORAMA_COLUMNS; column++)
            rows[column] = beside[column] < rows[column] ? beside[column] : rows[column];
    }
}

/* Moves those that reach above the horizon to the front, and returns how many they are. */
static size_t keep_unhidden(const building *b, float spread_columns, near_plant *plants, size_t count)
{
    uint8_t horizon[PANORAMA_COLUMNS];
    find_horizon(&b->map->beyond, spread_columns, horizon);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const near_plant plant = plants[kept] = plants[i];
        kept += plant.top_row >= horizon[plant.column];
    }
    b->map->work += SHAPE_TEST_WORK * PANORAMA_COLUMNS + 3 * BOUNDS_TEST_WORK * (float)count;
    return kept;
}

static void lay_in_plants(building *b, near_plant *sorted)
{
    const float crown_m = 0.3f * b->world->changes.reach_m;
    for (uint32_t bin = 0, first = 0; (float)bin < b->map->range_m; bin += BINS_A_RING) {
        const uint32_t end = b->bin_ends[bin + BINS_A_RING - 1];
        const size_t kept =
            first == end
                ? 0
                : keep_unhidden(b, PANORAMA_COLUMNS / (2 * (float)PI) * crown_m / ((float)bin + 1e-3f),
                                sorted + first, end - first);
        for (size_t i = 0; i < kept; i++) {
            /* Sorting has scattered them in memory. */
            if (i + PLANTS_FETCHED_AHEAD < kept) {
                const placement *ahead = world_tree(b->world, sorted[first + i + PLANTS_FETCHED_AHEAD].tree);
                __builtin_prefetch(&ahead->model);
                __builtin_prefetch(&ahead->scale);
            }
            const near_plant plant = sorted[first + i];
            b->map->work +=
                blob_queue_add_plant(&b->queue, plant.tree, &b->map->sightings.items[plant.sighting]);
        }
        lay_in_to(b, (int)bin + BINS_A_RING);
        first = end;
    }
}

/* For each of `count` trees that fill a patch, `distance_m` away and out of range. Such trees do hide each
 * other, so the nearest of them have most of the pixels. */
static sighting far_sighting(const occlusion_map *map, patch whole, uint32_t count, float distance_m)
{
    const float nearness = minf(map->range_m / (distance_m + 1e-3f), 1);
    float size_sr = nearness * nearness * PANORAMA_CELL_SR * (whole.right - whole.left) *
                    (whole.high - whole.low) / (float)count;
    const patch seen = viewpoint_crop(&map->from, whole, &size_sr);
    return sighting_of(panorama_clearest_column(&map->beyond, &seen), size_sr);
}

static sighting far_tile_sighting(const occlusion_map *map, const world *w, const occluders *all,
                                  tile_key key)
{
    const height_range *heights = occluders_tile_heights(all, key);
    return heights
               ? far_sighting(map, patch_of_tile(map, w, key, *heights),
                              scene_tile(w->scene, key.x, key.z).count, tile_distance_m(key, map->from.eye_m))
               : (sighting){0};
}

sighting occlusion_map_refine(const occlusion_map *map, const world *w, const occluders *all, uint32_t tree,
                              sighting of_tile)
{
    if (of_tile.share == 0 || sighting_share(of_tile) > MOSTLY_CLEAR)
        return of_tile;
    const patch own = viewpoint_crop(&map->from, patch_of_tree(map, w, all, tree), &(float){0});
    return sighting_of(panorama_mean(&map->beyond, &own), sighting_size_sr(of_tile));
}

/* Gives a tile's trees that are out of range the tile's own sighting, and notes the largest share. */
static void finish_tile(building *b, int row, int column)
{
    occlusion_map *map = b->map;
    const tile_key key = key_at(map, row, column);
    occlusion_tile *out = &map->tiles[row][column];
    sighting far = SIGHTING_WHOLE, *first = map->sightings.items + out->first;
    if (tile_distance_m(key, map->from.eye_m) + 1.5f * SCENE_TILE_M > map->range_m)
        far = far_tile_sighting(map, b->world, b->occluders, key);
    out->most = 0;
    const tree_span span = scene_tile(b->world->scene, key.x, key.z);
    for (sighting *next = first; next < first + span.count; next++) {
        if (next->share == UINT8_MAX && next->size == 0)
            *next =
                occlusion_map_refine(map, b->world, b->occluders, span.first + (uint32_t)(next - first), far);
        out->most = next->share > out->most ? next->share : out->most;
    }
}

void occlusion_map_build(occlusion_map *map, const world *w, const occluders *all)
{
    const vec3 eye_m = map->from.eye_m;
    /* Flat ground hides no tree, and from under the ground a game draws what it likes. */
    const bool ground_hides = w->scene->terrain && eye_m.y > scene_ground_m(w->scene, eye_m.x, eye_m.z);
    building b = {map, w, all, .ground_m = ground_hides ? FIRST_GROUND_M : INFINITY,
                  .queue = {w, all, &map->from, .panorama = &map->beyond}};
    map->first_tile = tile_at(vec3_sub(eye_m, (vec3){MOST_RANGE_M, 0, MOST_RANGE_M}));
    map->sightings.count = 0;
    map->work = 0;
    id_map_clear(&map->planted);
    panorama_open_all(&map->beyond);
    find_plants(&b);
    near_plant *sorted = sort_by_distance(&b);
    lay_in_plants(&b, sorted);
    blob_queue_finish(&b.queue);
    FREE_ALL(sorted, b.found.items);
    for (int row = 0; row < OCCLUSION_TILES_ACROSS; row++)
        for (int column = 0; column < OCCLUSION_TILES_ACROSS; column++)
            if (tile_distance_m(key_at(map, row, column), eye_m) < map->range_m)
                finish_tile(&b, row, column);
}

void occlusion_map_close(occlusion_map *map)
{
    memory_free(map->sightings.items);
    id_map_free(&map->planted);
}

const sighting *occlusion_map_tile(const occlusion_map *map, const world *w, const occluders *all,
                                   tile_key key, sighting *most)
{
    const uint32_t row = (uint32_t)(key.z - map->first_tile.z),
                   column = (uint32_t)(key.x - map->first_tile.x);
    if (row >= OCCLUSION_TILES_ACROSS || column >= OCCLUSION_TILES_ACROSS ||
        !(tile_distance_m(key, map->from.eye_m) < map->range_m)) {
        *most = far_tile_sighting(map, w, all, key);
        return NULL;
    }
    *most = (sighting){.share = map->tiles[row][column].most};
    return map->sightings.items + map->tiles[row][column].first;
}

sighting occlusion_map_planted(const occlusion_map *map, const world *w, const occluders *all, uint32_t tree)
{
    const vec3 to_m = vec3_sub(world_tree(w, tree)->position_m, map->from.eye_m);
    if (!(length_over_ground_m(to_m) < map->range_m))
        return far_sighting(map, patch_of_tree(map, w, all, tree), 1, length_over_ground_m(to_m));
    const sighting *known = id_map_get(&map->planted, tree);
    return known ? *known : SIGHTING_WHOLE;
}
