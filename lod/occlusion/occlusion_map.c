#include "lod/occlusion/occlusion_map.h"

#include <string.h>

#include "lod/error/tuning.h"
#include "lod/occlusion/blob_batch.h"
#include "proto/wire/messages.h"
#include "sim/cost/work.h"

/* The range is halved while its tiles have more trees than this. */
#define MOST_RANGE_M (SCENE_TILE_M * 0.5f * (OCCLUSION_TILES_ACROSS - 1))
#define MOST_TREES 20000

/* Trees are sorted to the nearest metre. After every so many, columns that have gone dark are noted. */
enum {
    DISTANCE_BINS = (int)MOST_RANGE_M,
    BINS_A_RING = 16,
};

enum {
    PLANTS_FETCHED_AHEAD = 4
};

/* A tree's radius over its distance, past which it is laid in as 8 blobs rather than 2, and as 32. */
#define FINER_SIZE 0.12f
#define FINEST_SIZE 0.4f

/* Where this much of a far tile shows, its trees are not worth telling apart. */
#define MOSTLY_CLEAR 0.5f

/* The ground is sampled from this distance on, each time this much further out. */
#define FIRST_GROUND_M 6.0f
#define GROUND_STEP 1.15f

typedef struct near_plant {
    uint32_t tree;
    uint16_t sighting;       /* its place in the map's */
    uint8_t bin;             /* of distance */
    uint8_t column, top_row; /* of the panorama */
} near_plant;

_Static_assert(MOST_TREES <= UINT16_MAX && DISTANCE_BINS <= UINT8_MAX + 1, "they must fit a near_plant");

/* A plant whose blobs are in the batch. */
typedef struct batched_plant {
    uint16_t sighting, blob_count;
    bool has_near_trunk; /* as its first blob */
    bool is_at_hand; /* the eye may come right up to its trunk, which then fills the picture however thin */
    float gain;      /* of its share */
} batched_plant;

typedef struct building {
    occlusion_map *map;
    const world *world;
    const occluders *occluders;
    LIST(near_plant) found;
    uint32_t bin_ends[DISTANCE_BINS + 1];
    float ground_m; /* the distance of the ground's next samples */
    blob_batch blobs;
    patch seen[BATCH_BLOBS]; /* the part of each that is in the picture */
    float seen_sr[BATCH_BLOBS];
    batched_plant batched[BATCH_BLOBS];
    size_t batched_count;
} building;

static sighting sighting_of(float share, float size_sr)
{
    if (share < TUNING.least_shown_share)
        return (sighting){0};
    return (sighting){(uint8_t)(UINT8_MAX * sqrtf(minf(share, 1)) + 0.5f),
                      (uint8_t)clampf(UINT8_MAX + 0.5f + 10 * log2f(size_sr + 1e-20f), 1, UINT8_MAX)};
}

static float length_over_ground_m(vec3 span_m)
{
    return sqrtf(span_m.x * span_m.x + span_m.z * span_m.z);
}

static float blocking_area_m2(const blob *part, float leaf_opacity)
{
    return TUNING.blocking_share * (leaf_opacity * part->leaf_m2 + part->wood_m2);
}

/* The part of a patch that is as high and as low as the picture. Multiplies `*size_sr` by its share. A patch
 * that is outside stays as it is, and counts for little. */
static inline patch in_picture(const viewpoint *from, patch whole, float *size_sr)
{
    const patch part = {whole.left, whole.right, maxf(whole.low, from->low_row),
                        minf(whole.high, from->high_row)};
    const bool is_inside = part.high > part.low;
    *size_sr *= maxf(is_inside ? (part.high - part.low) / (whole.high - whole.low) : 0.0f,
                     TUNING.outside_picture_weight);
    return (patch){whole.left, whole.right, is_inside ? part.low : whole.low,
                   is_inside ? part.high : whole.high};
}

/* Finds how much of it shows, and then has it hide what is behind. */
static sighting lay_in(building *b, batched_plant plant, size_t first_blob)
{
    const blob_batch *blobs = &b->blobs;
    const size_t end = first_blob + plant.blob_count;
    float whole_sr = 0;
    for (size_t i = first_blob; i < end; i++)
        whole_sr += blobs->solid_angle_sr[i];
    const float shown_sr = panorama_sum_of_means(&b->map->beyond, b->seen + first_blob,
                                                 b->seen_sr + first_blob, plant.blob_count);
    const float share = whole_sr > 0 ? shown_sr / whole_sr : 1.0f;
    for (size_t i = first_blob; i < end && share >= TUNING.least_shown_share; i++)
        panorama_dim(&b->map->beyond, &blobs->patches[i], blobs->opacity[i]);
    return sighting_of(plant.is_at_hand ? 1.0f : plant.gain * share, whole_sr);
}

