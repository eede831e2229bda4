#include "lod/occlusion/occlusion_cache.h"

#include "lod/error/tuning.h"
#include "proto/base/random.h"
#include "sim/cost/work.h"

/* A map takes about 40 kB. One that nobody wants is kept for a while, unless there are too many. */
#define KEPT_S 10.0
#define MOST_SPARE_MAPS 512

/* Opacities and shares of autumn are rounded to this many steps, toward hiding less. */
#define LEAF_STEPS 40.0f

/* The picture's top and bottom are rounded to this many rows, mostly outward. */
#define ROW_STEP 3.0f

struct cached_map {
    occlusion_map map;
    uint64_t id, wanted_tick;
    bool is_current;
};

occlusion_cache occlusion_cache_open(const world *w, const parallel *workers)
{
    return (occlusion_cache){w, .occluders = occluders_open(w->scene, workers)};
}

static void drop_unwanted_since(occlusion_cache *cache, uint64_t tick)
{
    size_t kept = 0;
    for (size_t i = 0; i < cache->all.count; i++) {
        cached_map *next = cache->all.items[i];
        if (next->wanted_tick >= tick) {
            cache->all.items[kept++] = next;
            continue;
        }
        id_map_remove(&cache->by_viewpoint, next->id);
        occlusion_map_close(&next->map);
        memory_free(next);
    }
    cache->all.count = kept;
}

void occlusion_cache_clear(occlusion_cache *cache)
{
    drop_unwanted_since(cache, UINT64_MAX);
}

void occlusion_cache_close(occlusion_cache *cache)
{
    occlusion_cache_clear(cache);
    occluders_close(&cache->occluders);
    id_map_free(&cache->by_viewpoint);
    FREE_ALL(cache->all.items, cache->pending.items);
}

void occlusion_cache_begin_tick(occlusion_cache *cache, uint32_t most_builds)
{
    const weather *w = &cache->world->weather;
    const uint64_t kept_ticks = cache->all.count > MOST_SPARE_MAPS ? 1 : (uint64_t)(KEPT_S * w->rate_hz) + 1;
    drop_unwanted_since(cache, w->tick > kept_ticks ? w->tick - kept_ticks : 0);
    cache->builds_left = most_builds;
}

/* One that was hidden hid nothing either. */
static bool is_affected(const occlusion_cache *cache, const occlusion_map *map, uint32_t tree)
{
    const world *w = cache->world;
    const tile_key key = tile_at(world_tree(w, tree)->position_m);
    if (!(tile_distance_m(key, map->from.eye_m) < map->range_m))
        return false;
    /* A map that was built while a tree was down has it as hidden. */
    const tree_change *change = changes_of(&w->changes, tree);
    if (changes_is_planted(&w->changes, tree) || (change && (change->restorations || change->has_come_back)))
        return true;
    sighting most;
    const sighting *all = occlusion_map_tile(map, w, &cache->occluders, key, &most);
    return all && all[tree - scene_tile(w->scene, key.x, key.z).first].share > 0;
}

float occlusion_cache_note_change(occlusion_cache *cache, uint32_t tree)
{
    for (size_t i = 0; i < cache->all.count; i++) {
        cached_map *next = cache->all.items[i];
        next->is_current = next->is_current && !is_affected(cache, &next->map, tree);
    }
    return BOUNDS_TEST_WORK * (float)cache->all.count;
}

static float cell_middle_m(float position_m, float cell_m)
{
    return (floorf(position_m / cell_m) + 0.5f) * cell_m;
}

viewpoint occlusion_snap(const scene *s, viewpoint exact, float cell_m)
{
    /* By its height above the ground, so that a slope does not put it underground. */
    const float x_m = cell_middle_m(exact.eye_m.x, cell_m), z_m = cell_middle_m(exact.eye_m.z, cell_m);
    const float height_m = exact.eye_m.y - scene_ground_m(s, exact.eye_m.x, exact.eye_m.z);
    return (viewpoint){
        {x_m, scene_ground_m(s, x_m, z_m) + cell_middle_m(height_m, TUNING.viewpoint_height_share * cell_m),
         z_m},
        sqrtf(cell_m / TUNING.viewpoint_cell_m) * TUNING.viewpoint_blur_m,
        ROW_STEP * floorf(exact.low_row / ROW_STEP + 0.25f),
        ROW_STEP * ceilf(exact.high_row / ROW_STEP - 0.25f),
        floorf(exact.leaf_opacity * LEAF_STEPS + 0.01f) / LEAF_STEPS,
        ceilf(exact.autumn_share * LEAF_STEPS) / LEAF_STEPS,
        exact.unknown_kinds};
}

const occlusion_map *occlusion_cache_want(occlusion_cache *cache, viewpoint snapped, bool may_build,
                                          bool *is_built)
{
    const uint64_t id = hash_bytes(1, &snapped, sizeof snapped);
    cached_map *found = id_map_get(&cache->by_viewpoint, id);
    *is_built = may_build && cache->builds_left > 0 && !(found && found->is_current);
    if (*is_built && !found) {
        found = id_map_get_or_new(&cache->by_viewpoint, id, sizeof *found);
        found->id = id;
        found->map.from = snapped;
        LIST_PUSH(cache->all, found);
    }
    if (*is_built) {
        cache->builds_left--;
        found->is_current = true;
        LIST_PUSH(cache->pending, found);
    }
    if (found)
        found->wanted_tick = cache->world->weather.tick;
    return found ? &found->map : NULL;
}

static void build_job(void *context, size_t item, int worker)
{
    (void)worker;
    const occlusion_cache *cache = context;
    occlusion_map_build(&cache->pending.items[item]->map, cache->world, &cache->occluders);
}

void occlusion_cache_build(occlusion_cache *cache, const parallel *workers)
{
    parallel_for(workers, cache->pending.count, build_job, cache);
    cache->builds += cache->pending.count;
    cache->pending.count = 0;
}