static void lay_in_batch(building *b)
{
    blob_batch_project(&b->blobs, b->map->from.blur_m);
    for (size_t i = 0, first_blob = 0; i < b->batched_count; first_blob += b->batched[i++].blob_count)
        if (b->batched[i].has_near_trunk)
            blob_batch_project_trunk(&b->blobs, first_blob, b->map->from.blur_m);
    const viewpoint from = b->map->from;
    for (size_t i = 0; i < b->blobs.count; i++) {
        const patch whole = b->blobs.patches[i];
        float size_sr = b->blobs.solid_angle_sr[i];
        b->seen[i] = in_picture(&from, whole, &size_sr);
        b->seen_sr[i] = size_sr;
    }
    for (size_t i = 0, first_blob = 0; i < b->batched_count; first_blob += b->batched[i++].blob_count)
        b->map->sightings.items[b->batched[i].sighting] = lay_in(b, b->batched[i], first_blob);
    b->blobs.count = b->batched_count = 0;
}

static void add_to_batch(building *b, near_plant plant)
{
    const viewpoint *from = &b->map->from;
    const placement *place = world_tree(b->world, plant.tree);
    const tree_model *model = world_model(b->world, place);
    const tree_change *change = changes_of(&b->world->changes, plant.tree);
    if (change_has_felled(change) || from->unknown_kinds >> model_kind_of(&model->skeleton) & 1)
        return;
    const float leaf_opacity =
        from->leaf_opacity *
        (1 - piece_shed_share(&model->skeleton, change ? change->shed_share : 0.0f, from->autumn_share));
    const vec3 foot_m = vec3_sub(place->position_m, from->eye_m);
    const float size = place->scale * model->bounds.radius_m / (vec3_length(foot_m) + 1e-3f);
    const size_t crown_count = size > FINEST_SIZE ? 32 : size > FINER_SIZE ? 8 : 2;
    const bool is_upright = place->rotation.x == 0 && place->rotation.z == 0;
    if (b->blobs.count + 1 + crown_count > BATCH_BLOBS || b->batched_count == BATCH_BLOBS)
        lay_in_batch(b);
    batched_plant added = {plant.sighting,
                           .is_at_hand =
                               length_over_ground_m(foot_m) < TUNING.trunk_at_hand_blurs * from->blur_m &&
                               -foot_m.y < place->scale * model->height_m + from->blur_m};
    const float below_m = maxf(-foot_m.y - place->scale * model->height_m, 0);
    added.gain = 1 + TUNING.from_above_gain * sqrtf(below_m / (vec3_length(foot_m) + 1e-3f));
    const float cosine = 1 - 2 * place->rotation.y * place->rotation.y,
                sine = 2 * place->rotation.w * place->rotation.y;
    for (size_t i = 0; i <= crown_count; i++) {
        const blob *part = &b->occluders->models[place->model].blobs[i ? crown_count + i - 1 : 0];
        const float area_m2 = place->scale * place->scale * blocking_area_m2(part, leaf_opacity);
        if (!(area_m2 > 0) ||
            (change && change->pieces.count && !change_has_joint(change, &model->skeleton, part->joint)))
            continue;
        /* A tilted box is taken as the cube inside it, which hides no more than it does. */
        const float least_m = minf(part->half_width_m, part->half_height_m);
        const vec3 at_m = part->centre_m;
        const vec3 turned_m =
            is_upright ? (vec3){cosine * at_m.x + sine * at_m.z, at_m.y, cosine * at_m.z - sine * at_m.x}
                       : quat_rotate(place->rotation, at_m);
        blob_batch_add(&b->blobs, vec3_add_scaled(foot_m, turned_m, place->scale),
                       place->scale * (is_upright ? part->half_width_m : least_m),
                       place->scale * (is_upright ? part->half_height_m : least_m), area_m2);
        added.has_near_trunk |= i == 0 && is_upright && size > FINEST_SIZE;
        added.blob_count++;
    }
    b->batched[b->batched_count++] = added;
    b->map->work += BLOB_WORK * (float)added.blob_count * (1 + 2 * minf(size, 1));
}

/* The ground hides what is below its horizon so far. The eye is raised for this, as a slope may raise it. */
static void lay_in_ground(building *b, float to_m)
{
    const scene *s = b->world->scene;
    const viewpoint *from = &b->map->from;
    for (; b->ground_m < to_m; b->ground_m *= GROUND_STEP) {
        float heights_m[PANORAMA_COLUMNS + 1];
        const quat turn = quat_about(VEC3_UP, -2 * (float)PI / PANORAMA_COLUMNS);
        vec3 out_m = {b->ground_m, 0, 0};
        for (int edge = 0; edge <= PANORAMA_COLUMNS; edge++, out_m = quat_rotate(turn, out_m))
            heights_m[edge] = scene_ground_m(s, from->eye_m.x + out_m.x, from->eye_m.z + out_m.z);
        for (int column = 0; column < PANORAMA_COLUMNS; column++) {
            const float up_m = minf(heights_m[column], heights_m[column + 1]) - from->eye_m.y - from->blur_m;
            panorama_block_below(&b->map->beyond, column, panorama_row(up_m, b->ground_m));
        }
        b->map->work += 0.5f * SHAPE_TEST_WORK * PANORAMA_COLUMNS;
    }
}

static patch patch_of_tile(const occlusion_map *map, const world *w, tile_key key, height_range heights)
{
    const vec3 middle_m = {((float)key.x + 0.5f) * SCENE_TILE_M, heights.low_m,
                           ((float)key.z + 0.5f) * SCENE_TILE_M};
    return patch_of_cylinder(vec3_sub(middle_m, map->from.eye_m),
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
    b->found.items[b->found.count++] =
        (near_plant){tree, (uint16_t)index, (uint8_t)distance_m,
                     (uint8_t)((unsigned)panorama_column(foot_m.x, foot_m.z) % PANORAMA_COLUMNS),
                     (uint8_t)panorama_row(top_m, distance_m)};
    b->bin_ends[(int)distance_m + 1]++;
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
        lay_in_ground(b, (float)bin - crown_m);
        if (first == end)
            continue;
        const size_t kept =
            keep_unhidden(b, PANORAMA_COLUMNS / (2 * (float)PI) * crown_m / ((float)bin + 1e-3f),
                          sorted + first, end - first);
        for (size_t i = 0; i < kept; i++) {
            /* Sorting has scattered them in memory. */
            if (i + PLANTS_FETCHED_AHEAD < kept) {
                const placement *ahead = world_tree(b->world, sorted[first + i + PLANTS_FETCHED_AHEAD].tree);
                __builtin_prefetch(&ahead->model);
                __builtin_prefetch(&ahead->scale);
            }
            add_to_batch(b, sorted[first + i]);
        }
        lay_in_batch(b);
        first = end;
    }
}

/* For each of `count` trees that fill a patch, out of range. */
static sighting far_sighting(const occlusion_map *map, patch whole, uint32_t count)
{
    float size_sr = PANORAMA_CELL_SR * (whole.right - whole.left) * (whole.high - whole.low) / (float)count;
    const patch seen = in_picture(&map->from, whole, &size_sr);
    const float share = panorama_clearest_column(&map->beyond, &seen);
    if (share < TUNING.least_shown_share)
        return (sighting){0};
    return sighting_of(share, size_sr * panorama_mean(&map->beyond, &seen) / (share + 1e-9f));
}

static sighting far_tile_sighting(const occlusion_map *map, const world *w, const occluders *all,
                                  tile_key key)
{
    const height_range *heights = occluders_tile_heights(all, key);
    return heights ? far_sighting(map, patch_of_tile(map, w, key, *heights),
                                  scene_tile(w->scene, key.x, key.z).count)
                   : (sighting){0};
}

sighting occlusion_map_refine(const occlusion_map *map, const world *w, const occluders *all, uint32_t tree,
                              sighting of_tile)
{
    if (of_tile.share == 0 || sighting_share(of_tile) > MOSTLY_CLEAR)
        return of_tile;
    const patch own = in_picture(&map->from, patch_of_tree(map, w, all, tree), &(float){0});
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
    building b = {map, w, all, .ground_m = ground_hides ? FIRST_GROUND_M : INFINITY};
    map->first_tile = tile_at(vec3_sub(eye_m, (vec3){MOST_RANGE_M, 0, MOST_RANGE_M}));
    map->sightings.count = 0;
    map->work = 0;
    id_map_clear(&map->planted);
    panorama_open_all(&map->beyond);
    find_plants(&b);
    near_plant *sorted = sort_by_distance(&b);
    lay_in_plants(&b, sorted);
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
        return far_sighting(map, patch_of_tree(map, w, all, tree), 1);
    const sighting *known = id_map_get(&map->planted, tree);
    return known ? *known : SIGHTING_WHOLE;
}
